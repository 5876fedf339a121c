//! Finding the bundled and installed plugins and servers, and remembering what each offers.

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

use crate::provider::{Location, Origin, Provider};
use crate::source::{Found, ToolSource};
use crate::{Component, Receipt, server};

/// Part of every key, so that another version of trommel asks again.
const FORMAT: &str = concat!("1/", env!("CARGO_PKG_VERSION"));

pub(crate) struct Catalog {
    folder: PathBuf,
    summaries: PathBuf,
    sandbox: Sandbox,
    has_servers: bool,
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
    pub(crate) fn new(folder: PathBuf, cache: &Path, sandbox: &Sandbox, has_servers: bool) -> Self {
        let (summaries, sandbox) = (cache.join("tools"), sandbox.clone());
        Self { folder, summaries, sandbox, has_servers, seen: Mutex::default() }
    }

    async fn find_all(&self) -> Result<Vec<Found>> {
        let files =
            self.files().with_context(|| format!("cannot read `{}`", self.folder.display()))?;
        let installed = files.iter().filter_map(|path| plugin_at(path));
        let mut seen = self.seen.lock().await;
        let candidates = bundled().chain(installed).map(|candidate| {
            let known = seen.get(&candidate.key).cloned();
            self.find(candidate, known)
        });
        let width = thread::available_parallelism().map_or(1, usize::from);
        let found: Vec<_> =
            stream::iter(candidates.collect::<Vec<_>>()).buffered(width).collect().await;
        *seen = found.iter().cloned().collect();
        let servers = files.iter().filter(|_| self.has_servers).filter_map(|path| server_at(path));
        Ok(found.into_iter().map(|(_, found)| found).chain(servers).collect())
    }

    fn files(&self) -> io::Result<Vec<PathBuf>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        // Hidden files are those that editors, copies in progress and macOS leave around.
        paths.retain(|path| {
            path.file_name().is_some_and(|it| !it.as_encoded_bytes().starts_with(b"."))
        });
        paths.sort();
        Ok(paths)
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

fn plugin_at(path: &Path) -> Option<Candidate> {
    (path.extension()? == "wasm").then(|| {
        let stamps = [stamp(path), stamp(&path.with_extension("wit")), stamp(&Receipt::path(path))];
        let key = key(format!("{path:?} {stamps:?}").as_bytes());
        Candidate { key, location: Location::File(path.into()), origin: Origin::Installed }
    })
}

fn server_at(path: &Path) -> Option<Found> {
    let name = path.file_name()?.to_str()?.strip_suffix(server::SUFFIX)?;
    Some(server::read(path, name).map(Arc::new).map_err(|error| trommel_error::render(&error)))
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
