//! How far an incremental output has come.

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};
use trommel_error::Hint;

const VERSION: u32 = 1;

/// A durable state of an output, to be stored and handed to the next run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    version: u32,
    /// The bytes in a file, or the commits to a table.
    pub(crate) position: u64,
    /// Tells this output from another that took its name.
    pub(crate) identity: String,
}

/// What an incremental run found.
#[derive(Debug)]
pub struct Resumed {
    /// To be stored before the first write.
    pub checkpoint: Checkpoint,
    /// The output that the stored checkpoint describes is gone, so no input counts as done. Forget
    /// them no later than `checkpoint` is stored.
    pub starts_over: bool,
    /// The output holds records that no checkpoint accounts for. They stay, and may be repeated.
    pub has_other_records: bool,
}

impl Checkpoint {
    pub(crate) fn new(position: u64, identity: String) -> Self {
        Self { version: VERSION, position, identity }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.version > VERSION {
            return Err(anyhow!("a newer trommel last added to it")).hint("upgrade trommel");
        }
        Ok(())
    }
}
