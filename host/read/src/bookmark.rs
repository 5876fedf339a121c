//! Where incremental runs left their sources, and whether some bytes are still those.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

/// How many bytes at the start of a log, and before a bookmark, are compared.
pub(crate) const WINDOW: usize = 4096;
/// How far back from its end a log can be compared with a copy that was made while it grew.
const TAIL: usize = 1 << 20;

/// What an incremental run is told of earlier ones.
#[derive(Clone, Debug, Default)]
pub struct Resume {
    pub bookmarks: Vec<Bookmark>,
    /// By the id of their source.
    pub unended: HashMap<String, Unended>,
    /// Logs give their old lines again.
    pub rereads: bool,
}

/// A place in a log, just after the last line that was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    /// Stays with the log's content from file to file. The keys of its lines start with it.
    pub log: String,
    /// The id of the file that it was last found in.
    pub source: String,
    /// In bytes of text, so after any decompression and decoding.
    pub offset: u64,
    /// How many lines lie before `offset`.
    pub line: u64,
    /// A hash of the log's first bytes and of those before `offset`.
    pub fingerprint: String,
    /// A hash of its first line as it is stored, to find it by. Journal format 1 has none.
    pub head: Option<u64>,
    /// What it was decoded as. Journal format 1 does not say.
    pub encoding: Option<String>,
    /// The line after those was read as well, though no line break ended it.
    #[serde(default)]
    pub is_mid_line: bool,
    /// A copy of the log ends here, and the log itself goes on.
    #[serde(default)]
    pub is_copy: bool,
}

impl Bookmark {
    /// Keep the latest bookmark of each name.
    pub fn name(&self) -> String {
        if self.is_copy { format!("{}/{}", self.log, self.offset) } else { self.log.clone() }
    }
}

/// The last row of a file, if no line break follows it. It may be half written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unended {
    pub(crate) offset: u64,
    length: usize,
    hash: u64,
}

impl Unended {
    pub(crate) fn new(offset: u64, row: &[u8]) -> Self {
        Self { offset, length: row.len(), hash: short_hash(row) }
    }

    /// Whether `row`, which starts at its offset, is this one with more after it.
    pub(crate) fn is_start_of(&self, row: &[u8]) -> bool {
        row.split_at_checked(self.length).is_some_and(|(start, rest)| {
            !matches!(rest, [] | [b'\r' | b'\n', ..]) && short_hash(start) == self.hash
        })
    }
}

/// The start of the BLAKE3 hash of `bytes`. It is stored, so it must not change.
pub(crate) fn short_hash(bytes: &[u8]) -> u64 {
    let [a, b, c, d, e, f, g, h, ..] = *blake3::hash(bytes).as_bytes();
    u64::from_be_bytes([a, b, c, d, e, f, g, h])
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
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL)..]);
        if self.tail.len() > 4 * TAIL || bytes.len() > TAIL {
            self.tail.drain(..self.tail.len() - TAIL);
        }
    }

    /// Passes over bytes that were not read.
    pub(crate) fn jump(&mut self, count: u64) {
        self.offset += count;
        if count > 0 {
            self.tail.clear();
        }
    }

    pub(crate) fn last_byte(&self) -> Option<u8> {
        self.tail.last().copied()
    }

    /// The hash of the text up to `offset`, unless that is too far back.
    pub(crate) fn hash_at(&self, offset: u64) -> Option<String> {
        let end = self.tail.len().checked_sub(self.offset.checked_sub(offset)?.try_into().ok()?)?;
        let window = offset.min(WINDOW as u64) as usize;
        let tail = &self.tail[end.checked_sub(window)?..end];
        let hash = blake3::Hasher::new().update(&self.head[..window]).update(tail).finalize();
        Some(hash.to_hex()[..32].to_owned())
    }

    pub(crate) fn hash(&self) -> String {
        self.hash_at(self.offset).unwrap_or_default()
    }
}
