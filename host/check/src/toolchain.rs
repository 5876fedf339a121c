//! What the module of each language provides, and what those modules share.

use std::fs;

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use tempfile::TempDir;
use trommel_compile::{Confined, Ending};
use trommel_error::clip;

use crate::Evaluation;
use crate::find::Code;
use crate::jail::Jail;
use crate::packages::{Packages, Store};

pub(crate) trait Toolchain: Sync {
    /// Gets the packages that `code` imports.
    fn install(&self, code: &Code, store: &Store) -> impl Future<Output = Result<Packages>> + Send;

    /// The verdict of each of its type checkers.
    fn check(
        &self,
        code: &Code,
        packages: &Packages,
    ) -> impl Future<Output = Result<Vec<Evaluation>>> + Send;

    fn run(
        &self,
        code: &Code,
        packages: &Packages,
        jail: &Jail,
    ) -> impl Future<Output = Result<Evaluation>> + Send;
}

/// A temporary folder with these files.
pub(crate) fn scratch(files: &[(&str, &str)]) -> Result<TempDir> {
    let folder = TempDir::with_prefix("trommel-").context("cannot make a temporary folder")?;
    for (name, text) in files {
        fs::write(folder.path().join(name), text)?;
    }
    Ok(folder)
}

/// The JSON that the checker `name` prints.
pub(crate) async fn ask<T: DeserializeOwned>(name: &str, checker: Confined) -> Result<T> {
    let finished = checker.run().await?;
    match finished.ending {
        Ending::TimedOut => bail!("{name} ran out of time"),
        Ending::Killed => bail!("{name} ran out of memory or stack"),
        Ending::Exited(_) => serde_json::from_str(&finished.stdout)
            .with_context(|| format!("{name} failed: {}", clip(finished.stderr.trim(), 2000))),
    }
}
