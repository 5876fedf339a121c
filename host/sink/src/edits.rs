//! Changes to rows that only a pass over the whole output can find.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;

/// As many as take about 30 MB. More cost another pass.
const MOST_EDITS: usize = 1 << 20;

/// Each edit is a line of text that waits on disk, under the hash of the row that it is for.
pub(crate) struct Edits {
    folder: PathBuf,
    texts: Option<BufWriter<File>>,
    length: u64,
    /// Each hash with where its text starts.
    index: BTreeSet<(u64, u64)>,
}

/// Edits on their way into the output.
pub(crate) struct Pass {
    texts: Option<BufReader<File>>,
    position: u64,
    index: BTreeSet<(u64, u64)>,
}

impl Edits {
    pub(crate) fn beside(output: &Path) -> Self {
        Self { folder: output.with_file_name(""), texts: None, length: 0, index: BTreeSet::new() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.index.is_empty()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.index.len() >= MOST_EDITS
    }

    pub(crate) fn push(&mut self, hash: u64, text: &str) -> Result<()> {
        let texts = match &mut self.texts {
            Some(texts) => texts,
            none => none.insert(BufWriter::new(tempfile::tempfile_in(&self.folder)?)),
        };
        writeln!(texts, "{text}")?;
        self.index.insert((hash, self.length));
        self.length += text.len() as u64 + 1;
        Ok(())
    }

    /// Drops the edit that waits under `hash`, if one does.
    pub(crate) fn withdraw(&mut self, hash: u64) {
        take_first(&mut self.index, hash);
    }

    /// Leaves none behind.
    pub(crate) fn pass(&mut self) -> Result<Pass> {
        let mut texts = self.texts.take().map(BufWriter::into_inner).transpose()?;
        texts.as_mut().map(Seek::rewind).transpose()?;
        self.length = 0;
        let index = std::mem::take(&mut self.index);
        Ok(Pass { texts: texts.map(BufReader::new), position: 0, index })
    }
}

impl Pass {
    /// The oldest edit that is left for the row with this hash.
    pub(crate) fn take(&mut self, hash: impl FnOnce() -> u64) -> Result<Option<String>> {
        let Some(texts) = self.texts.as_mut().filter(|_| !self.index.is_empty()) else {
            return Ok(None);
        };
        let Some(start) = take_first(&mut self.index, hash()) else { return Ok(None) };
        // Edits mostly come in the order of their rows, and this keeps the buffer.
        texts.seek_relative(start as i64 - self.position as i64)?;
        let mut text = String::new();
        self.position = start + texts.read_line(&mut text)? as u64;
        text.pop();
        Ok(Some(text))
    }
}

fn take_first(index: &mut BTreeSet<(u64, u64)>, hash: u64) -> Option<u64> {
    let first = *index.range((hash, 0)..=(hash, u64::MAX)).next()?;
    index.remove(&first);
    Some(first.1)
}
