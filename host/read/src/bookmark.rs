//! Where an incremental run left a log, and whether that is still the same log.

use serde::{Deserialize, Serialize};

/// How many bytes at the start of a log, and before a bookmark, are compared.
pub(crate) const WINDOW: usize = 4096;

/// A place in a log, just after the last line that was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    /// Identifies the log. Keep the latest bookmark for each.
    pub source: String,
    /// In bytes of text, so after any decompression and decoding.
    pub offset: u64,
    /// How many lines lie before `offset`.
    pub line: u64,
    /// A hash of the log's first bytes and of those before `offset`.
    pub fingerprint: String,
    /// How often the log was found rotated or truncated.
    pub generation: u32,
}

/// The two ends of the text that was passed so far.
#[derive(Clone, Default)]
pub(crate) struct Fingerprint {
    pub offset: u64,
    head: Vec<u8>,
    tail: Vec<u8>,
}

impl Fingerprint {
    pub(crate) fn pass(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
        self.head.extend(bytes.iter().take(WINDOW - self.head.len()));
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(WINDOW)..]);
        self.tail.drain(..self.tail.len().saturating_sub(WINDOW));
    }

    pub(crate) fn last_byte(&self) -> Option<u8> {
        self.tail.last().copied()
    }

    pub(crate) fn hash(&self) -> String {
        let hash = blake3::Hasher::new().update(&self.head).update(&self.tail).finalize();
        hash.to_hex()[..32].to_owned()
    }
}
