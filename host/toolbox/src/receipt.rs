//! Where an installed plugin came from: `NAME.source.json`, beside it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use trommel_error::hinted;

use crate::Component;
use crate::component::{cannot_read, read_if_present};

const VERSION: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    /// A URL, or the path that was added.
    pub source: String,
    /// For a URL, the digest of what it gave: a registry's manifest, or else the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// For a URL, the digest of the installed file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file_digest: Option<String>,
}

impl Receipt {
    pub fn of_path(path: &Path) -> Result<Self> {
        Ok(Self {
            source: path.canonicalize()?.display().to_string(),
            digest: None,
            file_digest: None,
        })
    }

    pub fn of_url(url: &str, digest: String, wasm: &[u8]) -> Self {
        Self { source: url.into(), digest: Some(digest), file_digest: Some(sha256(wasm)) }
    }

    pub(crate) fn path(plugin: &Path) -> PathBuf {
        plugin.with_extension("source.json")
    }

    pub(crate) fn beside(plugin: &Path) -> Result<Option<Self>> {
        read_versioned(&Self::path(plugin))
    }

    pub(crate) fn check(&self, component: &Component) -> Result<()> {
        if self.file_digest.as_ref().is_none_or(|pinned| *pinned == sha256(&component.wasm)) {
            return Ok(());
        }
        let error = anyhow!("it no longer has the digest that it had at `{}`", self.source);
        Err(hinted(error, format!("`trommel tools update {}` gets it again", component.name)))
    }
}

/// The digest of `bytes`, as registries write it.
pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold("sha256:".into(), |text, byte| format!("{text}{byte:02x}"))
}

/// The JSON object at `path`, if there is such a file.
pub(crate) fn read_versioned<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let parse = |text: String| {
        let json: serde_json::Value = serde_json::from_str(&text)?;
        ensure!(json["version"].as_u64() <= Some(VERSION), "a newer trommel wrote it");
        Ok(serde_json::from_value(json)?)
    };
    read_if_present(path)?.map(parse).transpose().with_context(|| cannot_read(path))
}

pub(crate) fn write_versioned(path: &Path, object: &impl Serialize) -> Result<()> {
    let mut json = serde_json::to_value(object)?;
    json["version"] = VERSION.into();
    trommel_files::replace(path, format!("{json:#}\n").as_bytes())
}
