//! Finds the place in a log where the last run stopped.

use anyhow::Result;
use encoding_rs::Encoding;

use crate::source::Bookmark;
use crate::source::batch::Provenance;
use crate::source::bookmark::{Trail, WINDOW};
use crate::source::outlet::Outlet;
use crate::source::stream::{Flow, Stream};

/// A log that is read a piece at a time, run after run.
pub(super) struct Log {
    source: String,
    generation: u32,
    lines_before: u64,
    trail: Trail,
}

impl Log {
    /// Moves `stream` to its bookmark, or back to its start if it is no longer the same log.
    pub(super) fn resume(
        mut stream: Stream,
        encoding: Option<&'static Encoding>,
        provenance: &Provenance,
        bookmarks: &[Bookmark],
        outlet: &Outlet,
    ) -> Result<(Self, Stream)> {
        let source = provenance.key.clone();
        let fresh = Self { source, generation: 0, lines_before: 0, trail: Trail::default() };
        let Some(bookmark) = bookmarks.iter().find(|bookmark| bookmark.source == fresh.source)
        else {
            return Ok((fresh, stream));
        };
        let trail = skip(&mut stream, bookmark.offset)?;
        if trail.offset == bookmark.offset && trail.fingerprint() == bookmark.fingerprint {
            let Bookmark { generation, line: lines_before, .. } = *bookmark;
            return Ok((Self { generation, lines_before, trail, ..fresh }, stream));
        }
        let name = &provenance.origin;
        outlet.warn(format!("`{name}` was rotated or rewritten, so it is read from its start"));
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
        self.trail.last_byte()
    }

    pub(super) fn pass(&mut self, bytes: &[u8]) {
        self.trail.pass(bytes);
    }

    pub(super) fn bookmark(&self, line: u64) -> Bookmark {
        let Self { source, generation, trail, .. } = self;
        let (source, fingerprint) = (source.clone(), trail.fingerprint());
        Bookmark { source, offset: trail.offset, line, fingerprint, generation: *generation }
    }
}

/// Moves `stream` to `offset`, or to its end if that comes first.
fn skip(stream: &mut Stream, offset: u64) -> Result<Trail> {
    let mut trail = Trail::default();
    loop {
        let count = (offset - trail.offset).min(stream.buffer().len() as u64) as usize;
        trail.pass(&stream.buffer()[..count]);
        stream.consume(count);
        if trail.offset == offset || stream.flow() == Flow::Ended {
            return Ok(trail);
        }
        trail.offset += stream.jump((offset - trail.offset).saturating_sub(WINDOW as u64))?;
        stream.fill()?;
    }
}
