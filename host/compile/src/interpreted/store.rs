//! Built components by source, as building one again is slow and gives other bytes.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Files, Recipe, compose};
use crate::Source;

/// Every attempt of a model leaves one, of up to 20 MB.
const KEPT: usize = 32;

/// The place of one component in the cache.
pub(super) struct Stored {
    folder: PathBuf,
    file: PathBuf,
}

impl Stored {
    pub(super) fn new(cache: &Path, recipe: &Recipe, source: &Source<'_>, files: &Files) -> Self {
        let versions: Vec<_> = recipe.programs().map(|program| program.version()).collect();
        let settings = (env!("CARGO_PKG_VERSION"), versions, source.role, source.bare_name());
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{settings:?}{files:?}").as_bytes());
        for bridge in compose::BRIDGES {
            hasher.update(bridge);
        }
        let folder = cache.join("components");
        Self { file: folder.join(format!("{}.wasm", hasher.finalize())), folder }
    }

    pub(super) fn load(&self) -> Option<Vec<u8>> {
        // Marks it as in use, unless the cache is read-only.
        let _ = File::open(&self.file).and_then(|file| file.set_modified(SystemTime::now()));
        trommel_files::read_checked(&self.file)
    }

    pub(super) fn save(&self, component: &[u8]) -> anyhow::Result<()> {
        trommel_files::write_checked(&self.file, component)?;

        let mut entries: Vec<_> = fs::read_dir(&self.folder)?.flatten().collect();
        entries
            .sort_by_cached_key(|entry| Reverse(entry.metadata().and_then(|m| m.modified()).ok()));
        entries.iter().skip(KEPT).try_for_each(|stale| trommel_files::remove(&stale.path()))
    }
}
