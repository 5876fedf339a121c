//! Committing windows: records to the sink, and progress and the quarantine to the journal.
//!
//! A commit is staged in the journal before the sink makes it, and applied after. Whichever step a
//! run dies at, the sink can tell the next run whether that commit happened.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use serde_json::json;
use trommel_error::{ErrorKind, Hint, MASK, of_kind};
use trommel_journal::{JobLock, QuarantineFilter, Quarantined};
use trommel_read::{Batch, Kind, Resume};
use trommel_schema::Schema;
use trommel_sink::{Column, DEFAULT_TABLE};

use super::incremental::Incremental;
use super::records::with_origin;
use super::store::{REDONE, Store};
use crate::job::Rerun;
use crate::pipeline::{BatchResult, Fault, MASKED_URL, Row, UNJUDGED, UNREADABLE, Window};
use crate::{Host, Job, Output, Report};

/// Commits wait for the disk, so they come no sooner than this, and take no more than a tenth of
/// the time.
const COMMIT_INTERVAL: Duration = Duration::from_millis(500);
/// How many failures may wait in memory for a commit.
const MOST_WAITING_FAILURES: usize = 10_000;

pub(crate) struct Committer {
    host: Host,
    name: String,
    store: Store,
    incremental: Option<Incremental>,
    next_commit: Instant,
    _lock: Option<JobLock>,
}

impl Committer {
    /// Runs with the same name share their progress and their quarantine.
    pub(crate) fn name_for(host: &Host, job: &Job) -> String {
        let Output { table, incremental, .. } = &job.output;
        let path = job.output.file().map(|path| trommel_files::within(&host.root, path));
        let path = path.map(|path| path.to_string_lossy().into_owned()).or(job.output.name());
        let table = table.as_deref().unwrap_or(DEFAULT_TABLE);
        let identity = match (incremental, &path) {
            (true, Some(path)) => json!([path, table]),
            (true, None) => json!([job.schema.hash()]),
            (false, _) => json!([path, table, job.schema.title(), job.target, job.sources.names]),
        };
        blake3::hash(identity.to_string().as_bytes()).to_hex()[..16].to_owned()
    }

    pub(crate) async fn open(
        host: &Host,
        mut name: String,
        schema: &Schema,
        output: Output,
    ) -> Result<Self> {
        let Output { table, key, origin, incremental, .. } = output.clone();
        let (destination, columns) = (output.destination(), Column::all(schema, origin));
        let options = trommel_sink::Options { destination, table, key, columns, incremental };
        options.check()?;
        let sink = explain(trommel_sink::open(&host.root, &options), &output)?;
        let (job, lock) = loop {
            let job = host.run.journal().job(&name).await?;
            match incremental.then(|| job.try_lock()).transpose()? {
                // Streams have no file to tell their jobs apart, and several may run at once.
                Some(None) if output.name().is_none() => {
                    host.warn("another run has this job's progress, so this one keeps its own");
                    name.push('+');
                }
                Some(None) => {
                    return Err(anyhow!("another run is writing to it"))
                        .hint("wait for that run to end");
                }
                lock => break (job, lock.flatten()),
            }
        };
        let mut store = Store::new(job, sink, output);
        let incremental = match incremental {
            true => {
                Some(explain(Incremental::resume(host, &name, &mut store).await, &store.output)?)
            }
            false => store.load_held().await.map(|()| None)?,
        };
        Ok(Self {
            host: host.clone(),
            name,
            store,
            incremental,
            next_commit: Instant::now(),
            _lock: lock,
        })
    }

    pub(crate) fn output(&self) -> &Output {
        &self.store.output
    }

    /// What the readers must know, if the run is incremental.
    pub(crate) fn reading(&mut self) -> Option<Resume> {
        self.incremental.as_mut().map(|it| it.reading(&self.store))
    }

    /// Starts the run that `rerun` describes, now that its sources are open.
    pub(crate) async fn begin(
        &mut self,
        rerun: &Rerun,
        schema: &Schema,
        report: &mut Report,
    ) -> Result<()> {
        if let Some(incremental) = &mut self.incremental {
            let lacking = explain(
                incremental.begin(&mut self.store, rerun.kind, schema),
                &self.store.output,
            )?;
            if self.store.output.redo {
                Incremental::begin_redo(&mut self.store);
            } else if !lacking.is_empty() {
                self.host.warn(format!(
                    "the rows of earlier runs lack `{}`\nhint: `--redo` fills those that the sources still have",
                    lacking.join("`, `")
                ));
                report.flag("rows that lack a new field");
            }
            self.commit().await?;
        }
        self.store.job.describe(json!(rerun)).await
    }

