//! Committing a window: records to the sink, then progress and quarantine to the journal.
//!
//! That order, with the sink's checkpoint in the journal's commit, is what makes a killed
//! incremental run end with every record exactly once.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::Result;
use serde_json::{Value, json};
use trommel_data::sink::{self, Column, ColumnType, Sink};
use trommel_data::{Bookmark, Kind};
use trommel_journal::{Commit, ContentHash, Failure, QuarantineFilter, Quarantined};
use trommel_schema::{FieldType, Schema};

use super::{Fate, Fault, Row, Sifted, UNJUDGED, UNREADABLE, Window};
use crate::job::Rerun;
use crate::{Host, Job, Output};

const ORIGIN: &str = "_origin";
const REPEAT: &str = "it gives the records that it gave before";
/// For each incremental job, the hash of the extractor that its quarantine was last tried with.
const EXTRACTORS: &str = "job-extractors";
/// Ends the kind of a failure whose window was not committed.
const UNCOMMITTED: &str = " (the run stopped here)";

pub(crate) struct Ledger {
    host: Host,
    name: String,
    job: trommel_journal::Job,
    sink: Sink,
    output: Output,
    /// The keys that are in quarantine.
    held: HashSet<String>,
}

impl Ledger {
    pub(crate) async fn open(
        host: &Host,
        name: String,
        schema: &Schema,
        output: Output,
    ) -> Result<Self> {
        let Output { path, table, key, origin, incremental } = output.clone();
        let columns = columns(schema, origin);
        let sink = Sink::open(sink::Options { path, table, key, columns, incremental })?;
        let journal = host.run.journal();
        let job = journal.job(&name, journal.rerun(&name).await?.unwrap_or_default()).await?;
        let held = job.quarantined_keys().await?;
        let mut ledger = Self { host: host.clone(), name, job, sink, output, held };
        if incremental {
            ledger.resume().await?;
        }
        Ok(ledger)
    }

    /// Runs with the same name share their progress and their quarantine.
    pub(crate) fn name_for(job: &Job) -> Result<String> {
        let Output { path, table, incremental, .. } = &job.output;
        let path =
            path.as_deref().filter(|path| *path != "-").map(std::path::absolute).transpose()?;
        // Relative where it can be, so that a project can be moved with its journal.
        let here = std::env::current_dir()?;
        let path = path.as_ref().map(|path| path.strip_prefix(&here).unwrap_or(path));
        let table = table.as_deref().unwrap_or(sink::DEFAULT_TABLE);
        let identity = match (incremental, path) {
            (true, Some(path)) => json!([path, table]),
            (true, None) => json!([job.schema.hash()]),
            (false, _) => json!([path, table, job.schema.title(), job.target, job.sources]),
        };
        Ok(blake3::hash(identity.to_string().as_bytes()).to_hex()[..16].to_owned())
    }

    async fn resume(&mut self) -> Result<()> {
        let stored = self.job.checkpoint().await?.map(serde_json::from_value).transpose()?;
        let resumed = self.sink.resume(stored.as_ref())?;
        if resumed.starts_over {
            self.host.note("the earlier output is gone, so every input is read again");
            self.job.reset().await?;
            self.job.resolve_earlier(&self.host.run).await?;
            self.held.clear();
        }
        if resumed.has_other_records {
            self.host
                .warn("the output holds records from another run; they stay, and may be repeated");
        }
        let checkpoint = Some(serde_json::to_value(resumed.checkpoint)?);
        self.job.commit(&self.host.run, Commit { checkpoint, ..Commit::default() }).await?;
        Ok(())
    }

    /// What says which inputs are done, if the run is incremental.
    pub(crate) fn progress(&self) -> Option<trommel_journal::Job> {
        self.output.incremental.then(|| self.job.clone())
    }

    pub(crate) async fn bookmarks(&mut self) -> Result<Option<Vec<Bookmark>>> {
        let Some(job) = self.progress() else { return Ok(None) };
        let stored = job.bookmarks().await?.into_values();
        Ok(Some(stored.map(serde_json::from_value).collect::<Result<_, _>>()?))
    }

    pub(crate) fn output(&self) -> &Output {
        &self.output
    }

    /// Keeps what is needed to retry the job's quarantine.
    pub(crate) async fn describe(&mut self, rerun: &Rerun) -> Result<()> {
        self.host.run.journal().job(&self.name, json!(rerun)).await.map(drop)
    }

