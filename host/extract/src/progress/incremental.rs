//! One incremental run: from what the last one left, through its inputs, to what it leaves.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use trommel_error::counted;
use trommel_journal::{Commit, EntryKind};
use trommel_read::{Batch, Bookmark, Kind, Resume};
use trommel_schema::Schema;
use trommel_sink::{Checkpoint, Destination};

use super::documents::Documents;
use super::logs::{self, Logs};
use super::memory::Memory;
use super::records::with_origin;
use super::rows::{Rows, parse_key};
use super::state::State;
use super::store::{REDONE, Store};
use super::twins::Twins;
use super::upgrade::upgrade;
use crate::pipeline::BatchResult;
use crate::{Host, Report};

pub(super) struct Incremental {
    pub memory: Memory,
    bookmarks: Vec<Bookmark>,
    /// The position in the output after which rows are not this job's.
    unaccounted: Option<u64>,
    /// Made when the first row comes.
    rows: Option<Rows>,
    logs: Logs,
    pub documents: Documents,
    /// The keys in quarantine that are worth another try.
    pub due: HashSet<String>,
    /// How many inputs were left out, and how many were not.
    pub unchanged: u64,
    wanted: u64,
    /// The inputs are lines of logs, and no row has come.
    is_logs: bool,
}

impl Incremental {
    /// Settles what the last run left half done, and brings the output and the journal to agree.
    pub(super) async fn resume(host: &Host, name: &str, store: &mut Store) -> Result<Self> {
        let stored = store.job.stored().await?;
        let parse = |json: &Option<Value>| -> Result<Option<Checkpoint>> {
            let checkpoint: Option<Checkpoint> =
                json.clone().map(serde_json::from_value).transpose()?;
            checkpoint.as_ref().map(Checkpoint::check).transpose().and(Ok(checkpoint))
        };
        let done = parse(&stored.checkpoint)?;
        let staged = stored.staged.as_ref().map_or(Ok(None), |it| parse(&it.checkpoint))?;
        let resumed = store.sink.resume(done.as_ref(), staged.as_ref())?;
        store.sink.commit()?;
        let mut progress = stored.progress;
        if let Some(staged) = stored.staged {
            let commit = if resumed.is_staged_done { staged } else { Commit::default() };
            progress = commit.progress.clone().or(progress);
            store.job.commit(&host.run, commit).await?;
        }
        store.load_held().await?;

        let is_format_1 = progress.is_none() && done.is_some();
        let fresh = State {
            key: store.output.key.clone(),
            path_prefix: path_prefix(host, store),
            ..State::default()
        };
        let state: Option<State> = progress.map(serde_json::from_value).transpose()?;
        let log = store.job.hash_log(state.as_ref().map(|it| it.hashes).unwrap_or_default());
        let mut memory = Memory::new(state.unwrap_or_else(|| fresh.clone()), log, store);
        let bookmarks = store.job.bookmarks().await?.into_iter().map(serde_json::from_value);
        let mut bookmarks = bookmarks.collect::<Result<Vec<_>, _>>()?;
        if is_format_1 && !resumed.starts_over {
            upgrade(host, name, store, &mut memory, &bookmarks).await?;
        }

        let mut unaccounted = resumed.unaccounted;
        let reasons = [
            (resumed.starts_over, "the earlier output is gone"),
            (memory.log.is_damaged(), "the job's progress is damaged"),
            (memory.state.key != store.output.key, "the key has changed"),
        ];
        if let Some((_, reason)) = reasons.iter().find(|(holds, _)| *holds) {
            host.note(format!("{reason}, so every input is read again"));
            let State { shapes, fields, .. } = memory.state;
            memory = Memory::new(State { shapes, fields, ..fresh }, memory.log.successor(), store);
            store.start_over();
            (bookmarks, unaccounted) = (Vec::new(), Some(0));
        } else if unaccounted.is_some() {
            host.note("the output holds records that the journal does not know; they stay, and equal ones are not added");
        }
        memory.state.has_output |= resumed.unaccounted.is_some();
        let (rows, logs, documents, due) = Default::default();
        Ok(Self {
            memory,
            bookmarks,
            unaccounted,
            rows,
            logs,
            documents,
            due,
            unchanged: 0,
            wanted: 0,
            is_logs: false,
        })
    }

    /// What the readers must know.
    pub(super) fn reading(&mut self, store: &Store) -> Resume {
        let last_rows = self.memory.state.last_rows.iter();
        Resume {
            bookmarks: std::mem::take(&mut self.bookmarks),
            unended: last_rows.map(|(source, row)| (source.clone(), row.unended)).collect(),
            rereads: store.output.redo,
        }
    }

