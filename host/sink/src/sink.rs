use anyhow::Result;
use futures::future::BoxFuture;

use crate::checkpoint::{Checkpoint, Resumed};
use crate::respelling::Respelling;

/// An open output. While it lives, no other run can write to the same file.
///
/// A plain run adds records and finishes; until then the old output is untouched.
///
/// An incremental run resumes, and then repeats: make changes, [`prepare`](Self::prepare), store
/// that checkpoint as staged, [`commit`](Self::commit), store it as done. Wherever it is killed,
/// `resume` brings the output to exactly one of the two checkpoints, and says which. No method
/// removes a row unless it is told which.
///
/// Records are valid JSON Lines. `input` names where they came from, for a sink that keeps that.
pub trait Sink: Send {
    /// With a key, a record takes the place of the row that has the same.
    fn add(&mut self, input: &str, lines: &str) -> Result<()>;

    /// Fails if the output cannot hold `record`, which would fail all that is committed with it.
    fn check(&self, _record: &str) -> Result<()> {
        Ok(())
    }

    /// Set if a row that a plain run wrote may come back in another spelling than its record's.
    fn respelling(&self) -> Option<Respelling> {
        None
    }

    /// Whether rows keep their `input`. Otherwise it may be left empty.
    fn keeps_inputs(&self) -> bool {
        false
    }

    /// Makes these the only rows of `input`, as far as the sink keeps inputs. Equal rows that
    /// have its `former` name, or none, are taken over.
    fn replace_input(&mut self, input: &str, _former: Option<&str>, lines: &str) -> Result<()> {
        self.add(input, lines)
    }

    /// Puts `record` in the place of one row with the fingerprint `old`, if there is one, by the
    /// next commit. An empty `record` removes the row.
    fn supersede(&mut self, old: u64, input: &str, record: &str) -> Result<()>;

    /// Visits the rows after `position`, which is 0 or comes from [`Resumed`], oldest first.
    fn scan(&mut self, _position: u64, _visit: Visit<'_>) -> Result<()> {
        Ok(())
    }

    /// Waits until whoever follows the output has been handed what was added.
    fn deliver(&mut self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async { Ok(()) })
    }

    /// Starts an incremental run from what the last one stored.
    fn resume(&mut self, done: Option<&Checkpoint>, staged: Option<&Checkpoint>)
    -> Result<Resumed>;

    /// Does all of a commit that can be undone, and gives the checkpoint that it will reach.
    fn prepare(&mut self) -> Result<Checkpoint>;

    /// Does the rest, in one step.
    fn commit(&mut self) -> Result<()> {
        Ok(())
    }

    fn changes(&self) -> Changes;

    /// Whether finishing would put less in the place of an earlier output. `None` if it would
    /// replace nothing.
    fn would_shrink(&mut self) -> Result<Option<bool>> {
        Ok(None)
    }

    /// Puts a plain run's output in place of the old, atomically.
    fn finish(&mut self) -> Result<()>;
}

/// Is given a row as a record, and its input if that is kept.
pub type Visit<'a> = &'a mut dyn FnMut(&str, Option<&str>) -> Result<()>;

/// What a run has done to the rows of its output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    pub added: u64,
    pub updated: u64,
    pub removed: u64,
}
