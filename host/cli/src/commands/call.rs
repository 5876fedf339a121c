//! Calls one tool, installed or not, and prints its observation.

use std::io;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;
use trommel_session::Session;
use trommel_toolbox::{Grants, Observation};

use super::plugin::{Projects, read_component};
use crate::flags::grants::GrantFlags;
use crate::flags::limits::LimitFlags;
use crate::{Exit, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A tool's name, or the path of a component, source file or folder to try without installing
    #[arg(value_name = "TOOL|PATH")]
    target: String,
    /// The arguments as a JSON object, or `-` to read them from stdin
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
    /// Which of the tools at PATH to call, if there are several
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    #[command(flatten)]
    grants: GrantFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

pub(crate) async fn run(args: Args, session: &Session) -> Result<Exit> {
    let grants = args.grants.grants()?;
    let observation = call(args, &grants, session).await.unwrap_or_else(Observation::from);
    terminal::printed(&observation.printed);
    terminal::print_json(&observation)?;
    Ok(if observation.is_error() { Exit::Failed } else { Exit::Done })
}

async fn call(args: Args, grants: &Grants, session: &Session) -> Result<Observation> {
    let Args { target, arguments, tool, limits, .. } = args;
    let arguments = parse(arguments)?;
    let toolbox = session.plain_toolbox(limits.limits())?;

    // No tool's name has a dot or a slash. A bare word is a path only if no tool has that name.
    let path = Path::new(&target);
    if tool.is_none() && !target.contains(['.', '/', '\\']) {
        let listing = toolbox.list().await?;
        if listing.find(&target).is_ok() || !path.exists() {
            let own = format!("`{}.wasm`", listing.find(&target)?.plugin);
            listing
                .warnings
                .iter()
                .filter(|warning| warning.contains(&own))
                .for_each(terminal::warn);
            toolbox.grant_for_session(&target, grants).await?;
            return Ok(toolbox.call(&target, &arguments).await);
        }
    }
    let component = read_component(session, path, Projects::UseAsBuilt).await?;
    toolbox.try_out(&component, tool.as_deref(), &arguments, grants).await
}

fn parse(arguments: String) -> Result<Value> {
    let text = if arguments == "-" { io::read_to_string(io::stdin())? } else { arguments };
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| anyhow::anyhow!("bad arguments: they are not JSON: {error}"))
}
