//! Compiled code on disk. It is native code, so it is only ever read from a private folder.

use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use wasmtime::Engine;
use wasmtime::component::Component;

/// Entries older than this go when another is added, since every trial build leaves one.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// The place of one component in the cache.
pub(crate) struct Entry {
    folder: PathBuf,
    file: PathBuf,
}

impl Entry {
    /// Fails if `folder` cannot be made, or if others could write to it.
    pub(crate) fn new(folder: &Path, engine: &Engine, wasm: &[u8]) -> io::Result<Self> {
        ensure_private(folder)?;
        let mut settings = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut settings);
        let name = format!("{}-{:016x}.cwasm", blake3::hash(wasm), settings.finish());
        Ok(Self { folder: folder.into(), file: folder.join(name) })
    }

    /// `None` if the entry is missing or damaged.
    #[expect(unsafe_code)]
    pub(crate) fn load(&self, engine: &Engine) -> Option<Component> {
        // Damaged code would crash the process.
        trommel_files::verify(&File::open(&self.file).ok()?).ok()?;
        // SAFETY: only this user can write to the folder, and `store` puts nothing there but
        // wasmtime's own output. Entries are replaced by rename, so a mapped one never changes.
        unsafe { Component::deserialize_file(engine, &self.file) }.ok()
    }

    pub(crate) fn store(&self, code: &[u8]) -> anyhow::Result<()> {
        self.prune()?;
        trommel_files::write_checked(&self.file, code)
    }

    fn prune(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.folder)?.flatten() {
            let modified = entry.metadata().and_then(|metadata| metadata.modified());
            if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
                // Another process may have pruned it first.
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(())
    }
}

#[cfg(unix)]
fn ensure_private(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};

    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let metadata = fs::metadata(folder)?;
    let private =
        metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0;
    if private { Ok(()) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}

#[cfg(not(unix))]
fn ensure_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).create(folder)
}
