//! The operator's stored grants, and the grants that no tool may have.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use trommel_error::hinted;
use trommel_sandbox::Grants;

use crate::provider::{Origin, Provider};

const VERSION: u32 = 1;

/// Whom grants are given to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Holder {
    /// By name alone, so that they outlast an upgrade.
    Bundled(String),
    Installed {
        name: String,
        hash: String,
    },
}

impl Holder {
    pub(crate) fn of(provider: &Provider) -> Option<Self> {
        let name = provider.name.clone();
        match provider.origin {
            Origin::Bundled => Some(Self::Bundled(name)),
            Origin::Installed | Origin::Mcp => {
                Some(Self::Installed { name, hash: provider.summary.hash.clone() })
            }
            Origin::Temporary => None,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Stored {
    version: u32,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    bundled: BTreeMap<String, Grants>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    installed: BTreeMap<String, Pinned>,
}

#[derive(Serialize, Deserialize)]
struct Pinned {
    /// Of the component that the grants were given to.
    blake3: String,
    #[serde(flatten)]
    grants: Grants,
}

impl Stored {
    pub(crate) fn held_by(&self, holder: &Holder) -> Option<&Grants> {
        match holder {
            Holder::Bundled(name) => self.bundled.get(name),
            Holder::Installed { name, hash } => self
                .installed
                .get(name)
                .filter(|pinned| pinned.blake3 == *hash)
                .map(|it| &it.grants),
        }
    }

    /// A warning if another file had grants under this provider's name.
    pub(crate) fn lapsed(&self, provider: &Provider) -> Option<String> {
        let name = &provider.name;
        let pinned = self.installed.get(name).filter(|_| provider.origin.is_added())?;
        (pinned.blake3 != provider.summary.hash).then(|| {
            let command = command(name, &pinned.grants);
            let file = provider.file_name();
            format!("`{file}` has changed and so lost its grants\nhint: if you trust the new file, run `{command}`")
        })
    }

    fn set(&mut self, holder: Holder, grants: Grants) {
        match holder {
            Holder::Bundled(name) => drop(self.bundled.insert(name, grants)),
            Holder::Installed { name, hash } => {
                self.installed.insert(name, Pinned { blake3: hash, grants });
            }
        }
        self.bundled.retain(|_, grants| !grants.is_empty());
        self.installed.retain(|_, pinned| !pinned.grants.is_empty());
    }
}

pub(crate) struct GrantsFile(PathBuf);

impl GrantsFile {
    pub(crate) fn new(home: &Path) -> Self {
        Self(home.join("grants.toml"))
    }

    pub(crate) fn read(&self) -> Result<Stored> {
        self.parse().with_context(|| format!("cannot read `{}`", self.0.display()))
    }

    /// Changes what `holder` has, and gives the result.
    pub(crate) fn update(
        &self,
        holder: &Holder,
        change: impl FnOnce(&mut Grants) -> Result<()>,
    ) -> Result<Grants> {
        self.edit(|stored| {
            let mut grants = stored.held_by(holder).cloned().unwrap_or_default();
            change(&mut grants)?;
            stored.set(holder.clone(), grants.clone());
            Ok(grants)
        })
    }

    /// Drops the grants of the installed plugin `name`, whatever its hash.
    pub(crate) fn forget(&self, name: &str) -> Result<()> {
        self.edit(|stored| Ok(stored.installed.remove(name))).map(drop)
    }

    fn parse(&self) -> Result<Stored> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }

        let text = match fs::read_to_string(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Stored::default()),
            text => text?,
        };
        let Versioned { version } = toml::from_str(&text)?;
        if version > VERSION {
            let error = anyhow!("it has version {version}, and this trommel reads {VERSION}");
            return Err(hinted(error, "upgrade trommel"));
        }
        Ok(toml::from_str(&text)?)
    }

    fn edit<T>(&self, edit: impl FnOnce(&mut Stored) -> Result<T>) -> Result<T> {
        let cannot_write = || format!("cannot write `{}`", self.0.display());
        let _lock = self.lock().with_context(cannot_write)?;
        let mut stored = Stored { version: VERSION, ..self.read()? };
        let result = edit(&mut stored)?;
        trommel_files::replace(&self.0, toml::to_string(&stored)?.as_bytes())?;
        Ok(result)
    }

    /// The file itself is replaced by each write, so the lock is on another.
    fn lock(&self) -> std::io::Result<File> {
        self.0.parent().map_or(Ok(()), fs::create_dir_all)?;
        let lock = File::create(self.0.with_extension("lock"))?;
        lock.lock()?;
        Ok(lock)
    }
}

/// The command that gives `grants` to the tool or plugin `name`.
pub(crate) fn command(name: &str, grants: &Grants) -> String {
    format!("trommel tools grant {} {}", shlex::try_quote(name).unwrap_or_default(), grants.flags())
}

/// Refuses grants that would undo the sandbox. The `protected` folders hold the grants themselves,
/// and native code.
pub(crate) fn vet(grants: &Grants, protected: [&Path; 2]) -> Result<()> {
    for own in protected.map(trommel_sandbox::resolve) {
        let overlaps = |folder: &&PathBuf| folder.starts_with(&own) || own.starts_with(folder);
        if let Some(folder) = grants.write.iter().find(overlaps) {
            let (folder, own) = (folder.display(), own.display());
            let error =
                anyhow!("no tool may write to `{folder}`, as trommel's own files are in `{own}`");
            return Err(hinted(error, "grant a folder that holds only what the tool needs"));
        }
    }
    if let Some(secret) = grants.secrets.iter().find(|secret| grants.env.contains(&secret.variable))
    {
        bail!("`{}` is a secret, so `--allow-env` cannot show it to the tool", secret.variable);
    }
    Ok(())
}
