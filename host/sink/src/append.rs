//! A file that grows from run to run, and is cut back to its checkpoint after a crash.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Result, anyhow};
use trommel_error::Hint;

use crate::encode::{BUFFER, Encoder};
use crate::lock::Lock;
use crate::options::Syntax;
use crate::{Checkpoint, Column, Resumed, Sink};

/// A file is known by this many bytes at each end; hashing it all would make a run cost as much as
/// all the runs before it.
const SAMPLE: u64 = 16 * 1024;

pub(crate) struct Append {
    file: File,
    encoder: Encoder,
    /// Records that are not yet in the file.
    pending: Vec<u8>,
    /// What this run has added.
    added: Range<u64>,
    lock: Lock,
}

impl Append {
    pub(crate) fn open(lock: Lock, syntax: Syntax, columns: &[Column]) -> Result<Self> {
        let file = File::options().read(true).append(true).create(true).open(lock.target())?;
        let length = file.metadata()?.len();
        let encoder = Encoder::new(syntax, columns);
        Ok(Self { file, encoder, pending: Vec::new(), added: length..length, lock })
    }

    /// Drops what a killed run wrote after `stored`, and nothing else.
    fn cut_back(&mut self, stored: &Checkpoint) -> Result<()> {
        let length = self.added.end;
        if length < stored.position || self.checkpoint(stored.position)? != *stored {
            return Err(anyhow!("it was replaced or edited since the last incremental run"))
                .hint("put the old file back, or move this one away to start over");
        }
        if length == stored.position {
            return Ok(());
        }
        let ours = self.lock.claimed();
        if !ours.is_some_and(|ours| ours.start <= stored.position && length <= ours.end) {
            return Err(anyhow!("something was added to it since the last incremental run")).hint(
                format!(
                    "remove what follows its first {} bytes, or move it away to start over",
                    stored.position
                ),
            );
        }
        self.file.set_len(stored.position)?;
        self.added = stored.position..stored.position;
        Ok(())
    }

    /// What must precede the first new record: a header, or the end of an open line.
    fn lead_in(&mut self) -> Result<Vec<u8>> {
        let length = self.added.end;
        if length == 0 {
            return self.encoder.opening();
        }
        if let Encoder::Csv(csv) = &self.encoder {
            self.file.rewind()?;
            csv.check_header(&self.file)?;
        }
        Ok(if self.read(length - 1..length)? == b"\n" { Vec::new() } else { b"\n".to_vec() })
    }

    fn checkpoint(&mut self, position: u64) -> io::Result<Checkpoint> {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&self.read(0..position.min(SAMPLE))?);
        hasher.update(&self.read(position.saturating_sub(SAMPLE)..position)?);
        Ok(Checkpoint::new(position, hasher.finalize().to_string()))
    }

    fn read(&mut self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.file.seek(SeekFrom::Start(range.start))?;
        self.file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

impl Sink for Append {
    fn resume(&mut self, stored: Option<&Checkpoint>) -> Result<Resumed> {
        let is_empty = self.added.end == 0;
        if let Some(stored) = stored.filter(|_| !is_empty) {
            self.cut_back(stored)?;
        }
        self.lock.drop_claim()?;
        self.pending = self.lead_in()?;
        Ok(Resumed {
            checkpoint: self.checkpoint(self.added.end)?,
            starts_over: is_empty && stored.is_some_and(|stored| stored.position > 0),
            has_other_records: !is_empty && stored.is_none(),
        })
    }

    fn write(&mut self, _input: Option<&str>, lines: &[u8]) -> Result<()> {
        let before = self.pending.len();
        self.encoder.write(lines, &mut self.pending)?;
        if let Some(csv) = self.encoder.outgrown_csv() {
            self.pending.truncate(before);
            return Err(csv.outgrown());
        }
        if self.pending.len() >= BUFFER { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        if self.file.metadata()?.len() != self.added.end {
            return Err(anyhow!("another program changed it during the run"))
                .hint("give trommel a file of its own");
        }
        self.added.end += self.pending.len() as u64;
        self.lock.claim(self.added.clone())?;
        self.file.write_all(&self.pending)?;
        self.pending.clear();
        Ok(())
    }

    fn commit(&mut self) -> Result<Checkpoint> {
        self.flush()?;
        self.lock.sync()?;
        self.file.sync_data()?;
        Ok(self.checkpoint(self.added.end)?)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        Ok(self.lock.drop_claim()?)
    }
}
