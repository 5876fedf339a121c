//! Opening the journal of a working folder.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use trommel_error::{ErrorKind, Hint, of_kind};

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
    /// Holds the files of jobs.
    pub(crate) jobs: PathBuf,
}

impl Journal {
    /// Opens the journal in `working_folder/.trommel`, creating or upgrading it as needed.
    pub fn open(working_folder: &Path) -> Result<Self> {
        let folder = working_folder.join(FOLDER);
        let (locks, jobs) = (Locks(folder.join("locks")), folder.join("jobs"));
        for path in [&locks.0, &jobs, &folder.join(FILE)] {
            trommel_files::refuse_links(working_folder, path)?;
        }
        prepare(&folder, [&locks.0, &jobs])
            .with_context(|| format!("cannot create the journal in `{}`", folder.display()))
            .hint("use `-C DIR` to work in a folder that you can write to")
            .map_err(of_kind(ErrorKind::Journal))?;
        let database = Arc::new(Database::open(folder.join(FILE), &locks)?);
        Ok(Self { database, locks, jobs })
    }

    /// Like [`Self::open`], for commands that only read: it leaves a folder without a journal alone.
    pub fn open_existing(working_folder: &Path) -> Result<Option<Self>> {
        let exists = working_folder.join(FOLDER).join(FILE).exists();
        exists.then(|| Self::open(working_folder)).transpose()
    }
}

fn prepare(folder: &Path, inner: [&Path; 2]) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    // Prompts and quarantined inputs are the user's data.
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    inner.iter().try_for_each(|inner| builder.recursive(true).create(inner))?;
    match File::create_new(folder.join(".gitignore")) {
        Ok(mut file) => file.write_all(b"*\n"),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        Err(error) => Err(error),
    }
}
