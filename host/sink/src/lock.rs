//! One run per output: a locked, hidden file beside it.
//!
//! The file also notes which bytes an incremental run adds. It outlives a run that did not finish,
//! and so lets the next one tell that run's leftovers from what someone else appended.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use trommel_error::Hint;

pub(crate) struct Lock {
    file: File,
    target: PathBuf,
}

/// A write that is about to be made, or was the last.
pub(crate) struct Claim {
    /// As in the job's checkpoint.
    pub writer: String,
    pub bytes: Range<u64>,
}

impl Lock {
    pub(crate) fn acquire(root: &Path, output: &Path) -> Result<Self> {
        // Every name of a file shares one lock, and a link stays a link.
        let target = trommel_files::named_file(root, output)?;
        if let Ok(existing) = fs::metadata(&target) {
            ensure!(existing.is_file(), "it is not a regular file");
            ensure!(!existing.permissions().readonly(), "it is read-only");
        }
        let path = sibling(&target, "lock");
        loop {
            let mut options = File::options();
            let file =
                trommel_files::open_unlinked(&path, options.read(true).write(true).create(true))?;
            match file.try_lock() {
                // The last holder may have removed the file between our opening and locking it.
                Ok(()) if is_removed(&file)? => {}
                Ok(()) => return Ok(Self { file, target }),
                Err(TryLockError::WouldBlock) => {
                    return Err(anyhow!("another run is writing to it"))
                        .hint("wait for that run to end, or choose another `--out`");
                }
                Err(TryLockError::Error(error)) => return Err(error).context("cannot lock it"),
            }
        }
    }

    /// The output's real path.
    pub(crate) fn target(&self) -> &Path {
        &self.target
    }

    /// A path beside the output that only the holder uses.
    pub(crate) fn scratch(&self, purpose: &str) -> PathBuf {
        sibling(&self.target, purpose)
    }

    pub(crate) fn claim(&mut self, Claim { writer, bytes }: Claim) -> io::Result<()> {
        self.file.rewind()?;
        // One write of a fixed width, so that a kill leaves the old note or the new.
        self.file
            .write_all(format!("v2 {:020} {:020} {writer:16}\n", bytes.start, bytes.end).as_bytes())
    }

    pub(crate) fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    /// The claim of a run that did not finish.
    pub(crate) fn claimed(&mut self) -> Option<Claim> {
        let mut note = String::new();
        self.file.rewind().ok()?;
        self.file.read_to_string(&mut note).ok()?;
        let mut words = note.split_whitespace().skip(1);
        let bytes = words.next()?.parse().ok()?..words.next()?.parse().ok()?;
        Some(Claim { bytes, writer: words.next().unwrap_or_default().into() })
    }

    pub(crate) fn drop_claim(&mut self) -> io::Result<()> {
        self.file.set_len(0)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if self.claimed().is_none() {
            let _ = fs::remove_file(sibling(&self.target, "lock"));
        }
        // Closing is not enough while a child that is being spawned shares the descriptor.
        let _ = self.file.unlock();
    }
}

fn sibling(target: &Path, purpose: &str) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(target.file_name().unwrap_or_default());
    name.push(format!(".trommel-{purpose}"));
    target.with_file_name(name)
}

#[cfg(unix)]
fn is_removed(file: &File) -> io::Result<bool> {
    Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?) == 0)
}

#[cfg(not(unix))]
fn is_removed(_file: &File) -> io::Result<bool> {
    Ok(false)
}