    /// Learns what the output holds, now that the kind of input is known. Gives the fields that
    /// its rows lack.
    pub(super) fn begin(
        &mut self,
        store: &mut Store,
        kind: Kind,
        schema: &Schema,
    ) -> Result<Vec<String>> {
        let memory = &mut self.memory;
        let fields: Vec<_> = schema.fields().iter().map(|field| field.name.clone()).collect();
        let compares = compares(memory, store, kind);
        if let Some(position) = self.unaccounted.filter(|_| compares) {
            // Any other field in the output is one that the schema has dropped.
            let is_closed = schema.json()["additionalProperties"] == false;
            memory.adopt(store, position, schema, is_closed.then_some(&fields))?;
        }
        let old = std::mem::replace(&mut memory.state.fields, fields.clone());
        let (kept, added): (Vec<_>, Vec<_>) =
            fields.iter().cloned().partition(|it| old.contains(it));
        if kept.len() < old.len() && compares && !kind.is_rows() {
            memory.adopt(store, 0, schema, Some(&kept))?;
        }
        if added.is_empty() || old.is_empty() || !memory.state.has_output {
            return Ok(Vec::new());
        }
        memory.state.shapes.retain(|shape| *shape != kept);
        memory.state.shapes.splice(..0, (!kept.is_empty()).then_some(kept));
        Ok(added)
    }

    /// Learns the rows by their fields `by_code`, as the others are judged. Says whether records
    /// may be added that the output has in another wording.
    pub(super) fn begin_judged(
        &mut self,
        store: &mut Store,
        kind: Kind,
        by_code: Vec<String>,
    ) -> Result<bool> {
        let is_forgotten = self.unaccounted.is_some();
        if !compares(&self.memory, store, kind) || !(is_forgotten || kind.is_page()) {
            return Ok(false);
        }
        self.memory.twins = Some(Twins::of_output(store, by_code)?).filter(Twins::are_distinct);
        Ok(is_forgotten && self.memory.twins.is_none())
    }

    /// Forgets the failures of the last `--redo`, as this one meets them again.
    pub(super) fn begin_redo(store: &mut Store) {
        for key in store.held.keys().filter(|it| it.ends_with(REDONE)).cloned().collect::<Vec<_>>()
        {
            store.release(&key);
        }
    }

    /// Whether the sources give their quarantined inputs again, so that no kept copy is retried.
    pub(super) fn rereads(&self, store: &Store) -> bool {
        store.output.redo
            || self.memory.state.has_stale_rows
            || self.rows.as_ref().is_some_and(Rows::rereads)
    }

    /// Whether the inputs that are extracted are the few that changed, and so no fair sample.
    pub(super) fn is_selective(&self) -> bool {
        let have_changed = self.documents.changed * 2 > self.wanted
            || self.rows.as_ref().is_some_and(Rows::has_unmet);
        have_changed && self.unchanged > self.wanted
    }

    /// `batch` without the inputs that need no work.
    pub(super) async fn filter(
        &mut self,
        store: &mut Store,
        kind: Kind,
        mut batch: Box<Batch>,
    ) -> Result<Box<Batch>> {
        self.is_logs |= batch.marks.log_lines_read.is_some();
        let wanted = match batch.marks.log_lines_read {
            Some(0) => return Ok(batch),
            Some(read) => return Ok(batch.subset(logs::filter(&batch, read, store)).into()),
            None if kind.is_rows() => {
                let (rows, memory) = self.rows(store)?;
                rows.filter(&batch, memory)
            }
            None => self.documents.filter(&mut batch, store, &self.due).await?,
        };
        self.unchanged += (batch.len() - wanted.len()) as u64;
        self.wanted += wanted.len() as u64;
        Ok(if wanted.len() == batch.len() { batch } else { batch.subset(wanted).into() })
    }

