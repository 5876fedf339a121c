//! A file written aside, and moved over the old one when it is whole.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::encode::{BUFFER, Encoder};
use crate::lock::Lock;
use crate::options::Syntax;
use crate::{Column, Sink};

pub(crate) struct Replace {
    file: BufWriter<File>,
    encoder: Encoder,
    draft: Draft,
    lock: Lock,
}

impl Replace {
    pub(crate) fn open(lock: Lock, syntax: Syntax, columns: &[Column]) -> Result<Self> {
        let (draft, file) = Draft::create(&lock, "draft")?;
        let mut file = BufWriter::with_capacity(BUFFER, file);
        let encoder = Encoder::new(syntax, columns);
        file.write_all(&encoder.opening()?)?;
        Ok(Self { file, encoder, draft, lock })
    }
}

impl Sink for Replace {
    fn write(&mut self, _input: Option<&str>, lines: &[u8]) -> Result<()> {
        self.encoder.write(lines, &mut self.file)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.file.write_all(self.encoder.closing().as_bytes())?;
        self.file.flush()?;
        if let Some(csv) = self.encoder.outgrown_csv() {
            let (wider, file) = Draft::create(&self.lock, "wider")?;
            csv.widen(BufReader::new(File::open(self.draft.path())?), file)?;
            self.draft = wider;
        }
        self.draft.publish(&self.lock)?;
        Ok(self.lock.drop_claim()?)
    }
}

/// A file beside the output, removed unless it is published.
///
/// Its name is fixed, so what a killed run left is cleared by the next.
pub(crate) struct Draft(PathBuf);

impl Draft {
    pub(crate) fn create(lock: &Lock, purpose: &str) -> Result<(Self, File)> {
        let draft = Self(lock.scratch(purpose));
        trommel_files::remove(&draft.0)?;
        let file = File::create_new(&draft.0)?;
        if let Ok(old) = fs::metadata(lock.target()) {
            file.set_permissions(old.permissions())?;
        }
        Ok((draft, file))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn publish(&self, lock: &Lock) -> io::Result<()> {
        File::options().write(true).open(&self.0)?.sync_all()?;
        fs::rename(&self.0, lock.target())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
