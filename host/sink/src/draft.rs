//! A file beside the output, removed unless it is published.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::lock::Lock;

/// Its name is fixed, so what a killed run left is cleared by the next.
pub(crate) struct Draft(PathBuf);

impl Draft {
    /// A draft may be made from an `earlier` one, and so takes the other of two names.
    pub(crate) fn create(lock: &Lock, earlier: Option<&Self>) -> Result<(Self, File)> {
        let names = ["draft", "wider"].map(|purpose| lock.scratch(purpose));
        let mut free = names.into_iter().filter(|name| earlier.is_none_or(|it| it.0 != *name));
        free.clone().try_for_each(|name| trommel_files::remove(&name))?;
        let draft = Self(free.next().expect("one name is free"));
        let file = File::options().read(true).append(true).create_new(true).open(&draft.0)?;
        if let Ok(old) = fs::metadata(lock.target()) {
            file.set_permissions(old.permissions())?;
        }
        Ok((draft, file))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn publish(self, lock: &Lock) -> io::Result<()> {
        File::options().write(true).open(&self.0)?.sync_all()?;
        fs::rename(&self.0, lock.target())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
