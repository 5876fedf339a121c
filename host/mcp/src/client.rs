//! Others' servers, each started when it is first needed and then kept.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, bail};
use futures::future::{BoxFuture, join_all};
use rmcp::model::{CallToolRequestParams, CallToolResult, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio::time::timeout;
use trommel_error::{clip, hinted};
use trommel_toolbox::{Endpoint, Grants, Reply, ServerClient, ToolSpec};
use url::Url;

use crate::process::Process;

/// `npx` and `uvx` may have to download the server first.
const START_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Client {
    /// By endpoint and grants. Each has a lock of its own, so that a slow start holds up no other.
    slots: Mutex<HashMap<String, Arc<Slot>>>,
}

type Slot = Mutex<Option<Connection>>;

struct Connection {
    service: RunningService<RoleClient, Identity>,
    process: Option<Process>,
}

type Identity = rmcp::model::ClientConfig;

impl Client {
    /// Ends every session, and gives the servers a moment to end too.
    pub async fn close(&self) {
        let slots = std::mem::take(&mut *self.slots.lock().await);
        let open = slots.into_values().filter_map(|slot| slot.try_lock().ok()?.take());
        join_all(open.map(Connection::close)).await;
    }

    async fn slot(&self, server: &Endpoint, grants: &Grants) -> Arc<Slot> {
        self.slots.lock().await.entry(format!("{server:?}{grants:?}")).or_default().clone()
    }

    async fn peer(&self, server: &Endpoint, grants: &Grants) -> Result<Peer<RoleClient>> {
        let slot = self.slot(server, grants).await;
        let mut slot = slot.lock().await;
        if let Some(open) = slot.as_ref().filter(|it| !it.service.peer().is_transport_closed()) {
            return Ok(open.service.peer().clone());
        }
        let opened = timeout(START_TIMEOUT, Connection::open(server, grants)).await;
        let opened =
            opened.unwrap_or_else(|_| Err(anyhow!("it gave no answer in {START_TIMEOUT:?}")));
        let opened = opened.with_context(|| format!("cannot use the MCP server `{server}`"))?;
        Ok(slot.insert(opened).service.peer().clone())
    }

    /// A server that has gone is started again by the next call.
    async fn explain(&self, error: ServiceError, server: &Endpoint, grants: &Grants) -> Error {
        if let ServiceError::McpError(error) = error {
            return anyhow!("{}", error.message);
        }
        let connection = self.slot(server, grants).await.lock().await.take();
        let said = match connection {
            Some(connection) => connection.close().await,
            None => String::new(),
        };
        with_stderr(error.into(), &said).context("the MCP server failed")
    }
}

impl ServerClient for Client {
    fn tools<'a>(
        &'a self,
        server: &'a Endpoint,
        grants: &'a Grants,
    ) -> BoxFuture<'a, Result<Vec<ToolSpec>>> {
        Box::pin(async move {
            let peer = self.peer(server, grants).await?;
            match timeout(START_TIMEOUT, peer.list_all_tools())
                .await
                .context("the server lists no tools")?
            {
                Ok(tools) => Ok(serde_json::from_value(json!(tools))?),
                Err(error) => Err(self.explain(error, server, grants).await),
            }
        })
    }

    fn call<'a>(
        &'a self,
        server: &'a Endpoint,
        grants: &'a Grants,
        tool: &'a str,
        arguments: Value,
        limit: Duration,
    ) -> BoxFuture<'a, Result<Reply>> {
        Box::pin(async move {
            let Value::Object(arguments) = arguments else {
                bail!("bad arguments: they must be an object")
            };
            let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
            let peer = self.peer(server, grants).await?;
            match timeout(limit, peer.call_tool(request)).await {
                Ok(Ok(result)) => reply(&result),
                Ok(Err(error)) => Err(self.explain(error, server, grants).await),
                Err(_) => Err(hinted(anyhow!("timed out after {limit:?}"), "raise `--timeout`")),
            }
        })
    }
}

impl Connection {
    async fn open(server: &Endpoint, grants: &Grants) -> Result<Self> {
        let identity = Identity::new(Default::default(), crate::server::identity());
        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: None,
        };
        match server {
            Endpoint::Stdio { command, folder } => {
                let (process, pipes) = Process::start(command, folder, grants)?;
                match identity.serve_with_lifecycle(pipes, lifecycle).await {
                    Ok(service) => Ok(Self { service, process: Some(process) }),
                    Err(error) => Err(with_stderr(anyhow!("{error}"), &process.finish().await)),
                }
            }
            Endpoint::Http { url } => {
                let transport = http_transport(&url.parse()?, grants)?;
                let service = identity.serve_with_lifecycle(transport, lifecycle).await;
                Ok(Self { service: service.map_err(|error| refused(&error, url))?, process: None })
            }
        }
    }

    /// Gives the end of its stderr.
    async fn close(self) -> String {
        let _ = timeout(Duration::from_secs(2), self.service.cancel()).await;
        match self.process {
            Some(process) => process.finish().await,
            None => String::new(),
        }
    }
}

fn http_transport(
    url: &Url,
    grants: &Grants,
) -> Result<StreamableHttpClientTransport<reqwest::Client>> {
    trommel_net::prepare_tls();
    // A redirect would take the secrets along.
    let mut client = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(trommel_net::Client::USER_AGENT)
        .default_headers(grants.secret_headers(url)?);
    if url.host().is_some_and(|host| trommel_net::is_loopback(&host)) {
        client = client.no_proxy();
    }
    let settings = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    Ok(StreamableHttpClientTransport::with_client(client.build()?, settings))
}

fn refused(error: &impl std::error::Error, url: &str) -> Error {
    let text = error.to_string();
    if !(text.contains("Auth required") || text.contains("401")) {
        // What comes before is the name of a Rust type.
        return anyhow!("{}", text.rsplit_once("] error: ").map_or(&*text, |it| it.1));
    }
    let host = url.split('/').nth(2).unwrap_or("HOST");
    let hint =
        format!("send one from a variable with `--secret VARIABLE:{host}:Authorization=Bearer`");
    hinted(anyhow!("it wants a valid token"), hint)
}

fn with_stderr(error: Error, stderr: &str) -> Error {
    if stderr.is_empty() { error } else { anyhow!("{error}\nit printed:\n{stderr}") }
}

/// The data is what is structured, or else the text, or else all the parts.
fn reply(result: &CallToolResult) -> Result<Reply> {
    let parts = &result.content;
    let texts: Vec<_> =
        parts.iter().filter_map(|part| Some(part.as_text()?.text.as_str())).collect();
    if result.is_error == Some(true) {
        let structured = result.structured_content.as_ref().filter(|_| texts.is_empty());
        bail!("{}", clip(&structured.map_or(texts.join("\n"), ToString::to_string), 8000));
    }
    let data = match &result.structured_content {
        Some(structured) => structured.clone(),
        None if texts.len() == parts.len() => texts.join("\n").into(),
        None => json!(parts),
    };
    Ok(Reply { message: String::new(), data })
}