    /// Prepares for records of which only the fields `by_code` come out the same each time.
    pub(crate) fn begin_judged(
        &mut self,
        kind: Kind,
        by_code: Vec<String>,
        report: &mut Report,
    ) -> Result<()> {
        let Some(incremental) = &mut self.incremental else { return Ok(()) };
        if explain(incremental.begin_judged(&mut self.store, kind, by_code), &self.store.output)? {
            self.host.warn(
                "the output's rows are known only by what a model wrote, so they may be added again in other words\n\
                 hint: with `--key`, a record finds its row",
            );
            report.flag("judged records that may be repeated");
        }
        Ok(())
    }

    /// `batch` without the inputs that need no work.
    pub(crate) async fn filter(&mut self, kind: Kind, batch: Box<Batch>) -> Result<Box<Batch>> {
        match &mut self.incremental {
            Some(incremental) => incremental.filter(&mut self.store, kind, batch).await,
            None => Ok(batch),
        }
    }

    /// What an incremental run may do better with now: what could not be judged, and all else if
    /// the last run to finish had another `extractor`. `None` if this run retries nothing.
    pub(crate) async fn due(&mut self, extractor: &str) -> Result<Option<Vec<Quarantined>>> {
        let Some(incremental) = self.incremental.as_mut().filter(|it| !it.rereads(&self.store))
        else {
            return Ok(None);
        };
        let is_new = incremental.memory.state.extractor.as_deref() != Some(extractor);
        let kinds = if is_new { vec![None] } else { vec![Some(UNJUDGED), Some(MASKED_URL)] };
        let mut due = Vec::new();
        for kind in kinds.into_iter().filter(|_| self.store.open_failures > 0) {
            let (job, error_kind) = (Some(self.name.clone()), kind.map(String::from));
            let filter = QuarantineFilter { job, error_kind, ..Default::default() };
            due.extend(self.host.run.journal().quarantine(filter, u32::MAX).await?);
        }
        incremental.due = due.iter().map(|entry| entry.failure.key.clone()).collect();
        due.retain(|entry| self.can_retry(entry));
        Ok(Some(due))
    }

    /// Not if its text is damaged, nor if this run has a newer copy of it.
    pub(crate) fn can_retry(&self, Quarantined { failure, .. }: &Quarantined) -> bool {
        let is_read =
            self.incremental.as_ref().is_some_and(|it| it.documents.is_extracted(&failure.key));
        failure.error_kind != UNREADABLE
            && !failure.key.ends_with(REDONE)
            && self.store.held.contains_key(&failure.key)
            && !is_read
    }

    /// Whether the inputs that are extracted are the few that changed, and so no fair sample.
    pub(crate) fn is_selective(&self) -> bool {
        self.incremental.as_ref().is_some_and(Incremental::is_selective)
    }

    /// Writes `window`, and commits if it is time to or the sources pause. Entries and pages whose
    /// records are `in_doubt` are written, but the next run looks at them again.
    pub(crate) async fn write(
        &mut self,
        window: &mut Window,
        in_doubt: bool,
        pauses: bool,
    ) -> Result<()> {
        for result in &mut window.0 {
            if result.batch.marks.is_retry {
                refuse_masked(result);
            }
            let written = match &mut self.incremental {
                Some(incremental) => {
                    refuse_unstorable(&self.store, result);
                    if !result.kind.is_rows() {
                        incremental.documents.skip_repeats(&mut self.store, result).await?;
                    }
                    incremental.write(&mut self.store, result, in_doubt)
                }
                None => write_plain(&mut self.store, result),
            };
            explain(written, &self.store.output)?;
        }
        let is_full = self.store.commit.quarantined.len() >= MOST_WAITING_FAILURES;
        // What a stream has handed on, it hands on again if no commit follows.
        if pauses
            || is_full
            || self.store.is_stream()
            || self.incremental.is_none()
            || Instant::now() >= self.next_commit
        {
            return self.commit().await;
        }
        Ok(())
    }

