//! What a job knows of each row and record, in a file that is only added to.
//!
//! A table with a row for each would be rewritten all over by every commit, as hashes are random.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

const ENTRY_BYTES: usize = 17;
const BUFFER: usize = 256 * 1024;
/// Marks an entry that cancels an equal one.
const REMOVAL: u8 = 0x80;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub kind: EntryKind,
    pub hash: u64,
    pub value: u64,
}

/// The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EntryKind {
    /// A row was read. The value is its first record or 0; in a job with a key, its source.
    Row = 0,
    /// The value is a further record of the row before.
    More = 1,
    /// The output holds the record in the value, and no row is known to have given it.
    Record = 2,
    /// The key with this hash was written, at the position in the value.
    Key = 3,
}

/// How much of a log is committed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    /// Which of two files it is in. A rewritten log goes to the other.
    is_second: bool,
    entries: u64,
    removals: u64,
}

pub struct HashLog {
    /// Without its extension.
    path: PathBuf,
    extent: Extent,
    /// Opened by the first write.
    file: Option<BufWriter<File>>,
}

impl HashLog {
    pub(crate) fn new(path: PathBuf, extent: Extent) -> Self {
        Self { path, extent, file: None }
    }

    /// Whether its file has lost entries that were committed.
    pub fn is_damaged(&self) -> bool {
        let length = self.file_path(self.extent.is_second).metadata().map_or(0, |it| it.len());
        length < self.extent.entries * ENTRY_BYTES as u64
    }

    pub fn push(&mut self, entry: Entry) -> Result<()> {
        self.write(entry, 0)
    }

    /// Cancels one entry that is equal to `entry`.
    pub fn remove(&mut self, entry: Entry) -> Result<()> {
        self.extent.removals += 1;
        self.write(entry, REMOVAL)
    }

    /// Visits the entries that were not removed, oldest first.
    pub fn for_each(&mut self, mut visit: impl FnMut(Entry) -> Result<()>) -> Result<()> {
        let mut removed = HashMap::<Entry, u32>::new();
        if self.extent.removals > 0 {
            self.read(|entry, is_removal| {
                if is_removal {
                    *removed.entry(entry).or_default() += 1;
                }
                Ok(())
            })?;
        }
        self.read(|entry, is_removal| match removed.get_mut(&entry) {
            _ if is_removal => Ok(()),
            Some(count @ 1..) => {
                *count -= 1;
                Ok(())
            }
            _ => visit(entry),
        })
    }

    pub fn has_removals(&self) -> bool {
        self.extent.removals > 0
    }

    /// Rewrites the log with only the entries to `keep`. Call it at most once between two commits,
    /// as the old file must last until the next.
    pub fn retain(&mut self, mut keep: impl FnMut(Entry) -> bool) -> Result<()> {
        let mut kept = self.successor();
        self.for_each(|entry| if keep(entry) { kept.push(entry) } else { Ok(()) })?;
        *self = kept;
        Ok(())
    }

    /// An empty log, in the other file.
    pub fn successor(&self) -> Self {
        Self::new(
            self.path.clone(),
            Extent { is_second: !self.extent.is_second, ..Extent::default() },
        )
    }

    /// Makes it durable, and gives what to commit.
    pub fn sync(&mut self) -> Result<Extent> {
        if let Some(file) = &mut self.file {
            file.flush()?;
            file.get_ref().sync_data()?;
        }
        Ok(self.extent)
    }

    /// Removes the file that it was rewritten from, once that is committed.
    pub fn tidy(&self) -> Result<()> {
        trommel_files::remove(&self.file_path(!self.extent.is_second))
    }

    fn file_path(&self, is_second: bool) -> PathBuf {
        self.path.with_extension(if is_second { "b" } else { "a" })
    }

    fn write(&mut self, Entry { kind, hash, value }: Entry, mark: u8) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                let path = self.file_path(self.extent.is_second);
                let file =
                    trommel_files::open_unlinked(&path, File::options().append(true).create(true))?;
                file.set_len(self.extent.entries * ENTRY_BYTES as u64)?;
                self.file.insert(BufWriter::with_capacity(BUFFER, file))
            }
        };
        let mut bytes = [kind as u8 | mark; ENTRY_BYTES];
        bytes[1..].copy_from_slice(&(u128::from(hash) << 64 | u128::from(value)).to_be_bytes());
        self.extent.entries += 1;
        file.write_all(&bytes).context("cannot write the job's progress")
    }

    fn read(&mut self, mut visit: impl FnMut(Entry, bool) -> Result<()>) -> Result<()> {
        use EntryKind::{Key, More, Record, Row};

        if self.extent.entries == 0 {
            return Ok(());
        }
        self.file.as_mut().map(Write::flush).transpose()?;
        let path = self.file_path(self.extent.is_second);
        let mut file = BufReader::with_capacity(BUFFER, File::open(&path)?);
        let mut bytes = [0; ENTRY_BYTES];
        for _ in 0..self.extent.entries {
            file.read_exact(&mut bytes)?;
            let [tag, numbers @ ..] = bytes;
            let kind = [Row, More, Record, Key].get(usize::from(tag & !REMOVAL)).copied();
            let kind = kind.with_context(|| format!("`{}` is damaged", path.display()))?;
            let numbers = u128::from_be_bytes(numbers);
            let entry = Entry { kind, hash: (numbers >> 64) as u64, value: numbers as u64 };
            visit(entry, tag & REMOVAL != 0)?;
        }
        Ok(())
    }
}