    /// What an incremental run will not read again, but may do better with now: what could not be
    /// judged, and all else if the last run to finish had another `extractor`.
    pub(crate) async fn worth_retrying(&mut self, extractor: &str) -> Result<Vec<Quarantined>> {
        if self.held.is_empty() {
            return Ok(Vec::new());
        }
        let journal = self.host.run.journal();
        let last = journal.memo(EXTRACTORS).get(&self.name).await?;
        let error_kind = last.is_some_and(|last| last == extractor).then(|| UNJUDGED.into());
        let filter =
            QuarantineFilter { job: Some(self.name.clone()), error_kind, ..Default::default() };
        let mut entries = journal.quarantine(filter, u32::MAX).await?;
        entries.retain(|entry| self.can_retry(entry));
        Ok(entries)
    }

    /// Not if its text is damaged, nor if an incremental run is yet to read it and would repeat it.
    pub(crate) fn can_retry(&self, entry: &Quarantined) -> bool {
        let Failure { key, error_kind, .. } = &entry.failure;
        let is_yet_to_come = self.output.incremental && error_kind.ends_with(UNCOMMITTED);
        error_kind != UNREADABLE && !is_yet_to_come && self.held.contains(key)
    }

    /// Skips the entries and pages that changed but give the records that they gave before, as a
    /// page with a fresh token does.
    pub(crate) async fn skip_repeats(&mut self, window: &mut Window) -> Result<()> {
        let incremental = self.output.incremental;
        for sifted in window.0.iter_mut().filter(|sifted| incremental && is_revisited(sifted.kind))
        {
            let (keys, now): (_, Vec<_>) = sifted.rows().map(records_entry).unzip();
            let before = self.job.hashes(keys).await?;
            let reason = sifted.append(REPEAT);
            for ((fate, now), before) in sifted.fates.iter_mut().zip(now).zip(before) {
                if before == Some(now) && matches!(fate, Fate::Extracted(_)) {
                    *fate = Fate::Skipped(reason.clone());
                }
            }
        }
        Ok(())
    }

    /// Says how many of the window's failures a person has already dismissed. Entries and pages
    /// whose records are `in_doubt` are written, but the next run looks at them again.
    pub(crate) async fn commit(&mut self, window: &Window, in_doubt: bool) -> Result<usize> {
        let mut commit = Commit::default();
        for sifted in &window.0 {
            self.write(sifted)?;
            if self.output.incremental {
                advance(&mut commit, sifted, in_doubt);
            }
        }
        if !self.held.is_empty() {
            let passed = window.rows().filter(|row| row.fault().is_none()).map(|row| row.key());
            commit.resolved = passed.filter(|key| self.held.remove(key)).collect();
        }
        commit.quarantined = window.faults().map(failure).collect();
        if self.output.incremental {
            commit.checkpoint = Some(serde_json::to_value(self.sink.commit()?)?);
        } else {
            self.sink.flush()?;
            if commit.quarantined.is_empty() && commit.resolved.is_empty() {
                return Ok(0);
            }
        }
        Ok(self.job.commit(&self.host.run, commit).await?.already_dismissed)
    }