    /// Keeps some failures of a plain run that stops without writing their window.
    pub(crate) async fn hold(&mut self, faults: &[(Row<'_>, &Fault)]) -> Result<()> {
        faults.iter().for_each(|(row, fault)| self.store.hold(row.key(), *row, fault, 0));
        self.commit().await
    }

    pub(crate) async fn commit(&mut self) -> Result<()> {
        let (store, run, started) = (&mut self.store, &self.host.run, Instant::now());
        explain(store.sink.deliver().await, &store.output)?;
        let mut commit = std::mem::take(&mut store.commit);
        let Some(incremental) = &mut self.incremental else {
            let is_empty = commit.quarantined.is_empty() && commit.resolved.is_empty();
            return if is_empty { Ok(()) } else { store.job.commit(run, commit).await };
        };
        commit.checkpoint = Some(json!(explain(store.sink.prepare(), &store.output)?));
        commit.progress = Some(incremental.save(store)?);
        store.job.stage(run, &mut commit).await?;
        explain(store.sink.commit(), &store.output)?;
        store.job.commit(run, commit).await?;
        self.next_commit = Instant::now() + COMMIT_INTERVAL.max(started.elapsed() * 9);
        incremental.memory.log.tidy()
    }

    /// Whether finishing would put less in the place of an earlier output. `None` if it would
    /// replace nothing.
    pub(crate) fn would_shrink(&mut self) -> Result<Option<bool>> {
        self.store.sink.would_shrink()
    }

    /// How many inputs an incremental run has left out.
    pub(crate) fn unchanged(&self) -> u64 {
        self.incremental.as_ref().map_or(0, |it| it.unchanged)
    }

    /// Whether any input is missing that no person has dismissed. `failed` is this run's count.
    pub(crate) fn has_open_failures(&self, failed: u64) -> bool {
        match self.incremental {
            Some(_) => self.store.open_failures > 0,
            None => failed > self.store.dismissed,
        }
    }

    /// Notes that all of the quarantine has been through `extractor`, and says whether the last run
    /// had another.
    pub(crate) fn tried_with(&mut self, extractor: &str) -> bool {
        let state = self.incremental.as_mut().map(|it| &mut it.memory.state);
        state
            .and_then(|it| it.extractor.replace(extractor.into()))
            .is_some_and(|it| it != extractor)
    }

    /// `is_whole` says that the run read every input of its job, in `encoding`.
    pub(crate) async fn finish(
        &mut self,
        is_whole: bool,
        encoding: Option<&str>,
        report: &mut Report,
    ) -> Result<()> {
        if let Some(incremental) = &mut self.incremental {
            let concluded =
                incremental.conclude(&self.host, &mut self.store, is_whole, encoding, report);
            explain(concluded, &self.store.output)?;
            self.commit().await?;
        }
        if self.incremental.as_mut().map_or(Ok(false), |it| it.compact(&self.store, is_whole))? {
            self.commit().await?;
        }
        explain(self.store.sink.finish(), &self.store.output)?;
        if is_whole && self.incremental.is_none() && !self.store.held.is_empty() {
            self.store.job.resolve_earlier(&self.host.run).await?;
        }
        report.written_to = self.store.output.name();
        let changes = self.store.sink.changes();
        report.rows_added += changes.added;
        report.rows_updated += changes.updated;
        report.rows_removed += changes.removed;
        Ok(())
    }
}

fn write_plain(store: &mut Store, result: &BatchResult) -> Result<()> {
    let mut buffer = String::new();
    for row in result.rows() {
        match row.fault() {
            Some(fault) => store.hold(row.key(), row, fault, 0),
            None if store.held.is_empty() => {}
            None => _ = store.release(&row.key()),
        }
        if store.output.origin {
            store.sink.add("", with_origin(row, &mut buffer))?;
        }
    }
    let mut stretches = result.stretches().filter(|_| !store.output.origin);
    stretches.try_for_each(|range| store.sink.add("", &result.text[range]))
}

/// A kept input has its URL masked, which must not get into a record.
fn refuse_masked(result: &mut BatchResult) {
    let has_leaked = |row: &Row<'_>| {
        let is_masked = result.batch.url(row.index).is_some_and(|url| url.contains(MASK));
        is_masked && row.lines().contains(MASK) && !row.text().contains(MASK)
    };
    for index in result.rows().filter(has_leaked).map(|row| row.index).collect::<Vec<_>>() {
        result.results[index] = Fault::masked_url().result();
    }
}

/// Otherwise one such record would stop the job there on every run.
fn refuse_unstorable(store: &Store, result: &mut BatchResult) {
    let refusal = |row: Row<'_>| {
        Some((row.index, row.lines().lines().find_map(|it| store.sink.check(it).err())?))
    };
    let rows = store.sink.keeps_inputs().then(|| result.rows()).into_iter().flatten();
    for (index, error) in rows.filter_map(refusal).collect::<Vec<_>>() {
        result.results[index] = Fault::unstorable(&error).result();
    }
}

fn explain<T>(result: Result<T>, output: &Output) -> Result<T> {
    let named = result.map_err(|error| match output.name() {
        Some(name) => error.context(format!("cannot write `{name}`")),
        None => error,
    });
    named.map_err(of_kind(ErrorKind::Output))
}
