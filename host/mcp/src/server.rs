//! The toolbox over MCP.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use notify::{RecursiveMode, Watcher};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
    SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use tokio::sync::watch;
use trommel_error::Observer;
use trommel_journal::{Event, Run, ToolCall};
use trommel_toolbox::{Observation, Toolbox};

use crate::tool::describe;
use crate::{HttpSettings, Pages};

const HEARTBEAT: Duration = Duration::from_secs(1);
/// Copying a file makes many events. One notice follows the last.
const SETTLING: Duration = Duration::from_millis(100);

/// Clones serve one toolbox to several clients.
#[derive(Clone)]
pub struct Server {
    toolbox: Toolbox,
    run: Run,
    pages: Arc<Pages>,
    folder_changes: watch::Sender<()>,
    /// One for each subscription that is acknowledged, so that no change is missed before `listen` runs.
    accepted: Arc<Mutex<Vec<watch::Receiver<()>>>>,
}

impl Server {
    /// `pages` must be among the tools of `toolbox`.
    pub fn new(toolbox: Toolbox, run: Run, pages: Arc<Pages>) -> Self {
        Self {
            toolbox,
            run,
            pages,
            folder_changes: watch::Sender::new(()),
            accepted: Arc::default(),
        }
    }

    /// Serves over `http` for ever, or else until the client closes stdin.
    pub async fn start(self, http: Option<HttpSettings>, observer: &dyn Observer) -> Result<()> {
        let _watcher =
            watch_folder(&self.toolbox, self.folder_changes.clone()).inspect_err(|error| {
                observer.warn(&format!("clients will not hear of new tools: {error:#}"))
            });
        if let Some(http) = http {
            return http.serve(self, observer).await;
        }
        let session =
            self.serve(rmcp::transport::stdio()).await.context("no MCP client began a session")?;
        session.waiting().await?;
        Ok(())
    }
}

pub(crate) fn identity() -> Implementation {
    Implementation::new("trommel", env!("CARGO_PKG_VERSION"))
}

fn watch_folder(toolbox: &Toolbox, changes: watch::Sender<()>) -> Result<impl Watcher + use<>> {
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        // Listing the tools reads the folder, which is no change.
        if event.is_ok_and(|event| !event.kind.is_access()) {
            changes.send_replace(());
        }
    })?;
    std::fs::create_dir_all(toolbox.folder())?;
    watcher.watch(&toolbox.folder(), RecursiveMode::NonRecursive)?;
    Ok(watcher)
}

/// Waits for the folder to change and settle. `false` once it is no longer watched.
async fn next_change(changes: &mut watch::Receiver<()>) -> bool {
    let is_watched = changes.changed().await.is_ok();
    while let Ok(Ok(())) = tokio::time::timeout(SETTLING, changes.changed()).await {}
    is_watched
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().enable_tool_list_changed();
        ServerConfig::new(capabilities.build()).with_server_info(identity())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let listing = self.toolbox.list().await;
        let listing =
            listing.map_err(|error| ErrorData::internal_error(format!("{error:#}"), None))?;
        Ok(ListToolsResult::with_all_items(
            listing.tools.into_iter().map(|it| describe(it.spec)).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let started = Instant::now();
        let observation = tokio::select! {
            biased;
            () = context.ct.cancelled() => Observation::error("the call was cancelled"),
            never = report_progress(&context) => match never {},
            observation = self.toolbox.call(&request.name, &arguments) => observation,
        };
        let result = if observation.is_error() {
            CallToolResult::structured_error
        } else {
            CallToolResult::structured
        };
        let (tool, observation) = (request.name.into_owned(), json!(observation));
        let call = ToolCall {
            tool,
            arguments,
            observation: observation.clone(),
            duration: started.elapsed(),
        };
        self.run.record(Event::ToolCall(call));
        Ok(result(self.pages.present(observation)).into())
    }

    /// Clients of the protocol's versions before 2026-07-28 get notices without asking.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.folder_changes.subscribe();
        tokio::spawn(async move {
            while next_change(&mut changes).await
                && context.peer.notify_tool_list_changed().await.is_ok()
            {}
        });
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        self.accepted.lock().ok()?.push(self.folder_changes.subscribe());
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let accepted = self.accepted.lock().ok().and_then(|mut it| it.pop());
        let mut changes = accepted.unwrap_or_else(|| self.folder_changes.subscribe());
        let notify = async {
            while next_change(&mut changes).await {
                // This fails if the client listens for something else, or has gone.
                let _ = context.sink().notify_tool_list_changed().await;
            }
        };
        tokio::select! {
            () = context.cancelled() => Ok(()),
            () = notify => Ok(()),
        }
    }
}

/// A guest cannot say how far it is, so progress is the seconds that have passed.
async fn report_progress(context: &RequestContext<RoleServer>) -> std::convert::Infallible {
    if let Some(token) = context.meta.get_progress_token() {
        for seconds in 0u32.. {
            let progress = ProgressNotificationParam::new(token.clone(), seconds.into());
            let _ = context
                .peer
                .notify_progress(progress.with_message(format!("running for {seconds} s")))
                .await;
            tokio::time::sleep(HEARTBEAT).await;
        }
    }
    std::future::pending().await
}