    /// Keeps some failures of a window that will not be committed.
    pub(crate) async fn quarantine(&mut self, faults: &[(Row<'_>, &Fault)]) -> Result<()> {
        let mut quarantined: Vec<_> = faults.iter().copied().map(failure).collect();
        quarantined.iter_mut().for_each(|failure| failure.error_kind += UNCOMMITTED);
        self.job.commit(&self.host.run, Commit { quarantined, ..Commit::default() }).await.map(drop)
    }

    fn write(&mut self, sifted: &Sifted) -> Result<()> {
        if !self.output.origin && !self.output.incremental {
            return stretches(sifted)
                .try_for_each(|range| self.sink.write(sifted.text[range].as_bytes()));
        }
        let mut buffer = String::new();
        for row in sifted.rows().filter(|row| stands_for_itself(*row)) {
            let lines =
                if self.output.origin { with_origin(row, &mut buffer) } else { row.lines() };
            if self.output.incremental {
                self.sink.write_input(&row.key(), lines.as_bytes())?;
            } else {
                self.sink.write(lines.as_bytes())?;
            }
        }
        Ok(())
    }

    /// Whether finishing would put this run's output in place of an earlier one.
    pub(crate) fn replaces_a_file(&self) -> bool {
        let Output { path, key, incremental, .. } = &self.output;
        !incremental && key.is_none() && path.as_ref().is_some_and(|path| path.is_file())
    }

    /// Notes that all of the quarantine has been through `extractor`, and says whether the last run
    /// had another.
    pub(crate) async fn tried_with(&mut self, extractor: &str) -> Result<bool> {
        let extractors = self.host.run.journal().memo(EXTRACTORS);
        let last = extractors.get(&self.name).await?;
        extractors.put(&self.name, &extractor.into()).await?;
        Ok(last.is_some_and(|last| last != extractor))
    }

    /// `saw_all` says that the run read every input of its job.
    pub(crate) async fn finish(self, saw_all: bool) -> Result<()> {
        self.sink.finish()?;
        if saw_all && !self.output.incremental && !self.held.is_empty() {
            self.job.resolve_earlier(&self.host.run).await?;
        }
        Ok(())
    }
}

/// Adds to `commit` how far the job is once `sifted` is done.
fn advance(commit: &mut Commit, sifted: &Sifted, in_doubt: bool) {
    if let Some(mark) = sifted.batch.bookmark() {
        return commit.bookmarks.push((mark.source.clone(), json!(mark)));
    }
    for row in sifted.rows() {
        // A block page must not stand in for the page that comes back tomorrow.
        if !is_revisited(sifted.kind)
            || (!in_doubt && row.fault().is_none_or(|it| !it.blames_input()))
        {
            commit.done.push((row.key(), ContentHash::of(row.text())));
        }
        if is_revisited(sifted.kind) && stands_for_itself(row) {
            commit.done.push(records_entry(row));
        }
    }
}

/// Whether an input of this kind keeps its key when its content changes.
pub(super) fn is_revisited(kind: Kind) -> bool {
    matches!(kind, Kind::Feed | Kind::Page | Kind::Text)
}

/// Otherwise the input keeps the rows that it gave before.
fn stands_for_itself(row: Row<'_>) -> bool {
    match row.fate() {
        Fate::Extracted(_) => true,
        Fate::Skipped(reason) => row.sifted.text[reason.clone()] != *REPEAT,
        Fate::Failed(_) => false,
    }
}

/// Where the journal keeps which records an input last gave.
fn records_entry(row: Row<'_>) -> (String, ContentHash) {
    (format!("records of {}", row.key()), ContentHash::of(row.lines()))
}

/// Where the valid records are, with neighbours joined so that they are written at once.
fn stretches(sifted: &Sifted) -> impl Iterator<Item = Range<usize>> {
    let ranges = sifted.fates.iter().filter_map(|fate| match fate {
        Fate::Extracted(range) => Some(range.clone()),
        Fate::Skipped(_) | Fate::Failed(_) => None,
    });
    let mut ranges = ranges.peekable();
    std::iter::from_fn(move || {
        let mut stretch = ranges.next()?;
        while let Some(next) = ranges.next_if(|next| next.start == stretch.end) {
            stretch.end = next.end;
        }
        Some(stretch)
    })
}

fn with_origin<'a>(row: Row<'_>, buffer: &'a mut String) -> &'a str {
    let origin = json!(row.origin()).to_string();
    buffer.clear();
    for record in row.lines().lines() {
        if record.contains(ORIGIN) {
            // The record may have one of its own, which must not be doubled.
            let mut record: Value = serde_json::from_str(record).expect("a valid record is JSON");
            record[ORIGIN] = json!(row.origin());
            buffer.extend([&record.to_string(), "\n"]);
            continue;
        }
        let open = record.trim_end().strip_suffix('}').expect("a valid record is an object");
        let comma = if open.trim() == "{" { "" } else { "," };
        buffer.extend([open, comma, "\"", ORIGIN, "\":", &origin, "}\n"]);
    }
    buffer
}

fn failure((row, fault): (Row<'_>, &Fault)) -> Failure {
    let item = row.item();
    Failure {
        key: row.key(),
        origin: json!(item.origin),
        source_kind: row.sifted.kind.name().to_owned(),
        url: item.url,
        input: item.text,
        error_kind: fault.kind.clone(),
        error: fault.message.clone(),
    }
}

fn columns(schema: &Schema, origin: bool) -> Vec<Column> {
    let declared = schema.fields().iter().filter(|field| !origin || field.name != ORIGIN);
    let columns = declared.map(|field| {
        let ty = match field.kind {
            FieldType::Text => ColumnType::Text,
            FieldType::Integer => ColumnType::Integer,
            FieldType::Number => ColumnType::Number,
            FieldType::Boolean => ColumnType::Boolean,
            FieldType::Json => ColumnType::Json,
        };
        Column { name: field.name.clone(), ty }
    });
    columns.chain(origin.then(|| Column { name: ORIGIN.into(), ty: ColumnType::Text })).collect()
}
