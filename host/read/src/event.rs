//! What reading sends on.

use anyhow::Error;

use crate::batch::Batch;
use crate::kind::Kind;

#[derive(Debug)]
pub enum Event {
    /// Pages, documents and feed entries of several sources may share one.
    Batch(Box<Batch>),
    /// A stream has paused: what was read so far should be written out now.
    Idle,
    /// Something to tell the user. It names its source.
    Warning(String),
    Gap(Gap),
    /// So many inputs did not match the pattern that selects them.
    Skipped(u64),
    /// Follows the last batch that holds any of the source's inputs.
    Finished(Finished),
}

/// Inputs may be missing, though no source has failed.
#[derive(Debug)]
pub struct Gap {
    /// For the user. It names its source.
    pub warning: String,
    /// What needs attention, in a few words.
    pub summary: &'static str,
}

/// How a source ended.
#[derive(Debug)]
pub struct Finished {
    /// The path or URL as given.
    pub source: String,
    /// How many inputs it gave. A source may give some and then fail.
    pub inputs: u64,
    pub status: Status,
}

#[derive(Debug)]
pub enum Status {
    Ok,
    /// It holds no inputs. The sentence names the source, and is to be said aloud.
    Empty(String),
    /// The error names the source.
    Failed(Error),
}

/// What is known of a run once its first source is open.
#[derive(Clone, Debug)]
pub struct Outline {
    pub kind: Kind,
    /// That of the first page by URL, and those of all sources that were named before it was read.
    pub host: Option<String>,
    pub hosts: std::collections::BTreeSet<String>,
    pub total_bytes: Option<u64>,
    /// A doubt about `kind`, to be said before anything is spent on it.
    pub doubt: Option<String>,
}

#[derive(Debug)]
pub enum Message {
    Outline(Outline),
    Event(Event),
    /// Everything was read. A channel that closes without this lost its thread.
    End,
}
