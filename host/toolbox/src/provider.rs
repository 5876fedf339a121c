//! One source of tools: a component, or host code.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use bytesize::ByteSize;
use serde::{Deserialize, Serialize};
use tokio::sync::OnceCell;
use trommel_sandbox::{Description, MAX_COMPONENT_BYTES, Plugin, Sandbox};

use crate::NativeTool;

/// Where a tool comes from. Of tools that want the same name, the earliest origin keeps it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// Part of trommel.
    Bundled,
    /// A file in the tools folder.
    Installed,
    /// Added for this session only. It can have no grants.
    Temporary,
}

/// A plugin's code.
#[derive(Clone)]
pub struct Component {
    /// What its file is called, without `.wasm`.
    pub name: String,
    pub wasm: Bytes,
    /// A WIT file with doc comments for it.
    pub wit: Option<String>,
}

impl Component {
    pub fn new(name: impl Into<String>, wasm: impl Into<Bytes>) -> Self {
        Self { name: name.into(), wasm: wasm.into(), wit: None }
    }

    /// Reads `NAME.wasm`, and `NAME.wit` if that lies beside it.
    pub fn read(path: &Path) -> Result<Self> {
        let cannot_read = |path: &Path| format!("cannot read `{}`", path.display());
        let metadata = fs::metadata(path).with_context(|| cannot_read(path))?;
        ensure!(metadata.is_file(), "`{}` is not a file", path.display());
        let limit = ByteSize(MAX_COMPONENT_BYTES);
        ensure!(metadata.len() <= limit.0, "`{}` is larger than {limit}", path.display());
        let wasm = fs::read(path).with_context(|| cannot_read(path))?;
        let beside = path.with_extension("wit");
        let wit = match fs::read_to_string(&beside) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.with_context(|| cannot_read(&beside))?),
        };
        Ok(Self { wit, ..Self::new(stem(path), wasm) })
    }

    pub(crate) fn hash(&self) -> String {
        blake3::hash(&self.wasm).to_string()
    }

    async fn load(&self, sandbox: &Sandbox) -> Result<Plugin> {
        sandbox.load_plugin(&self.wasm, self.wit.as_deref(), read_feed).await
    }
}

pub(crate) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn read_feed(body: &[u8], url: Option<&str>, content_type: Option<&str>) -> Result<String> {
    let feed =
        trommel_read::feed::parse(body, url, trommel_read::Labels { stated: None, content_type })?;
    Ok(serde_json::to_string(&feed.entries)?)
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
}

/// A component that is loaded when it is first called.
pub(crate) struct Guest {
    pub(crate) location: Location,
    loaded: OnceCell<Plugin>,
}

impl Provider {
    pub(crate) fn native(tool: Arc<dyn NativeTool>) -> Self {
        let spec = tool.spec();
        let name = spec.name.clone();
        let description = Description { tools: vec![spec], omissions: Vec::new() };
        let summary = Summary { hash: String::new(), description };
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
        let description = component.load(sandbox).await?.describe().await?;
        Ok(Self::known(location, origin, Summary { hash: component.hash(), description }))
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
