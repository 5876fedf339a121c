//! Writing files, so that a reader never sees part of one.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result};

/// Puts `bytes` at `path` in one step, making its folder if need be.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let attempt = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(path)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write `{}`", path.display()))
}

/// Removes the file at `path`, if there is one.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.with_context(|| format!("cannot remove `{}`", path.display())),
    }
}

/// `path`, which starts from `root`, in one spelling: relative if it lies within `root`, so that
/// a project can be moved.
pub fn within(root: &Path, path: &Path) -> PathBuf {
    let root = absolute(root.join(".")).unwrap_or_default();
    let path = absolute(root.join(path)).unwrap_or_default();
    path.strip_prefix(root).unwrap_or(&path).to_owned()
}