    pub(super) fn write(
        &mut self,
        store: &mut Store,
        result: &BatchResult,
        in_doubt: bool,
    ) -> Result<()> {
        let marks = &result.batch.marks;
        if let Some(source) = &marks.completes {
            let (rows, memory) = self.rows(store)?;
            rows.retract(
                store,
                memory,
                source,
                result.rows().next().map_or("", |row| row.lines()),
            )?;
        }
        let mut buffer = String::new();
        for row in result.rows() {
            let lines =
                if store.output.origin { with_origin(row, &mut buffer) } else { row.lines() };
            if !result.kind.is_rows() {
                self.documents.write(store, &mut self.memory, row, lines, in_doubt)?;
            } else if marks.log_lines_read.is_some()
                || (marks.is_retry && parse_key(&row.key()).is_none())
            {
                self.logs.write(store, &mut self.memory, row, lines)?;
            } else {
                let (rows, memory) = self.rows(store)?;
                rows.write(store, memory, row, lines)?;
            }
        }
        store.commit.bookmarks.extend(marks.bookmark.as_ref().map(|it| (it.name(), json!(it))));
        Ok(())
    }

    fn rows(&mut self, store: &Store) -> Result<(&mut Rows, &mut Memory)> {
        let rows = match &mut self.rows {
            Some(rows) => rows,
            none => none.insert(Rows::load(store, &mut self.memory)?),
        };
        Ok((rows, &mut self.memory))
    }

    /// Writes what waited for the end of the sources. `is_whole` says that all of them was read.
    pub(super) fn conclude(
        &mut self,
        host: &Host,
        store: &mut Store,
        is_whole: bool,
        encoding: Option<&str>,
        report: &mut Report,
    ) -> Result<()> {
        let state = &mut self.memory.state;
        let is_decoded_anew = is_whole
            && std::mem::replace(&mut state.encoding, encoding.map(String::from)).as_deref()
                != encoding;
        if self.logs.unmatched > 0 {
            host.warn(format!(
                "added {} that no row of the file is a form of, so any earlier ones from the same lines stay\n\
                 hint: with `--key`, or in a `.db`, a line's record replaces its row",
                counted(self.logs.unmatched, "redone record")
            ));
            report.flag("redone records beside earlier ones");
        }
        if self.logs.is_doubtful(&mut self.memory)? {
            host.warn("some lines gave records that the output holds, and were not added; they may only be equal ones");
            report.flag("lines that were taken as written");
        }
        let Some(mut rows) = self.rows.take() else { return Ok(()) };
        self.is_logs = false;
        if is_decoded_anew {
            rows.release_reread(store);
        }
        rows.conclude(store, &mut self.memory, is_whole)
    }

    /// Drops what no later run needs from the hash log, and says whether there was any.
    pub(super) fn compact(&mut self, store: &Store, is_whole: bool) -> Result<bool> {
        let Memory { state, log, .. } = &mut self.memory;
        // What no log has claimed by now, none will.
        let forgets_loose = is_whole && self.is_logs && state.loose_records > 0;
        let forgets_keys = store.open_failures == 0 && state.position > 0;
        let forgets_shapes = is_whole
            && store.open_failures == 0
            && !std::mem::take(&mut state.guessed_shapes).is_empty();
        if !(forgets_loose || forgets_keys || log.has_removals()) {
            return Ok(forgets_shapes);
        }
        log.retain(|entry| match entry.kind {
            EntryKind::Record => !forgets_loose,
            EntryKind::Key => !forgets_keys,
            EntryKind::Row | EntryKind::More => true,
        })?;
        state.loose_records *= u64::from(!forgets_loose);
        state.position *= u64::from(!forgets_keys);
        Ok(true)
    }

    /// What to store with the next commit.
    pub(super) fn save(&mut self, store: &Store) -> Result<Value> {
        self.memory.state.hashes = self.memory.log.sync()?;
        self.memory.state.has_output |= store.sink.changes().added > 0;
        Ok(json!(self.memory.state))
    }
}

/// Whether a record's row is found by its values. Otherwise the sink finds it, by its key or input.
fn compares(memory: &Memory, store: &Store, kind: Kind) -> bool {
    memory.state.key.is_none() && (kind.is_rows() || !store.sink.keeps_inputs())
}

/// The way from the output's folder to the root. For a server, that is the root's whole path.
fn path_prefix(host: &Host, store: &Store) -> String {
    let root = host.root.join(".").canonicalize().unwrap_or_default();
    if matches!(store.output.destination(), Destination::Postgres(_)) {
        return root.join("").display().to_string();
    }
    let output = store.output.file().and_then(|path| host.root.join(path).canonicalize().ok());
    let ancestors = output.iter().flat_map(|output| output.ancestors().skip(1)).enumerate();
    let mut ways = ancestors.filter_map(|(up, shared)| {
        Some(Path::new(&"../".repeat(up)).join(root.strip_prefix(shared).ok()?).join(""))
    });
    ways.next().as_deref().map(|way: &Path| way.display().to_string()).unwrap_or_default()
}
