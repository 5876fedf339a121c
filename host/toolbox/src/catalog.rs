//! Finding the bundled and installed plugins, and remembering what each offers.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, thread};

use anyhow::{Context, Result};
use futures::future::BoxFuture;
use futures::{StreamExt, stream};
use tokio::sync::Mutex;
use trommel_compile::{Role, bundled_plugins};
use trommel_sandbox::Sandbox;

use crate::provider::{Component, Location, Origin, Provider};
use crate::source::{Found, ToolSource};

/// Part of every key, so that another version of trommel asks again.
const FORMAT: &str = concat!("1/", env!("CARGO_PKG_VERSION"));

pub(crate) struct Catalog {
    folder: PathBuf,
    summaries: PathBuf,
    sandbox: Sandbox,
    /// What the last scan found, by key.
    seen: Mutex<HashMap<String, Found>>,
}

#[derive(Clone)]
struct Candidate {
    /// Changes whenever the component may have.
    key: String,
    location: Location,
    origin: Origin,
}

impl ToolSource for Catalog {
    fn scan(&self) -> BoxFuture<'_, Result<Vec<Found>>> {
        Box::pin(self.find_all())
    }
}

impl Catalog {
    pub(crate) fn new(folder: PathBuf, cache: &Path, sandbox: &Sandbox) -> Self {
        let (summaries, sandbox) = (cache.join("tools"), sandbox.clone());
        Self { folder, summaries, sandbox, seen: Mutex::default() }
    }

    async fn find_all(&self) -> Result<Vec<Found>> {
        let installed = self.installed();
        let installed =
            installed.with_context(|| format!("cannot read `{}`", self.folder.display()))?;
        let mut seen = self.seen.lock().await;
        let candidates = bundled().chain(installed).map(|candidate| {
            let known = seen.get(&candidate.key).cloned();
            self.find(candidate, known)
        });
        let width = thread::available_parallelism().map_or(1, usize::from);
        let found: Vec<_> =
            stream::iter(candidates.collect::<Vec<_>>()).buffered(width).collect().await;
        *seen = found.iter().cloned().collect();
        Ok(found.into_iter().map(|(_, found)| found).collect())
    }

    fn installed(&self) -> io::Result<Vec<Candidate>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| is_plugin(path));
        paths.sort();
        let candidate = |path: PathBuf| {
            let stamps = [stamp(&path), stamp(&path.with_extension("wit"))];
            let key = key(format!("{path:?} {stamps:?}").as_bytes());
            Candidate { key, location: Location::File(path), origin: Origin::Installed }
        };
        Ok(paths.into_iter().map(candidate).collect())
    }

    async fn find(&self, candidate: Candidate, known: Option<Found>) -> (String, Found) {
        let (key, name) = (candidate.key.clone(), candidate.location.name());
        let found = match known {
            Some(found) => found,
            None => self.recall_or_inspect(candidate).await.map(Arc::new).map_err(|error| {
                format!("`{name}.wasm` cannot be used: {}", trommel_error::render(&error))
            }),
        };
        (key, found)
    }

    async fn recall_or_inspect(&self, candidate: Candidate) -> Result<Provider> {
        let Candidate { key, location, origin } = candidate;
        let file = self.summaries.join(key).with_extension("json");
        if let Some(summary) =
            trommel_files::read_checked(&file).and_then(|json| serde_json::from_slice(&json).ok())
        {
            return Ok(Provider::known(location, origin, summary));
        }
        let provider = Provider::inspect(location, origin, &self.sandbox).await?;
        // Without a usable cache, listing is only slower.
        let _ = trommel_files::write_checked(&file, &serde_json::to_vec(&provider.summary)?);
        Ok(provider)
    }
}

fn bundled() -> impl Iterator<Item = Candidate> {
    static BUNDLED: std::sync::LazyLock<Vec<Candidate>> = std::sync::LazyLock::new(|| {
        let candidates = bundled_plugins(Role::Tool).map(|plugin| Candidate {
            key: key(plugin.component),
            location: Location::Memory(Component::new(plugin.name, plugin.component)),
            origin: Origin::Bundled,
        });
        candidates.collect()
    });
    BUNDLED.iter().cloned()
}

/// Hidden files are those that editors, copies in progress and macOS leave around.
fn is_plugin(path: &Path) -> bool {
    let hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !hidden && path.extension().is_some_and(|extension| extension == "wasm")
}

fn key(identity: &[u8]) -> String {
    blake3::Hasher::new().update(FORMAT.as_bytes()).update(identity).finalize().to_string()
}

/// What changes when a file does, even if the copy kept its size and modification time.
#[cfg(unix)]
fn stamp(path: &Path) -> Option<impl std::fmt::Debug + use<>> {
    use std::os::unix::fs::MetadataExt;

    let file = fs::metadata(path).ok()?;
    Some((file.len(), file.ino(), file.ctime(), file.ctime_nsec()))
}

#[cfg(not(unix))]
fn stamp(path: &Path) -> Option<impl std::fmt::Debug + use<>> {
    let file = fs::metadata(path).ok()?;
    Some((file.len(), file.modified().ok()))
}
