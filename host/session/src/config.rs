//! `config.toml`, in trommel's home folder.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use trommel_model::{Price, Providers, Spec};

const VERSION: i64 = 1;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub(crate) model: Option<Spec>,
    /// For judged fields and second readings.
    pub(crate) reading_model: Option<Spec>,
    /// By the name of the model.
    pub(crate) prices: HashMap<String, Price>,
    pub(crate) token_budget: Option<u64>,
    pub(crate) providers: Providers,
    #[serde(rename = "version")]
    _version: Option<i64>,
}

impl Config {
    pub(crate) fn load(home: &Path) -> Result<Self> {
        let path = home.join("config.toml");
        match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            text => text.map_err(Into::into).and_then(|text| Self::parse(&text)),
        }
        .with_context(|| format!("cannot read `{}`", path.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        // A newer file may have keys that would be reported as mistakes.
        let table: toml::Table = text.parse()?;
        let version = table.get("version").and_then(toml::Value::as_integer).unwrap_or(1);
        ensure!(
            version <= VERSION,
            "it has version {version}, and this trommel reads up to {VERSION}"
        );
        Ok(toml::from_str(text)?)
    }
}
