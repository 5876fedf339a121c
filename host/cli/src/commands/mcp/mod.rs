//! `trommel mcp`

mod authoring;
mod server;

use std::sync::Arc;

use anyhow::Result;
use serde_json::json;
use trommel_agent::toolbox::NativeTool;
use trommel_extract::Settings;
use trommel_journal::Run;

use crate::context::Context;
use crate::extraction_tool::ExtractionTool;
use crate::flags::grants::GrantFlags;
use crate::flags::limits::LimitFlags;
use crate::flags::model::ModelFlags;
use crate::progress::Progress;
use crate::{Exit, journal, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    grants: GrantFlags,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

pub(crate) async fn run(args: Args, context: &Context) -> Result<Exit> {
    let run = journal::start("mcp").await?;
    let result = serve(args, context, &run).await;
    journal::finish(&run, result.map(|()| Exit::Done), json!(null)).await
}

async fn serve(args: Args, context: &Context, run: &Run) -> Result<()> {
    let host = context.host(run, args.model.model(context, run)?, Arc::new(Progress::default()))?;
    let limits = args.limits.limits();
    let settings = Settings { limits, tries: args.model.tries, ..Settings::default() };
    let mut native: Vec<Arc<dyn NativeTool>> = authoring::tools(&host, &settings);
    native.push(Arc::new(ExtractionTool { host, settings }));

    let toolbox = context.toolbox(limits, args.grants.grants()?, native)?;
    let listing = toolbox.list().await?;
    listing.warnings.iter().cloned().chain(listing.exposure()).for_each(terminal::warn);
    server::serve(toolbox, run.clone()).await
}
