//! Adding and removing plugins.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use trommel_error::hinted;

use crate::provider::{Code, Location, Origin, Provider};
use crate::receipt::write_versioned;
use crate::{Component, Grants, Listing, Receipt, Tool, Toolbox};

/// What toolchains call their output, which so says nothing of what a file is.
const GENERIC_NAMES: [&str; 12] = [
    "a",
    "app",
    "component",
    "dist",
    "guest",
    "index",
    "lib",
    "main",
    "module",
    "out",
    "plugin",
    "tool",
];

/// What came of adding a plugin or a server.
pub struct Added {
    pub tools: Vec<Tool>,
    pub is_replacement: bool,
    /// Whether it differs from what had its name.
    pub is_changed: bool,
    /// What the code that it replaced had been granted.
    pub lapsed: Grants,
}

impl Toolbox {
    /// Puts `component` in the tools folder. It may replace a version of itself, but no other
    /// plugin. One that offers no tool is refused.
    pub async fn install(&self, component: &Component, receipt: Option<&Receipt>) -> Result<Added> {
        let (name, path) = (&component.name, self.path_of(&component.name)?);
        let provider = self.inspect(component).await?;
        let before = self.before_adding().await?;
        let is_replacement = path.exists();
        let is_changed = !fs::read(&path).is_ok_and(|old| old == component.wasm);
        let is_another =
            is_replacement && is_changed && !self.is_new_version(&provider, receipt, &before)?;
        if is_another || self.server_path(name).exists() {
            return Err(self.taken(name));
        }
        let wit = path.with_extension("wit");
        match &component.wit {
            Some(text) => trommel_files::replace(&wit, text.as_bytes())?,
            None => trommel_files::remove(&wit)?,
        }
        match receipt {
            Some(receipt) => write_versioned(&Receipt::path(&path), receipt)?,
            None => trommel_files::remove(&Receipt::path(&path))?,
        }
        trommel_files::replace(&path, &component.wasm)?;
        let lapsed = if is_changed { before.grants_of(name) } else { Grants::default() };
        Ok(Added {
            tools: self.tools_of(name, Origin::Installed).await?,
            is_replacement,
            is_changed,
            lapsed,
        })
    }

    /// Any two of these say so: a name that was chosen, the same source, and a tool in common.
    fn is_new_version(
        &self,
        new: &Provider,
        receipt: Option<&Receipt>,
        before: &Listing,
    ) -> Result<bool> {
        let old = Receipt::beside(&self.path_of(&new.name)?)?;
        let old_tools: Vec<_> = before.added(&new.name).map(|tool| &tool.own_name).collect();
        let is_same_source = old.zip(receipt).filter(|(old, new)| old.source == new.source);
        // What a URL gives now is its new version, whatever it offers.
        if is_same_source.as_ref().is_some_and(|(old, _)| old.digest.is_some()) {
            return Ok(true);
        }
        let signs = [
            !GENERIC_NAMES.contains(&new.name.as_str()),
            is_same_source.is_some(),
            // A broken plugin has none.
            old_tools.is_empty()
                || new.summary.description.tools.iter().any(|it| old_tools.contains(&&it.name)),
        ];
        Ok(signs.into_iter().filter(|sign| *sign).count() >= 2)
    }

    /// Lists the tools that are there, which makes their names theirs.
    pub(crate) async fn before_adding(&self) -> Result<Listing> {
        let folder = self.folder();
        fs::create_dir_all(&folder)
            .with_context(|| format!("cannot make `{}`", folder.display()))?;
        self.list().await
    }

    pub(crate) fn taken(&self, name: &str) -> Error {
        let hint = format!(
            "give this one a name with `--name`, or first run `trommel tools remove {name}`"
        );
        hinted(anyhow!("something else is installed as `{name}`"), hint)
    }

    pub(crate) fn is_added(&self, name: &str) -> bool {
        let is_there = |path: PathBuf| path.symlink_metadata().is_ok();
        self.path_of(name).is_ok_and(|path| is_there(path) || is_there(self.server_path(name)))
    }

