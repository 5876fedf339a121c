//! An MCP server that the operator added: `NAME.mcp.json` in the tools folder.
//!
//! The file also holds the tools that it offered then. So a listing starts no server, and what a
//! model is told of them changes only when the operator asks.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use trommel_error::hinted;
use trommel_sandbox::{Description, Grants, Reply, ToolSpec};

use crate::provider::{Code, Origin, Provider, Summary};
use crate::receipt::{read_versioned, write_versioned};
use crate::{Added, Toolbox};

pub(crate) const SUFFIX: &str = ".mcp.json";

/// How a server is reached.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Endpoint {
    /// It always starts in `folder`, so that no working folder can choose what runs.
    Stdio {
        command: Vec<String>,
        folder: PathBuf,
    },
    Http {
        url: String,
    },
}

impl Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdio { command, .. } => f.write_str(
                &shlex::try_join(command.iter().map(String::as_str)).unwrap_or_default(),
            ),
            Self::Http { url } => f.write_str(&trommel_error::without_credentials(url)),
        }
    }
}

/// Speaks to MCP servers. It passes on the variables, settings and secrets of `grants`.
pub trait ServerClient: Send + Sync {
    fn tools<'a>(
        &'a self,
        server: &'a Endpoint,
        grants: &'a Grants,
    ) -> BoxFuture<'a, Result<Vec<ToolSpec>>>;

    fn call<'a>(
        &'a self,
        server: &'a Endpoint,
        grants: &'a Grants,
        tool: &'a str,
        arguments: Value,
        timeout: Duration,
    ) -> BoxFuture<'a, Result<Reply>>;
}

#[derive(Serialize, Deserialize)]
struct Saved {
    #[serde(flatten)]
    endpoint: Endpoint,
    tools: Vec<ToolSpec>,
}

pub(crate) fn read(path: &Path, name: &str) -> Result<Provider> {
    let Saved { endpoint, tools } = read_versioned(path)?.context("it is gone")?;
    // Grants go to the command or the URL, whatever that offers.
    let hash = blake3::hash(&serde_json::to_vec(&endpoint)?).to_string();
    let description = Description { tools, omissions: Vec::new() };
    let summary = Summary { hash, description, receipt: None };
    Ok(Provider { name: name.into(), origin: Origin::Mcp, summary, code: Code::Server(endpoint) })
}

/// Refuses grants that would seem to confine a server.
pub(crate) fn vet(grants: &Grants) -> Result<()> {
    let Grants { env, secrets, config, .. } = grants.clone();
    let others = grants.without(&Grants { env, secrets, config, ..Grants::default() });
    if others.is_empty() {
        return Ok(());
    }
    let error =
        anyhow!("an MCP server runs outside the sandbox, so `{}` means nothing", others.flags());
    Err(hinted(error, "a server takes only `--allow-env`, `--set` and `--secret`"))
}

impl Toolbox {
    /// Asks a server for its tools, and keeps it as `name` with `grants` added to those it has.
    pub async fn add_server(
        &self,
        name: &str,
        endpoint: Endpoint,
        grants: &Grants,
    ) -> Result<Added> {
        let (plugin, path) = (self.path_of(name)?, self.server_path(name));
        let former = read_versioned::<Saved>(&path)?;
        if plugin.exists() || former.as_ref().is_some_and(|it| it.endpoint != endpoint) {
            return Err(self.taken(name));
        }
        vet(grants)?;
        let mut held = self.before_adding().await?.grants_of(name);
        held.add(grants);
        self.vet(&held)?;
        let tools = self.server_client()?.tools(&endpoint, &held).await?;
        ensure!(!tools.is_empty(), "the server offers no tool");
        let is_changed = former.as_ref().is_none_or(|it| it.tools != tools);
        write_versioned(&path, &Saved { endpoint, tools })?;
        if !grants.is_empty() {
            self.grant_to_plugin(name, grants).await?;
        }
        let tools = self.tools_of(name, Origin::Mcp).await?;
        Ok(Added { tools, is_replacement: former.is_some(), is_changed, lapsed: Grants::default() })
    }

    pub(crate) fn server_path(&self, name: &str) -> PathBuf {
        self.folder().join(format!("{name}{SUFFIX}"))
    }

    pub(crate) fn server_client(&self) -> Result<&dyn ServerClient> {
        self.0.settings.servers.as_deref().context("only the command can use MCP servers")
    }
}
