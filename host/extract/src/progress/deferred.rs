//! Records that wait on disk for the end of a run.

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use anyhow::Result;

pub(super) struct Deferred {
    file: BufWriter<File>,
    count: u64,
}

impl Deferred {
    pub(super) fn new(folder: &Path) -> Result<Self> {
        Ok(Self { file: BufWriter::new(tempfile::tempfile_in(folder)?), count: 0 })
    }

    /// Keeps the records of one input, and returns how many inputs came before it.
    pub(super) fn push(&mut self, hash: u64, input: &str, lines: &str) -> Result<u64> {
        self.file.write_all(&hash.to_le_bytes())?;
        for text in [input, lines] {
            self.file.write_all(&(text.len() as u64).to_le_bytes())?;
            self.file.write_all(text.as_bytes())?;
        }
        self.count += 1;
        Ok(self.count - 1)
    }

    /// Gives back what was pushed, in order.
    pub(super) fn drain(self) -> Result<impl Iterator<Item = Result<(u64, String, String)>>> {
        let mut file = BufReader::new(self.file.into_inner()?);
        file.rewind()?;
        Ok((0..self.count)
            .map(move |_| Ok((number(&mut file)?, text(&mut file)?, text(&mut file)?))))
    }
}

fn number(file: &mut impl Read) -> Result<u64> {
    let mut bytes = [0; 8];
    file.read_exact(&mut bytes)?;
    Ok(u64::from_le_bytes(bytes))
}

fn text(file: &mut impl Read) -> Result<String> {
    let mut bytes = vec![0; number(file)? as usize];
    file.read_exact(&mut bytes)?;
    Ok(String::from_utf8(bytes)?)
}
