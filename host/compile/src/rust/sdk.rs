//! The SDK's libraries, built once per compiler so that each attempt is a single call of rustc.

use std::env::consts::DLL_EXTENSION;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::toolchain::{TARGET, Toolchain};
use super::workspace::Workspace;

/// The files of `plugins/` and `wit/`, by path.
static SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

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
        Self { toolchain, folder, cache: cache.to_owned() }
    }

    pub(super) fn is_built(&self) -> bool {
        self.folder.exists()
    }

    /// Blocks for a minute or two.
    pub(super) fn build(&self) -> Result<()> {
        let workspace = workspace(&self.toolchain, &self.cache);
        let guest_output = workspace.target().join(TARGET);
        workspace.build_once(&self.folder, &["--package=trommel-sdk"], |messages, into| {
            let mut artifacts = messages.lines().filter_map(|line| serde_json::from_str(line).ok());
            artifacts.try_for_each(|artifact| keep(&artifact, &guest_output, into))
        })
    }

    /// The library of one of [`CRATES`], or of [`BINDGEN`].
    pub(super) fn library(&self, name: &str) -> PathBuf {
        library(&self.folder, name)
    }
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
