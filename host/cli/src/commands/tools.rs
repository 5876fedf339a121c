//! Lists, installs, publishes and removes tool plugins, and keeps their grants.

mod add;
mod update;

use std::fs;

use anyhow::{Context as _, Result, anyhow};
use trommel_error::{clip, hinted, usage};
use trommel_sandbox::Limits;
use trommel_session::Session;
use trommel_toolbox::{Grants, Origin, Tool, Toolbox};

use crate::flags::grants::GrantFlags;
use crate::{Exit, terminal};

/// How much of a description the plain listing shows.
const SUMMARY_CHARS: usize = 80;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Args {
    /// List as JSON, with schemas
    #[arg(long)]
    json: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Install a plugin from a file, source, a registry or a URL; or add an MCP server
    #[command(
        after_help = "Example:\n  trommel tools add weather.wasm\n  trommel tools add oci://ghcr.io/me/weather:1.0\n  trommel tools add --mcp 'npx -y @modelcontextprotocol/server-memory' --name memory"
    )]
    Add(add::Args),
    /// Get the newest from where a plugin came, or ask an MCP server for its tools again
    #[command(after_help = "Example:\n  trommel tools update weather")]
    Update(update::Args),
    /// Publish an installed plugin to an OCI registry
    #[command(after_help = "Example:\n  trommel tools push weather oci://ghcr.io/me/weather:1.0")]
    Push {
        /// A plugin, or one of its tools
        name: String,
        #[arg(value_name = "oci://HOST/NAME:TAG")]
        target: String,
    },
    /// Delete an installed plugin with its grants and its store, or an MCP server
    #[command(after_help = "Example:\n  trommel tools remove weather")]
    Remove {
        /// A plugin, or one of its tools
        name: String,
    },
    /// Let a plugin reach a host, a folder, a variable or a store from now on
    #[command(after_help = "Example:\n  trommel tools grant weather --allow-http api.example.com")]
    Grant(Change),
    /// Take grants away from a plugin: those named, or else all
    #[command(after_help = "Example:\n  trommel tools revoke weather")]
    Revoke(Change),
    /// Print the folder that plugins are dropped into
    #[command(after_help = "Example:\n  cp weather.wasm \"$(trommel tools path)\"")]
    Path,
}

#[derive(clap::Args)]
struct Change {
    /// A plugin, or one of its tools
    name: String,
    #[command(flatten)]
    grants: GrantFlags,
}

pub(crate) async fn run(args: Args, session: &Session) -> Result<Exit> {
    let toolbox = session.plain_toolbox(Limits::default())?;
    match args.action {
        None => list(&toolbox, args.json).await?,
        Some(Action::Add(args)) => add::run(args, &toolbox, session).await?,
        Some(Action::Update(args)) => return update::run(args, &toolbox).await,
        Some(Action::Push { name, target }) => {
            let component = toolbox.component(&toolbox.owner_of(&name).await?)?;
            let digest = trommel_registry::push(&component, &target).await?;
            terminal::status(format!("pushed `{}` to `{target}`", component.name));
            terminal::print(digest)?;
        }
        Some(Action::Remove { name }) => {
            terminal::status(format!("removed `{}`", toolbox.remove(&name).await?.display()));
        }
        Some(Action::Grant(change)) => grant(&toolbox, change).await?,
        Some(Action::Revoke(Change { name, grants })) => {
            report(&name, &toolbox.revoke(&name, &grants.as_given()?).await?);
        }
        Some(Action::Path) => {
            let folder = toolbox.folder();
            fs::create_dir_all(&folder)
                .with_context(|| format!("cannot make `{}`", folder.display()))?;
            terminal::print(folder.display())?;
        }
    }
    Ok(Exit::Done)
}

async fn list(toolbox: &Toolbox, json: bool) -> Result<()> {
    let listing = toolbox.list().await?;
    listing.warnings.iter().for_each(terminal::warn);
    if json {
        return terminal::print_json(&listing.tools);
    }
    let width = listing.tools.iter().map(|tool| tool.spec.name.len()).max().unwrap_or(0);
    let rows: Vec<_> = listing.tools.iter().map(|tool| row(tool, width)).collect();
    Ok(terminal::print(rows.join("\n"))?)
}

fn row(tool: &Tool, width: usize) -> String {
    let summary = clip(tool.spec.description.lines().next().unwrap_or_default(), SUMMARY_CHARS);
    let plugin = &tool.plugin;
    let from = match (tool.origin, &tool.source) {
        (Origin::Bundled, _) => "bundled".into(),
        (Origin::Mcp, _) => format!("MCP server {plugin}, outside the sandbox"),
        (_, Some(source)) => format!("{plugin}.wasm from {source}"),
        (_, None) => format!("{plugin}.wasm"),
    };
    let grants = if tool.grants.is_empty() { "no grants".into() } else { tool.grants.flags() };
    format!("{:width$}  {summary}\n{:width$}  [{from}; {grants}]", tool.spec.name, "")
}

async fn grant(toolbox: &Toolbox, Change { name, grants }: Change) -> Result<()> {
    let grants = grants.grants()?;
    if grants.is_empty() {
        let hint = "add `--allow-http`, `--allow-read` or another of the flags in `--help`";
        return Err(usage(hinted(anyhow!("nothing to grant"), hint)));
    }
    report(&name, &toolbox.grant(&name, &grants).await?);
    Ok(())
}

fn report(name: &str, grants: &Grants) {
    if grants.is_empty() {
        terminal::status(format!("`{name}` has no grants"));
    } else {
        terminal::status(format!("`{name}` has {}", grants.flags()));
    }
}
