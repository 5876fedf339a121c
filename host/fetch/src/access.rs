use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use trommel_error::hinted;
use trommel_net::Client;

use crate::address::{route, variant_url};
use crate::source_ref::{Location, SourceRef, url_id};

/// What a reader may open, whether it is named directly or by a list, glob, sitemap or link.
#[derive(Clone)]
pub struct Access {
    pub(crate) client: Client,
    /// Where relative paths start.
    pub root: PathBuf,
    /// Pages are rendered, so a route in a URL's fragment makes it another source.
    pub has_routes: bool,
    scope: Scope,
}

#[derive(Clone)]
enum Scope {
    Everything { cache: PathBuf },
    Folders(Vec<PathBuf>),
}

impl Access {
    /// The operator's own: any file, stdin, and a fetch cache in the folder `cache`.
    pub fn everything(root: PathBuf, client: Client, cache: PathBuf) -> Self {
        Self { client, root, has_routes: false, scope: Scope::Everything { cache } }
    }

    /// Only what `client` lets through and the regular files under `folders`. There is no fetch
    /// cache, which holds what the operator fetched.
    pub fn granted(
        root: PathBuf,
        client: Client,
        folders: impl IntoIterator<Item = PathBuf>,
    ) -> Self {
        let folders = folders.into_iter().filter_map(|folder| folder.canonicalize().ok());
        Self { client, root, has_routes: false, scope: Scope::Folders(folders.collect()) }
    }

    /// The same however `source` is spelt, and after the root has moved.
    pub fn id(&self, source: &SourceRef) -> String {
        match &source.location {
            Location::Stdin => "-".into(),
            Location::Url(url) => match route(url).filter(|_| self.has_routes) {
                Some(route) => url_id(&variant_url(url, "route", route)),
                None => url_id(url),
            },
            Location::Post(url, body) => url_id(&variant_url(url, "post", body)),
            Location::Path(path) => {
                let path = trommel_files::within(&self.root, path).into_os_string();
                path.into_string()
                    .unwrap_or_else(|it| it.as_encoded_bytes().escape_ascii().to_string())
            }
        }
    }

    /// Whether `source` is one of `paths`, or lies in one.
    pub fn is_among(&self, source: &SourceRef, paths: &[PathBuf]) -> bool {
        let Location::Path(path) = &source.location else { return false };
        let real = || self.root.join(path).canonicalize();
        !paths.is_empty()
            && real().is_ok_and(|real| paths.iter().any(|path| real.starts_with(path)))
    }

    pub(crate) fn cache(&self) -> Option<&Path> {
        match &self.scope {
            Scope::Everything { cache } => Some(cache),
            Scope::Folders(_) => None,
        }
    }

    pub(crate) fn is_everything(&self) -> bool {
        matches!(self.scope, Scope::Everything { .. })
    }

    /// Refuses a path that leads outside the granted folders, without telling whether it exists.
    pub(crate) fn check(&self, path: &Path) -> Result<()> {
        let Scope::Folders(folders) = &self.scope else { return Ok(()) };
        let absolute = std::path::absolute(self.root.join(path))?;
        let real = absolute.ancestors().find_map(|ancestor| ancestor.canonicalize().ok());
        if real.is_some_and(|real| folders.iter().any(|folder| real.starts_with(folder))) {
            return Ok(());
        }
        let error = anyhow!("reading `{}` was not granted", path.display());
        Err(hinted(error, "grant its folder with `--allow-read DIR`"))
    }

    pub(crate) fn open(&self, path: &Path) -> Result<File> {
        self.check(path)?;
        let path = self.root.join(path);
        if !self.is_everything() {
            // Opening a pipe or a device can block for ever.
            ensure!(path.metadata()?.is_file(), "it is not a regular file");
        }
        File::open(path).context("cannot open the file")
    }
}
