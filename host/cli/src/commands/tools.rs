//! Lists, installs and removes tool plugins, and keeps their grants.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow};
use trommel_error::{clip, hinted, usage};
use trommel_sandbox::Limits;
use trommel_session::Session;
use trommel_toolbox::{Component, Grants, Origin, Tool, Toolbox};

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
    /// Install a component, or build and install a source file or folder
    #[command(after_help = "Example:\n  trommel tools add weather.wasm")]
    Add { path: PathBuf },
    /// Delete an installed plugin and its grants
    #[command(after_help = "Example:\n  trommel tools remove weather")]
    Remove {
        /// A plugin, or one of its tools
        name: String,
    },
    /// Let a plugin reach a host, a folder or a variable from now on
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
        Some(Action::Add { path }) => add(&toolbox, &read_component(session, &path).await?).await?,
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
    let from = if tool.origin == Origin::Bundled {
        "bundled".into()
    } else {
        format!("{}.wasm", tool.plugin)
    };
    let grants = if tool.grants.is_empty() { "no grants".into() } else { tool.grants.flags() };
    format!("{:width$}  {summary}\n{:width$}  [{from}; {grants}]", tool.spec.name, "")
}

async fn add(toolbox: &Toolbox, component: &Component) -> Result<()> {
    let tools = toolbox.install(component).await?;
    let names: Vec<_> = tools.iter().map(|tool| format!("`{}`", tool.spec.name)).collect();
    terminal::status(format!("added {}", names.join(", ")));
    let own = [format!("`{}`", component.name), format!("`{}.wasm`", component.name)];
    let warnings = toolbox.list().await?.warnings;
    warnings
        .iter()
        .filter(|warning| own.iter().any(|own| warning.contains(own)))
        .for_each(terminal::warn);
    Ok(())
}

async fn grant(toolbox: &Toolbox, Change { name, grants }: Change) -> Result<()> {
    let grants = grants.grants()?;
    if grants.is_empty() {
        let hint =
            "add `--allow-http`, `--allow-read`, `--allow-write`, `--allow-env` or `--secret`";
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

/// The component at `path`, built first if that is source.
pub(super) async fn read_component(session: &Session, path: &Path) -> Result<Component> {
    if path.extension().is_some_and(|extension| extension == "wasm") {
        return Component::read(path);
    }
    let wasm = super::build::compile_path(session, path).await?;
    // Every tool that `trommel new` starts is `NAME/tool.rs`.
    let path = path.canonicalize()?;
    let named = match path.file_stem() {
        Some(stem) if path.is_file() && stem != "tool" => Some(stem),
        _ if path.is_file() => path.parent().and_then(Path::file_name),
        _ => path.file_name(),
    };
    Ok(Component::new(named.unwrap_or_default().to_string_lossy(), wasm))
}
