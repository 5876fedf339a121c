//! Finds the place in a log where the last run stopped.

use anyhow::Result;
use encoding_rs::Encoding;

use crate::batch::Provenance;
use crate::bookmark::{Bookmark, Fingerprint, WINDOW};
use crate::sender::BatchSender;
use crate::stream::{Flow, Stream};

/// A log that is read a piece at a time, run after run.
pub(super) struct Log {
    source: String,
    generation: u32,
    lines_before: u64,
    fingerprint: Fingerprint,
}

impl Log {
    /// Moves `stream` to its bookmark, or back to its start if it is no longer the same log.
    pub(super) fn resume(
        mut stream: Stream,
        encoding: Option<&'static Encoding>,
        provenance: &Provenance,
        bookmarks: &[Bookmark],
        sender: &BatchSender,
    ) -> Result<(Self, Stream)> {
        let source = provenance.key.clone();
        let fresh =
            Self { source, generation: 0, lines_before: 0, fingerprint: Fingerprint::default() };
        let Some(bookmark) = bookmarks.iter().find(|bookmark| bookmark.source == fresh.source)
        else {
            return Ok((fresh, stream));
        };
        let fingerprint = skip(&mut stream, bookmark.offset)?;
        if fingerprint.offset == bookmark.offset && fingerprint.hash() == bookmark.fingerprint {
            let Bookmark { generation, line: lines_before, .. } = *bookmark;
            return Ok((Self { generation, lines_before, fingerprint, ..fresh }, stream));
        }
        let name = &provenance.origin;
        sender.warn(format!("`{name}` was rotated or rewritten, so it is read from its start"));
        let mut stream = stream.restart()?;
        stream.decode(encoding);
        Ok((Self { generation: bookmark.generation + 1, ..fresh }, stream))
    }

    /// What the keys of its lines start with.
    pub(super) fn key(&self) -> String {
        format!("{}@{}", self.source, self.generation)
    }

    pub(super) fn lines_before(&self) -> u64 {
        self.lines_before
    }

    pub(super) fn last_byte(&self) -> Option<u8> {
        self.fingerprint.last_byte()
    }

    pub(super) fn pass(&mut self, bytes: &[u8]) {
        self.fingerprint.pass(bytes);
    }

    pub(super) fn bookmark(&self, line: u64) -> Bookmark {
        let Self { source, generation, fingerprint, .. } = self;
        let (source, offset, fingerprint) =
            (source.clone(), fingerprint.offset, fingerprint.hash());
        Bookmark { source, offset, line, fingerprint, generation: *generation }
    }
}

/// Moves `stream` to `offset`, or to its end if that comes first.
fn skip(stream: &mut Stream, offset: u64) -> Result<Fingerprint> {
    let mut fingerprint = Fingerprint::default();
    loop {
        let count = (offset - fingerprint.offset).min(stream.buffer().len() as u64) as usize;
        fingerprint.pass(&stream.buffer()[..count]);
        stream.consume(count);
        if fingerprint.offset == offset || stream.flow() == Flow::Ended {
            return Ok(fingerprint);
        }
        fingerprint.offset +=
            stream.jump((offset - fingerprint.offset).saturating_sub(WINDOW as u64))?;
        stream.fill()?;
    }
}
