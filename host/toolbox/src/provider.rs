//! One source of tools: a component, an MCP server, or host code.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;
use trommel_sandbox::{Description, Plugin, Sandbox};

use crate::component::stem;
use crate::{Component, Endpoint, NativeTool, Receipt, server};

/// Where a tool comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// Part of trommel.
    Bundled,
    /// A file in the tools folder.
    Installed,
    /// An MCP server that the tools folder names. It runs outside the sandbox.
    Mcp,
    /// Added for this session only. It can have no grants.
    Temporary,
}

impl Origin {
    /// Whether it is a file in the tools folder.
    pub fn is_added(self) -> bool {
        matches!(self, Self::Installed | Self::Mcp)
    }
}

/// Where a component's bytes are.
#[derive(Clone)]
pub(crate) enum Location {
    File(PathBuf),
    Memory(Component),
}

impl Location {
    pub(crate) fn name(&self) -> String {
        match self {
            Self::File(path) => stem(path),
            Self::Memory(component) => component.name.clone(),
        }
    }

    pub(crate) fn read(&self) -> Result<Component> {
        match self {
            Self::File(path) => Component::read(path),
            Self::Memory(component) => Ok(component.clone()),
        }
    }
}

/// All that a listing needs to know of a provider.
#[derive(Serialize, Deserialize)]
pub(crate) struct Summary {
    pub(crate) hash: String,
    pub(crate) description: Description,
    #[serde(default)]
    pub(crate) receipt: Option<Receipt>,
}

pub(crate) struct Provider {
    pub(crate) name: String,
    pub(crate) origin: Origin,
    pub(crate) summary: Summary,
    pub(crate) code: Code,
}

pub(crate) enum Code {
    Native(Arc<dyn NativeTool>),
    Guest(Guest),
    Server(Endpoint),
}

/// A component that is loaded when it is first called.
pub(crate) struct Guest {
    pub(crate) location: Location,
    loaded: OnceCell<Plugin>,
}

impl Provider {
    pub(crate) fn file_name(&self) -> String {
        let suffix = if self.origin == Origin::Mcp { server::SUFFIX } else { ".wasm" };
        format!("{}{suffix}", self.name)
    }

    pub(crate) fn native(tool: Arc<dyn NativeTool>) -> Self {
        let spec = tool.spec();
        let name = spec.name.clone();
        let description = Description { tools: vec![spec], omissions: Vec::new() };
        let summary = Summary { hash: String::new(), description, receipt: None };
        Self { name, origin: Origin::Bundled, summary, code: Code::Native(tool) }
    }

    /// A component that was inspected before.
    pub(crate) fn known(location: Location, origin: Origin, summary: Summary) -> Self {
        let name = location.name();
        Self {
            name,
            origin,
            summary,
            code: Code::Guest(Guest { location, loaded: OnceCell::new() }),
        }
    }

    /// Loads a component to ask what it offers.
    pub(crate) async fn inspect(
        location: Location,
        origin: Origin,
        sandbox: &Sandbox,
    ) -> Result<Self> {
        let component = location.read()?;
        let receipt = match &location {
            Location::File(path) => Receipt::beside(path)?,
            Location::Memory(_) => None,
        };
        receipt.as_ref().map_or(Ok(()), |receipt| receipt.check(&component))?;
        let description = component.load(sandbox).await?.describe(&component.name).await?;
        Ok(Self::known(location, origin, Summary { hash: component.hash(), description, receipt }))
    }
}

impl Guest {
    /// Fails unless the bytes still have `hash`, which is what the grants were given to.
    pub(crate) async fn plugin(&self, hash: &str, sandbox: &Sandbox) -> Result<&Plugin> {
        let load = || async {
            let component = self.location.read()?;
            ensure!(component.hash() == hash, "the plugin's file has just changed; call it again");
            component.load(sandbox).await
        };
        self.loaded.get_or_try_init(load).await
    }
}
