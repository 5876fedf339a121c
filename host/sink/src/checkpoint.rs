//! How far an incremental output has come.

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};
use trommel_error::Hint;

const VERSION: u32 = 2;

/// A durable state of an output, to be stored and handed to the next run.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkpoint {
    pub(crate) version: u32,
    /// The bytes in a file, or this job's commits to a table.
    pub(crate) position: u64,
    /// Tells this output from another that took its name.
    pub(crate) identity: String,
    /// Tells this job from others that share a file. Version 1 has none.
    pub(crate) writer: String,
    /// The inode of a rewritten file, which may differ from the old one only in its middle.
    pub(crate) inode: Option<u64>,
    /// The highest rowid of a table.
    pub(crate) last_row: Option<u64>,
    /// The columns of a table that records have filled, as opposed to a person.
    pub(crate) columns: Vec<String>,
}

/// What an incremental run found.
#[derive(Debug, Default)]
pub struct Resumed {
    /// The staged commit has happened.
    pub is_staged_done: bool,
    /// The output that the checkpoints describe is gone, so no input counts as done.
    pub starts_over: bool,
    /// The rows after this position were written by someone else, or are forgotten.
    pub unaccounted: Option<u64>,
}

impl Checkpoint {
    pub(crate) fn new(position: u64, identity: String) -> Self {
        Self { version: VERSION, position, identity, ..Self::default() }
    }

    /// Refuses one that a newer trommel stored.
    pub fn check(&self) -> Result<()> {
        if self.version > VERSION {
            return Err(anyhow!("a newer trommel last added to it")).hint("upgrade trommel");
        }
        Ok(())
    }
}

/// A name that no other job has.
pub(crate) fn unique_name() -> String {
    format!("{:016x}", fastrand::u64(..))
}