    /// The name of the plugin or server that is, or has the tool, `name`.
    pub async fn owner_of(&self, name: &str) -> Result<String> {
        // A broken plugin is in no listing.
        if self.is_added(name) {
            return Ok(name.into());
        }
        let listing = self.list().await?;
        let tool = listing.find(name)?;
        ensure!(
            tool.origin.is_added(),
            "`{name}` is part of trommel, and cannot be removed, updated or pushed"
        );
        Ok(tool.plugin.clone())
    }

    /// The installed plugin `name`, as it was installed.
    pub fn component(&self, name: &str) -> Result<Component> {
        ensure!(!self.server_path(name).exists(), "`{name}` is an MCP server, not a component");
        let component = Component::read(&self.path_of(name)?)?;
        self.receipt(name)?.map_or(Ok(()), |receipt| receipt.check(&component))?;
        Ok(component)
    }

    pub fn receipt(&self, name: &str) -> Result<Option<Receipt>> {
        Receipt::beside(&self.path_of(name)?)
    }

    /// The names of the plugins and servers in the tools folder, be they broken.
    pub fn added(&self) -> Vec<String> {
        let files = fs::read_dir(self.folder()).into_iter().flatten().flatten();
        let names = files.filter_map(|file| {
            let name = file.file_name().into_string().ok()?;
            Some(
                name.strip_suffix(".wasm").or(name.strip_suffix(crate::server::SUFFIX))?.to_owned(),
            )
        });
        let mut names: Vec<_> = names.filter(|name| self.is_added(name)).collect();
        names.sort();
        names
    }

    /// Deletes what is, or has the tool, `name`, with its grants and its store. Gives its path.
    pub async fn remove(&self, name: &str) -> Result<PathBuf> {
        let name = self.owner_of(name).await?;
        let (path, server) = (self.path_of(&name)?, self.server_path(&name));
        let removed = if server.exists() { server.clone() } else { path.clone() };
        self.0.stored.forget(&name)?;
        let beside = [path.with_extension("wit"), Receipt::path(&path), self.store_path(&name)];
        [path, server].iter().chain(&beside).try_for_each(|file| trommel_files::remove(file))?;
        Ok(removed)
    }

    /// Makes `component` callable for this session, without grants and in place of any temporary
    /// one of its name. Gives its tools.
    pub async fn add_temporary(&self, component: &Component) -> Result<Vec<Tool>> {
        self.path_of(&component.name)?;
        let provider = self.inspect(component).await?;
        self.remove_temporary(&component.name);
        self.0.temporary.providers().push(provider);
        self.tools_of(&component.name, Origin::Temporary).await
    }

    pub fn remove_temporary(&self, name: &str) {
        self.0.temporary.providers().retain(|provider| provider.name != name);
    }

    /// Installs the temporary plugin `name`, unless that would replace a file. Gives its path.
    pub async fn keep(&self, name: &str) -> Result<PathBuf> {
        let provider = self.0.temporary.providers().iter().find(|it| it.name == name).cloned();
        let Some(Code::Guest(guest)) = provider.as_ref().map(|provider| &provider.code) else {
            bail!("there is no temporary plugin called `{name}`");
        };
        let path = self.path_of(name)?;
        ensure!(!path.exists(), "`{}` exists already", path.display());
        self.install(&guest.location.read()?, None).await?;
        self.remove_temporary(name);
        Ok(path)
    }

    pub(crate) async fn inspect(&self, component: &Component) -> Result<Arc<Provider>> {
        let location = Location::Memory(component.clone());
        let provider =
            Provider::inspect(location, Origin::Temporary, &self.0.settings.sandbox).await;
        Ok(provider
            .with_context(|| format!("`{}` cannot be used as a tool", component.name))?
            .into())
    }

    pub(crate) async fn tools_of(&self, plugin: &str, origin: Origin) -> Result<Vec<Tool>> {
        let mut tools = self.list().await?.tools;
        tools.retain(|tool| tool.plugin == plugin && tool.origin == origin);
        Ok(tools)
    }

    pub(crate) fn path_of(&self, name: &str) -> Result<PathBuf> {
        let is_plain =
            !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '\\', ':']);
        ensure!(is_plain, "`{name}` cannot be the name of a plugin");
        Ok(self.folder().join(format!("{name}.wasm")))
    }
}
