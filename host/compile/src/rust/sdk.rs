//! The SDK's libraries, built once per compiler so that each attempt is a single call of rustc.

use std::collections::BTreeSet;
use std::env::consts::DLL_EXTENSION;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::toolchain::{TARGET, Toolchain};
use super::workspace::{Workspace, lock};

/// The files of `plugins/` and `wit/`, by path.
pub(super) static SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// The crates that every plugin can name.
pub(super) const CRATES: [&str; 9] = [
    "dom_query",
    "jiff",
    "regex",
    "roxmltree",
    "schemars",
    "serde",
    "serde_json",
    "trommel_sdk",
    "url",
];
/// The crate that only the export of an author's own world names.
pub(super) const BINDGEN: &str = "wit_bindgen";

/// The file that holds a hash of all the others.
const CHECKSUM: &str = "checksum";

/// Where the libraries are, or will be once they are built.
#[derive(Clone)]
pub(super) struct Sdk {
    pub(super) toolchain: Toolchain,
    pub(super) folder: PathBuf,
    cache: PathBuf,
}

/// The part of cargo's `compiler-artifact` message that matters here.
#[derive(Deserialize)]
struct Artifact {
    filenames: Vec<PathBuf>,
    features: Vec<String>,
    target: ArtifactTarget,
}

#[derive(Deserialize)]
struct ArtifactTarget {
    name: String,
}

impl Sdk {
    pub(super) fn locate(toolchain: Toolchain, cache: &Path) -> Self {
        let folder = workspace(&toolchain, cache).product("sdk");
        // Keeps it from being pruned.
        let _ = fs::File::open(&folder).and_then(|it| it.set_modified(SystemTime::now()));
        Self { toolchain, folder, cache: cache.to_owned() }
    }

    pub(super) fn is_built(&self) -> bool {
        self.folder.exists()
    }

    /// Removes libraries that are no longer as they were built.
    pub(super) fn remove_if_damaged(&self) -> Result<()> {
        let is_damaged = || {
            let stored = fs::read(self.folder.join(CHECKSUM));
            stored.is_ok_and(|stored| !checksum(&self.folder).is_ok_and(|it| it == *stored))
        };
        if is_damaged() {
            let _lock = lock(&workspace(&self.toolchain, &self.cache).folder)?;
            // Another process may have built them again meanwhile.
            if is_damaged() {
                fs::remove_dir_all(&self.folder)?;
            }
        }
        Ok(())
    }

    /// Blocks for a minute or two.
    pub(super) fn build(&self) -> Result<()> {
        let workspace = workspace(&self.toolchain, &self.cache);
        let guest_output = workspace.target().join(TARGET);
        workspace.build_once(&self.folder, &["--package=trommel-sdk"], |messages, into| {
            let mut artifacts = messages.lines().filter_map(|line| serde_json::from_str(line).ok());
            artifacts.try_for_each(|artifact| keep(&artifact, &guest_output, into))?;
            Ok(fs::write(into.join(CHECKSUM), checksum(into)?.as_bytes())?)
        })
    }

    /// The library of one of [`CRATES`], or of [`BINDGEN`].
    pub(super) fn library(&self, name: &str) -> PathBuf {
        library(&self.folder, name)
    }
}

fn checksum(folder: &Path) -> Result<blake3::Hash> {
    let files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut hasher = blake3::Hasher::new();
    for file in files.collect::<Result<BTreeSet<_>>>()?.iter().filter(|it| !it.ends_with(CHECKSUM))
    {
        hasher.update_reader(fs::File::open(file)?)?;
    }
    Ok(hasher.finalize())
}

fn library(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("lib{name}.rlib"))
}

fn workspace<'a>(toolchain: &'a Toolchain, cache: &Path) -> Workspace<'a> {
    Workspace { folder: cache.join("rust"), files: SOURCES, toolchain }
}

/// Copies guest libraries and procedural macros `into` the SDK's folder.
fn keep(artifact: &Artifact, guest_output: &Path, into: &Path) -> Result<()> {
    for file in &artifact.filenames {
        let extension = file.extension().unwrap_or_default();
        if extension == DLL_EXTENSION || (extension == "rlib" && file.starts_with(guest_output)) {
            let name = &artifact.target.name;
            // wasip2 brings a second wit-bindgen, without the macros.
            let has_macros = artifact.features.iter().any(|feature| feature == "macros");
            let kept = if (name == BINDGEN && has_macros) || CRATES.contains(&name.as_str()) {
                library(into, name)
            } else {
                into.join(file.file_name().context("cargo names a file")?)
            };
            fs::copy(file, kept).with_context(|| format!("cannot copy `{}`", file.display()))?;
        }
    }
    Ok(())
}
