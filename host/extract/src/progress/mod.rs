//! What a job has read and what it has written, which are two identities.
//!
//! The [`Committer`] takes each window to the sink and the quarantine. In an incremental run it
//! also leaves out inputs that were read before, and records that were written before. How an
//! input is known depends on what it is: one of some [`rows`], a line of one of the [`logs`], or
//! one of the [`documents`], which have names. `docs/runs.md` states the rules.

mod committer;
mod deferred;
mod documents;
mod incremental;
mod logs;
mod memory;
mod records;
mod rows;
mod shapes;
mod state;
mod store;
mod twins;
mod upgrade;

pub(crate) use self::committer::Committer;
