//! What trommel remembers about a working folder, in one SQLite file under `.trommel/`.
//!
//! - A [`Run`] is one command's work: a list of [`Event`]s, then a [`Status`] and a report.
//! - A [`Job`] is an extraction that may be run many times. It owns the progress that
//!   `--incremental` resumes from and the inputs in quarantine, and it advances by one atomic
//!   [`Commit`] at a time. What it knows of each row is in a [`HashLog`] beside the file.
//! - A [`Memo`] holds JSON that was expensive to get, by key.
//!
//! One thread owns the connection and serves requests in order, so a read sees every earlier write
//! of its process. Several processes may use one journal at once. What was awaited survives
//! `kill -9`.

mod database;
mod event;
mod hash;
mod hash_log;
mod history;
mod job;
mod journal;
mod locks;
mod memo;
mod quarantine;
mod run;
#[cfg(test)]
mod tests;

pub use event::{Attempt, Event, Exchange, Sample, ToolCall};
pub use hash::ContentHash;
pub use hash_log::{Entry, EntryKind, Extent, HashLog};
pub use history::{RunSummary, TimedEvent};
pub use job::{Commit, Done, Job, JobLock, Stored};
pub use journal::Journal;
pub use memo::{Memo, PROPOSALS};
pub use quarantine::{Failure, Held, QuarantineFilter, QuarantineGroup, Quarantined};
pub use run::{Run, RunId, Status};
