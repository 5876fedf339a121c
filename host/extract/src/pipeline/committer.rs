//! Committing a window: records to the sink, then progress and quarantine to the journal.
//!
//! That order, with the sink's checkpoint in the journal's commit, is what makes a killed
//! incremental run end with every record exactly once.

use std::collections::HashSet;

use anyhow::Result;
use serde_json::json;
use trommel_journal::{Commit, Failure, QuarantineFilter, Quarantined};
use trommel_read::Bookmark;
use trommel_schema::Schema;
use trommel_sink::{self as sink, Sink};

use super::progress::{advance, skip_repeats, stands_for_itself};
use super::records::{columns, stretches, with_origin};
use super::{BatchResult, Fault, Row, UNJUDGED, UNREADABLE, Window};
use crate::job::Rerun;
use crate::{Host, Job, Output};

/// For each incremental job, the hash of the extractor that its quarantine was last tried with.
const EXTRACTORS: &str = "job-extractors";
/// Ends the kind of a failure whose window was not committed.
const UNCOMMITTED: &str = " (the run stopped here)";

pub(crate) struct Committer {
    host: Host,
    name: String,
    job: trommel_journal::Job,
    sink: Box<dyn Sink>,
    output: Output,
    /// The keys that are in quarantine.
    held: HashSet<String>,
}

impl Committer {
    pub(crate) async fn open(
        host: &Host,
        name: String,
        schema: &Schema,
        output: Output,
    ) -> Result<Self> {
        let Output { path, table, key, origin, incremental } = output.clone();
        let path = path.map(|path| if path == *"-" { path } else { host.root.join(path) });
        let columns = columns(schema, origin);
        let sink = sink::open(sink::Options { path, table, key, columns, incremental })?;
        let journal = host.run.journal();
        let job = journal.job(&name, journal.rerun(&name).await?.unwrap_or_default()).await?;
        let held = job.quarantined_keys().await?;
        let mut committer = Self { host: host.clone(), name, job, sink, output, held };
        if incremental {
            committer.resume().await?;
        }
        Ok(committer)
    }

    /// Runs with the same name share their progress and their quarantine.
    pub(crate) fn name_for(host: &Host, job: &Job) -> Result<String> {
        let Output { path, table, incremental, .. } = &job.output;
        let path = path
            .as_deref()
            .filter(|path| *path != "-")
            .map(|path| trommel_files::within(&host.root, path));
        let table = table.as_deref().unwrap_or(sink::DEFAULT_TABLE);
        let identity = match (incremental, &path) {
            (true, Some(path)) => json!([path, table]),
            (true, None) => json!([job.schema.hash()]),
            (false, _) => json!([path, table, job.schema.title(), job.target, job.sources.names]),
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

    pub(crate) async fn skip_repeats(&mut self, window: &mut Window) -> Result<()> {
        if self.output.incremental { skip_repeats(&self.job, window).await } else { Ok(()) }
    }

    /// Says how many of the window's failures a person has already dismissed. Entries and pages
    /// whose records are `in_doubt` are written, but the next run looks at them again.
    pub(crate) async fn commit(&mut self, window: &Window, in_doubt: bool) -> Result<usize> {
        let mut commit = Commit::default();
        for batch_result in &window.0 {
            self.write(batch_result)?;
            if self.output.incremental {
                advance(&mut commit, batch_result, in_doubt);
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

    fn write(&mut self, batch_result: &BatchResult) -> Result<()> {
        if !self.output.origin && !self.output.incremental {
            return stretches(batch_result)
                .try_for_each(|range| self.sink.write(None, batch_result.text[range].as_bytes()));
        }
        let mut buffer = String::new();
        for row in batch_result.rows().filter(|row| stands_for_itself(*row)) {
            let lines =
                if self.output.origin { with_origin(row, &mut buffer) } else { row.lines() };
            if self.output.incremental {
                self.sink.write(Some(&row.key()), lines.as_bytes())?;
            } else {
                self.sink.write(None, lines.as_bytes())?;
            }
        }
        Ok(())
    }

    /// Whether finishing would put this run's output in place of an earlier one.
    pub(crate) fn replaces_a_file(&self) -> bool {
        let Output { path, key, incremental, .. } = &self.output;
        !incremental
            && key.is_none()
            && path.as_ref().is_some_and(|path| self.host.root.join(path).is_file())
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

fn failure((row, fault): (Row<'_>, &Fault)) -> Failure {
    let item = row.item();
    Failure {
        key: row.key(),
        origin: json!(item.origin),
        source_kind: row.batch_result.kind.name().to_owned(),
        url: item.url,
        input: item.text,
        error_kind: fault.kind.clone(),
        error: fault.message.clone(),
    }
}
