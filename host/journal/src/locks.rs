//! File locks. The system releases them when their process dies, however it dies.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use anyhow::Result;

/// A folder of named locks. A lock is held until its [`File`] is dropped.
#[derive(Clone)]
pub(crate) struct Locks(pub PathBuf);

impl Locks {
    pub(crate) fn wait_for(&self, name: &str) -> Result<File> {
        let file = self.open(name)?;
        file.lock()?;
        Ok(file)
    }

    /// `None` when someone else holds it.
    pub(crate) fn try_take(&self, name: &str) -> Result<Option<File>> {
        let file = self.open(name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// Tidies away a lock that nobody will take again.
    pub(crate) fn remove(&self, name: &str) {
        // An empty file left behind does no harm.
        let _ = fs::remove_file(self.0.join(name));
    }

    fn open(&self, name: &str) -> Result<File> {
        trommel_files::open_unlinked(&self.0.join(name), File::options().append(true).create(true))
    }
}
