//! Opening the journal of a working folder.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use trommel_error::Hint;

use crate::database::Database;
use crate::locks::Locks;

const FOLDER: &str = ".trommel";
const FILE: &str = "journal.db";

/// The journal of one working folder. Cheap to clone; dropping the last clone waits for queued
/// writes.
#[derive(Clone)]
pub struct Journal {
    pub(crate) database: Arc<Database>,
    pub(crate) locks: Locks,
}

impl Journal {
    /// Opens the journal in `working_folder/.trommel`, creating or upgrading it as needed.
    pub fn open(working_folder: &Path) -> Result<Self> {
        let folder = working_folder.join(FOLDER);
        let locks = Locks(folder.join("locks"));
        prepare(&folder, &locks)
            .with_context(|| format!("cannot create the journal in `{}`", folder.display()))
            .hint("use `-C DIR` to work in a folder that you can write to")?;
        let database = Arc::new(Database::open(folder.join(FILE), &locks)?);
        Ok(Self { database, locks })
    }

    /// Like [`Self::open`], for commands that only read: it leaves a folder without a journal alone.
    pub fn open_existing(working_folder: &Path) -> Result<Option<Self>> {
        let exists = working_folder.join(FOLDER).join(FILE).exists();
        exists.then(|| Self::open(working_folder)).transpose()
    }
}

fn prepare(folder: &Path, locks: &Locks) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    // Prompts and quarantined inputs are the user's data.
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(&locks.0)?;
    match File::create_new(folder.join(".gitignore")) {
        Ok(mut file) => file.write_all(b"*\n"),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        Err(error) => Err(error),
    }
}
