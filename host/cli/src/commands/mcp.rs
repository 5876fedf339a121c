//! `trommel mcp`

use std::sync::Arc;

use anyhow::{Result, anyhow};
use serde_json::json;
use trommel_error::{hinted, usage};
use trommel_extract::Settings;
use trommel_journal::Run;
use trommel_mcp::{HttpSettings, Pages, Server};
use trommel_session::{ExtractionTool, Session, finish_run};
use trommel_toolbox::NativeTool;

use crate::flags::grants::GrantFlags;
use crate::flags::limits::LimitFlags;
use crate::flags::model::ModelFlags;
use crate::{Exit, terminal};

const TOKEN: &str = "TROMMEL_MCP_TOKEN";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Serve Streamable HTTP at `/mcp` on HOST:PORT, with the bearer token in TROMMEL_MCP_TOKEN
    #[arg(long, value_name = "ADDRESS")]
    http: Option<String>,
    #[command(flatten)]
    grants: GrantFlags,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

pub(crate) async fn run(args: Args, session: &Session) -> Result<Exit> {
    let run = session.start_run("mcp").await?;
    let result = serve(args, session, &run).await;
    finish_run(&run, result.map(|()| Exit::Done), json!(null)).await
}

async fn serve(args: Args, session: &Session, run: &Run) -> Result<()> {
    let http = args.http.map(http_settings).transpose()?;
    let host = session.host(run, session.model(&args.model.choice(), run)?)?;
    let limits = args.limits.limits();
    let settings = Settings { limits, tries: args.model.tries, ..Settings::default() };
    let mut native: Vec<Arc<dyn NativeTool>> =
        trommel_mcp::authoring_tools(session, &host, &settings);
    native.push(Arc::new(ExtractionTool { session: session.clone(), host, settings }));
    let pages = Arc::<Pages>::default();
    native.push(pages.clone());

    let toolbox = session.toolbox(limits, args.grants.grants()?, native)?;
    let server = Server::new(toolbox.clone(), run.clone(), pages).start(http, &*session.observer);
    // A new plugin takes a while to compile, and the handshake does not wait for that.
    let warnings = async {
        let listing = toolbox.list().await?;
        listing.warnings.iter().cloned().chain(listing.exposure()).for_each(terminal::warn);
        std::future::pending().await
    };
    tokio::select! {
        served = server => served,
        failed = warnings => failed,
    }
}

/// A port alone is on loopback.
fn http_settings(address: String) -> Result<HttpSettings> {
    let token = std::env::var(TOKEN).unwrap_or_default().trim().to_owned();
    if token.is_empty() {
        let hint = "set it to a secret, such as what `openssl rand -hex 32` prints";
        return Err(usage(hinted(anyhow!("`--http` needs a token in `{TOKEN}`"), hint)));
    }
    let port = address.trim_start_matches(':').parse::<u16>();
    Ok(HttpSettings { address: port.map_or(address, |port| format!("127.0.0.1:{port}")), token })
}
