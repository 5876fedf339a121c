//! The folders that a guest was granted.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use tempfile::TempDir;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;
use wasmtime_wasi::{FsPerms, WasiCtxBuilder};

use super::Grants;

#[derive(Default)]
pub(crate) struct Files {
    pub(super) granted: Arc<[(PathBuf, FsPerms)]>,
    pub(super) working: PathBuf,
    /// Stands in for `/`, unless that is granted.
    pub(super) _empty: Option<TempDir>,
    /// The host's own handles to the preopened folders, made on first use.
    pub(super) preopens: Vec<(Handle, String)>,
}

impl Files {
    pub(super) fn preopen(grants: &Grants, wasi: &mut WasiCtxBuilder) -> Result<Self> {
        let writable = |folder: &Path| grants.write.iter().any(|write| folder.starts_with(write));
        // A granted path that has become a link may lead anywhere.
        let unmoved = |folder: &&Path| folder.canonicalize().is_ok_and(|real| real == *folder);
        let mut granted = Vec::new();
        for folder in grants.readable().filter(unmoved) {
            let perms = if writable(folder) { FsPerms::ReadWrite } else { FsPerms::ReadOnly };
            wasi.preopened_dir(folder, folder.to_string_lossy(), perms)
                .map_err(anyhow::Error::from)
                .with_context(|| {
                    format!("cannot open the granted folder `{}`", folder.display())
                })?;
            granted.push((folder.to_owned(), perms));
        }
        let mut empty = None;
        if !granted.iter().any(|(folder, _)| folder == Path::new("/")) {
            let folder = empty.insert(TempDir::new().context("cannot make a temporary folder")?);
            wasi.preopened_dir(folder.path(), "/", FsPerms::ReadOnly)?;
        }
        let working = std::env::current_dir().unwrap_or_default();
        wasi.initial_cwd(working.to_string_lossy());
        Ok(Self { granted: granted.into(), working, _empty: empty, preopens: Vec::new() })
    }
}

pub(super) type Handle = Resource<Descriptor>;
