//! What a tool may reach.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use trommel_net::Grant;
use trommel_sandbox::{Grants, SecretGrant};

#[derive(clap::Args, Clone, Debug, Default)]
pub(crate) struct GrantFlags {
    /// Allow requests to a host, on ports 80 and 443 unless one is named
    #[arg(long, value_name = "HOST[:PORT]", help_heading = "Grants")]
    allow_http: Vec<Grant>,
    /// Allow reading a folder and all below it
    #[arg(long, value_name = "DIR", help_heading = "Grants")]
    allow_read: Vec<PathBuf>,
    /// Allow reading and writing a folder and all below it
    #[arg(long, value_name = "DIR", help_heading = "Grants")]
    allow_write: Vec<PathBuf>,
    /// Allow reading an environment variable
    #[arg(long, value_name = "VAR", value_parser = variable, help_heading = "Grants")]
    allow_env: Vec<String>,
    /// Send a variable to a host in a header, unseen by the tool. A scheme may follow the header,
    /// as in `TOKEN:api.example.com:Authorization=Bearer`
    #[arg(long, value_name = "VAR:HOST[:PORT]:HEADER", help_heading = "Grants")]
    secret: Vec<SecretGrant>,
    /// Allow a `wasi:keyvalue` store of its own
    #[arg(long, help_heading = "Grants")]
    allow_store: bool,
    /// Give a value to a `wasi:config` key
    #[arg(long, value_name = "KEY=VALUE", value_parser = setting, help_heading = "Grants")]
    set: Vec<(String, Option<String>)>,
}

impl GrantFlags {
    /// Fails if a folder does not exist.
    pub(crate) fn grants(&self) -> Result<Grants> {
        if let Some((key, _)) = self.set.iter().find(|(_, value)| value.is_none()) {
            return Err(trommel_error::usage(anyhow::anyhow!("`--set {key}` lacks its `=VALUE`")));
        }
        let grants = self.as_given()?;
        for folder in grants.readable() {
            if !folder.is_dir() {
                let what =
                    if folder.exists() { "is a file; grant its folder" } else { "does not exist" };
                return Err(trommel_error::usage(anyhow::anyhow!("`{}` {what}", folder.display())));
            }
        }
        Ok(grants)
    }

    /// For revoking, which must work for a folder that is gone and for a key alone.
    pub(crate) fn as_given(&self) -> Result<Grants> {
        Ok(Grants {
            http: self.allow_http.iter().cloned().collect(),
            read: canonical(&self.allow_read)?,
            write: canonical(&self.allow_write)?,
            env: self.allow_env.iter().cloned().collect(),
            secrets: self.secret.iter().cloned().collect(),
            store: self.allow_store,
            config: self
                .set
                .iter()
                .map(|(key, value)| (key.clone(), value.clone().unwrap_or_default()))
                .collect(),
        })
    }
}

pub(crate) fn canonical<'a>(
    folders: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<BTreeSet<PathBuf>> {
    let canonical = |folder: &PathBuf| {
        let absolute = std::path::absolute(folder).context("the working folder is gone")?;
        Ok(trommel_sandbox::resolve(&absolute))
    };
    folders.into_iter().map(canonical).collect()
}

fn variable(name: &str) -> Result<String> {
    ensure!(trommel_sandbox::is_variable(name), "expected the name of a variable, without a value");
    Ok(name.into())
}

fn setting(text: &str) -> Result<(String, Option<String>)> {
    let (key, value) = text.split_once('=').map_or((text, None), |(key, value)| (key, Some(value)));
    ensure!(trommel_sandbox::is_key(key), "expected a key, `=` and a value");
    Ok((key.into(), value.map(str::to_owned)))
}
