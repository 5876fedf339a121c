//! What every command starts from: the user's folders and configuration.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use etcetera::BaseStrategy;
use trommel_data::Access;
use trommel_extract::{Host, Observer};
use trommel_journal::Run;
use trommel_model::Model;
use trommel_net::Client;

#[derive(Clone)]
pub(crate) struct Context {
    /// Holds `config.toml`, the grants and `tools/`.
    pub(crate) home: PathBuf,
    /// Holds what can be made again: toolchains, the built SDK, compiled code.
    pub(crate) cache: PathBuf,
}

impl Context {
    pub(crate) fn from_environment() -> Result<Self> {
        Ok(Self {
            home: folder("TROMMEL_HOME", |platform| platform.config_dir())?,
            cache: folder("TROMMEL_CACHE", |platform| platform.cache_dir())?,
        })
    }

    /// What extraction works with.
    pub(crate) fn host(
        &self,
        run: &Run,
        model: Option<Model>,
        observer: Arc<dyn Observer>,
    ) -> Result<Host> {
        Ok(Host {
            sandbox: self.sandbox()?,
            compiler: self.compiler(),
            run: run.clone(),
            model,
            observer,
        })
    }

    /// What the operator's own sources may open: anything.
    pub(crate) fn access(&self) -> Access {
        Access::everything(Client::open(), self.cache.join("fetched"))
    }
}

fn folder(variable: &str, default: fn(&dyn BaseStrategy) -> PathBuf) -> Result<PathBuf> {
    if let Some(path) = std::env::var_os(variable).filter(|path| !path.is_empty()) {
        return Ok(std::path::absolute(path)?);
    }
    let platform = etcetera::choose_base_strategy()
        .with_context(|| format!("there is no home folder, and `{variable}` is not set"))?;
    Ok(default(&platform).join("trommel"))
}
