//! Finds the reader plugins of a run, and runs them in the sandbox.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use tokio::runtime::Handle;
use tokio::sync::OnceCell;
use trommel_compile::{Bundled, Language, Project, Role, Source, bundled_plugins};
use trommel_error::{Hint, render};
use trommel_read::{Contents, Convert, Format, Plugin, Plugins};
use trommel_sandbox::{FailureKind, Limits, Reader, Sandbox};

use crate::session::Session;

struct Sandboxed {
    sandbox: Sandbox,
    limits: Limits,
    runtime: Handle,
    /// A bundled one is loaded from `component` once a document needs it.
    reader: OnceCell<Reader>,
    component: &'static [u8],
}

impl Session {
    /// The one that is `named`, then those in `readers/` by name, then the bundled ones.
    pub async fn readers(&self, named: Option<&Path>, limits: Limits) -> Result<Plugins> {
        let sandbox = self.sandbox()?;
        let plugin = |name, format, reader, component| {
            let (sandbox, runtime) = (sandbox.clone(), Handle::current());
            let code = Sandboxed {
                sandbox,
                limits,
                runtime,
                reader: OnceCell::new_with(reader),
                component,
            };
            Plugin { name, format, is_named: false, code: Box::new(code) }
        };
        let of_bundled = |bundled: &Bundled| {
            let format = Format::parse(bundled.format.context("it is no reader")?)?;
            anyhow::Ok(plugin(bundled.name.into(), format, None, bundled.component))
        };
        let of_file = async |path: &Path| {
            let loaded = async {
                let reader = sandbox.load_reader(&self.component(path).await?).await?;
                let format = Format::parse(&reader.describe().await?)?;
                anyhow::Ok(plugin(path.display().to_string(), format, Some(reader), &[]))
            };
            loaded.await.with_context(|| format!("cannot load the reader `{}`", path.display()))
        };

        let mut plugins = Vec::new();
        if let Some(name) = named {
            let found = match bundled_plugins(Role::Reader).find(|it| name == Path::new(it.name)) {
                Some(bundled) => of_bundled(bundled)?,
                None => of_file(&self.root.join(name)).await?,
            };
            plugins.push(Plugin { is_named: true, ..found });
        }
        for path in dropped_in(&self.home.join("readers")) {
            match of_file(&path).await {
                Ok(plugin) => plugins.push(plugin),
                Err(error) => self.observer.warn(&render(&error)),
            }
        }
        for bundled in bundled_plugins(Role::Reader) {
            plugins.push(of_bundled(bundled)?);
        }
        Ok(Plugins(plugins.into_iter().map(Arc::new).collect()))
    }

    /// The component that a `.wasm`, a source file or a reader's folder is.
    async fn component(&self, path: &Path) -> Result<Vec<u8>> {
        if let Some(project) = Project::find(path) {
            return project.built();
        }
        let in_folder = path.join(Language::Rust.file_name(Role::Reader));
        let path = if path.is_dir() { &in_folder } else { path };
        let bytes = fs::read(path).hint("`trommel new reader NAME` starts a reader")?;
        let Some(language) = Language::of_path(path) else { return Ok(bytes) };
        let (text, name) = (String::from_utf8(bytes)?, path.to_string_lossy());
        let built =
            self.compiler().build(&Source::new(&text, &name, language, Role::Reader)).await?;
        built.map_err(|diagnostics| anyhow!("it does not compile\n\n{diagnostics}"))
    }
}

fn dropped_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_plugin = |path: &PathBuf| {
        let is_hidden = path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
        !is_hidden
            && (path.is_dir() || path.extension().is_some_and(|it| it == "wasm" || it == "rs"))
    };
    let mut paths: Vec<_> = paths.filter(is_plugin).collect();
    paths.sort();
    paths
}

impl Convert for Sandboxed {
    fn convert(&self, document: &[u8], context: &str) -> Result<Result<Contents, String>> {
        self.runtime.block_on(async {
            let load = || self.sandbox.load_reader(self.component);
            let reader =
                self.reader.get_or_try_init(load).await.context("cannot load its reader")?;
            Ok(match reader.read(document, context, &self.limits).await {
                Ok(trommel_sandbox::Contents { parts, missing, warnings }) => {
                    let parts = parts.into_iter().map(|part| (part.name, part.text)).collect();
                    Ok(Contents { parts, missing, warnings })
                }
                Err(failure) if failure.kind == FailureKind::Error => Err(failure.message),
                Err(failure) => Err(format!("its reader {}", failure.message)),
            })
        })
    }
}
