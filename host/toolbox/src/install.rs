//! Adding and removing plugins.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use crate::provider::{Code, Component, Location, Origin, Provider};
use crate::{Tool, Toolbox};

impl Toolbox {
    /// Puts `component` in the tools folder, in place of any of its name, and gives its tools.
    /// One that offers no tool is refused.
    pub async fn install(&self, component: &Component) -> Result<Vec<Tool>> {
        let path = self.path_of(&component.name)?;
        self.inspect(component).await?;
        let wit = path.with_extension("wit");
        match &component.wit {
            Some(text) => trommel_files::replace(&wit, text.as_bytes())?,
            None => trommel_files::remove(&wit)?,
        }
        trommel_files::replace(&path, &component.wasm)?;
        self.tools_of(&component.name, Origin::Installed).await
    }

    /// Deletes the plugin that is, or has the tool, `name`, and its grants. Gives its path.
    pub async fn remove(&self, name: &str) -> Result<PathBuf> {
        // A broken plugin is in no listing.
        let plugin = match self.path_of(name) {
            Ok(path) if path.symlink_metadata().is_ok() => name.to_owned(),
            _ => match self.list().await?.find(name)? {
                Tool { origin: Origin::Installed, plugin, .. } => plugin.clone(),
                _ => bail!("`{name}` is part of trommel, and cannot be removed"),
            },
        };
        let path = self.path_of(&plugin)?;
        self.0.stored.forget(&plugin)?;
        trommel_files::remove(&path)?;
        trommel_files::remove(&path.with_extension("wit"))?;
        Ok(path)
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
        self.install(&guest.location.read()?).await?;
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

    async fn tools_of(&self, plugin: &str, origin: Origin) -> Result<Vec<Tool>> {
        let mut tools = self.list().await?.tools;
        tools.retain(|tool| tool.plugin == plugin && tool.origin == origin);
        Ok(tools)
    }

    fn path_of(&self, name: &str) -> Result<PathBuf> {
        let is_plain =
            !name.is_empty() && !name.starts_with('.') && !name.contains(['/', '\\', ':']);
        ensure!(is_plain, "`{name}` cannot be the name of a plugin");
        Ok(self.folder().join(format!("{name}.wasm")))
    }
}
