//! Where a run's results go: the sink, and the next commit of the journal.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::json;
use trommel_journal::{Commit, ContentHash, Failure, Held, Job};
use trommel_sink::Sink;

use crate::Output;
use crate::pipeline::{Fault, Row};

/// Ends the key of an input that failed when it was redone. Its earlier records stand, and only
/// another `--redo` can find them.
pub(super) const REDONE: &str = " (redone)";

pub(super) struct Store {
    pub job: Job,
    pub sink: Box<dyn Sink>,
    pub output: Output,
    pub commit: Commit,
    /// The quarantine, as it will be after that commit.
    pub held: HashMap<String, Held>,
    /// How many of those are not dismissed.
    pub open_failures: usize,
    /// How many of this run's failures a person had dismissed before.
    pub dismissed: u64,
}

impl Store {
    pub(super) fn new(job: Job, sink: Box<dyn Sink>, output: Output) -> Self {
        let (commit, held) = Default::default();
        Self { job, sink, output, commit, held, open_failures: 0, dismissed: 0 }
    }

    pub(super) async fn load_held(&mut self) -> Result<()> {
        self.held = self.job.held().await?;
        self.open_failures = self.held.values().filter(|held| !held.is_dismissed).count();
        Ok(())
    }

    /// Has the next commit forget all progress, and the quarantine with it.
    pub(super) fn start_over(&mut self) {
        self.commit = Commit { starts_over: true, ..Commit::default() };
        (self.held, self.open_failures) = Default::default();
    }

    pub(super) fn hold(&mut self, key: String, row: Row<'_>, fault: &Fault, position: u64) {
        let content = ContentHash::of(row.text());
        let earlier = self.forget(&key);
        let is_dismissed = earlier.is_some_and(|it| it.is_dismissed && it.content == content);
        self.dismissed += u64::from(is_dismissed);
        self.open_failures += usize::from(!is_dismissed);
        let held = Held { error_kind: fault.kind.clone(), content, is_dismissed, position };
        self.held.insert(key.clone(), held);

        let item = row.item();
        let failure = Failure {
            key,
            origin: json!(item.origin),
            source_kind: row.batch_result.kind.name().to_owned(),
            url: item.url,
            input: item.text,
            error_kind: fault.kind.clone(),
            error: fault.message.clone(),
        };
        self.commit.quarantined.push((failure, position));
    }

    /// Takes `key` out of the quarantine, and says how it was held.
    pub(super) fn release(&mut self, key: &str) -> Option<Held> {
        self.forget(key).inspect(|_| self.commit.resolved.push(key.to_owned()))
    }

    /// Whether records cannot be looked at again once they are written.
    pub(super) fn is_stream(&self) -> bool {
        self.output.path.as_ref().is_none_or(|path| path == "-")
    }

    fn forget(&mut self, key: &str) -> Option<Held> {
        let held = self.held.remove(key)?;
        self.open_failures -= usize::from(!held.is_dismissed);
        Some(held)
    }
}
