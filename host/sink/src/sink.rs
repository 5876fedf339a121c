use anyhow::{Result, bail};

use crate::checkpoint::{Checkpoint, Resumed};

/// An open output. While it lives, no other run can write to the same file.
///
/// A plain run writes and finishes; until then the old output is untouched.
///
/// An incremental run resumes from its stored [`Checkpoint`], and repeats: write some inputs,
/// commit, then store the new checkpoint together with which inputs are done. Wherever it is
/// killed, the next run undoes or replaces what came after the stored checkpoint.
pub trait Sink: Send {
    /// Writes valid JSON Lines. In a table they replace the rows written for the same `input`.
    fn write(&mut self, input: Option<&str>, lines: &[u8]) -> Result<()>;

    /// Puts the new output in place of the old, atomically.
    fn finish(self: Box<Self>) -> Result<()>;

    /// Hands buffered records to whoever follows stdout or a growing file.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    /// Starts an incremental run from the checkpoint that the last one stored.
    fn resume(&mut self, _stored: Option<&Checkpoint>) -> Result<Resumed> {
        bail!("only an incremental run can resume")
    }

    /// Makes what an incremental run has written durable.
    fn commit(&mut self) -> Result<Checkpoint> {
        bail!("only an incremental run can commit")
    }
}
