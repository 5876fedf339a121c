//! One run per output: a locked, hidden file beside it.
//!
//! The file also notes which bytes an incremental run adds. It outlives a run that did not finish,
//! and so lets the next one tell that run's leftovers from what someone else appended.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use trommel_error::Hint;

pub(crate) struct Lock {
    file: File,
    target: PathBuf,
}

impl Lock {
    pub(crate) fn acquire(output: &Path) -> Result<Self> {
        let target = resolve(output)?;
        let path = sibling(&target, "lock");
        loop {
            let file =
                File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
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

    /// Notes that these bytes of the output are, or are about to be, this run's.
    pub(crate) fn claim(&mut self, bytes: Range<u64>) -> io::Result<()> {
        self.file.rewind()?;
        // One write of a fixed width, so that a kill leaves the old note or the new.
        self.file.write_all(format!("v1 {:020} {:020}\n", bytes.start, bytes.end).as_bytes())
    }

    pub(crate) fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    /// The bytes claimed by a run that did not finish.
    pub(crate) fn claimed(&mut self) -> Option<Range<u64>> {
        let mut note = String::new();
        self.file.rewind().ok()?;
        self.file.read_to_string(&mut note).ok()?;
        let (start, end) = note.strip_prefix("v1 ")?.trim_end().split_once(' ')?;
        Some(start.parse().ok()?..end.parse().ok()?)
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

/// Follows links, so that every name of a file shares one lock, and a link stays a link.
fn resolve(output: &Path) -> Result<PathBuf> {
    match fs::canonicalize(output) {
        Ok(target) => {
            ensure!(target.is_file(), "it is not a regular file");
            ensure!(!fs::metadata(&target)?.permissions().readonly(), "it is read-only");
            Ok(target)
        }
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let target = std::path::absolute(output)?;
            if !target.parent().is_some_and(Path::is_dir) {
                return Err(anyhow!("its folder does not exist")).hint("create the folder first");
            }
            match fs::read_link(&target) {
                Ok(link) => resolve(&target.with_file_name("").join(link)),
                Err(_) => Ok(target),
            }
        }
        Err(error) => Err(error.into()),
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
