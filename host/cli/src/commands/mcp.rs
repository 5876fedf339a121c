//! `trommel mcp`

use std::sync::Arc;

use anyhow::Result;
use serde_json::json;
use trommel_extract::Settings;
use trommel_journal::Run;
use trommel_session::{ExtractionTool, Session, finish_run};
use trommel_toolbox::NativeTool;

use crate::flags::grants::GrantFlags;
use crate::flags::limits::LimitFlags;
use crate::flags::model::ModelFlags;
use crate::{Exit, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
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
    let host = session.host(run, session.model(&args.model.choice(), run)?)?;
    let limits = args.limits.limits();
    let settings = Settings { limits, tries: args.model.tries, ..Settings::default() };
    let mut native: Vec<Arc<dyn NativeTool>> =
        trommel_mcp::authoring_tools(session, &host, &settings);
    native.push(Arc::new(ExtractionTool { session: session.clone(), host, settings }));

    let toolbox = session.toolbox(limits, args.grants.grants()?, native)?;
    let listing = toolbox.list().await?;
    listing.warnings.iter().cloned().chain(listing.exposure()).for_each(terminal::warn);
    trommel_mcp::serve(toolbox, run.clone(), &*session.observer).await
}
