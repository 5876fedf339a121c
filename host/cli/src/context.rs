//! What every command starts from: the user's folders and configuration.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use etcetera::BaseStrategy;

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
}

fn folder(variable: &str, default: fn(&dyn BaseStrategy) -> PathBuf) -> Result<PathBuf> {
    if let Some(path) = std::env::var_os(variable).filter(|path| !path.is_empty()) {
        return Ok(std::path::absolute(path)?);
    }
    let platform = etcetera::choose_base_strategy()
        .with_context(|| format!("there is no home folder, and `{variable}` is not set"))?;
    Ok(default(&platform).join("trommel"))
}
