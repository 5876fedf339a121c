//! `trommel tools add`

use std::path::Path;

use anyhow::{Result, anyhow};
use trommel_error::usage;
use trommel_session::Session;
use trommel_toolbox::{Added, Component, Endpoint, Grants, Receipt, Toolbox};

use super::report;
use crate::commands::plugin::{Projects, read_component};
use crate::flags::grants::{GrantFlags, canonical};
use crate::terminal;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A .wasm, a source file, a folder, oci://HOST/NAME:TAG or an https:// URL
    #[arg(value_name = "PATH|URL", required_unless_present = "mcp")]
    source: Option<String>,
    /// Add the tools of an MCP server, which runs outside the sandbox
    #[arg(long, value_name = "COMMAND|URL", conflicts_with = "source", requires = "name")]
    mcp: Option<String>,
    /// What to install it as [default: the name of its file]
    #[arg(long)]
    name: Option<String>,
    /// Give the plugin the grants that it asks for, and those of the code that it replaces
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    grants: GrantFlags,
}

pub(super) async fn run(args: Args, toolbox: &Toolbox, session: &Session) -> Result<()> {
    let grants = args.grants.grants()?;
    toolbox.vet(&grants)?;
    let Some(source) = args.source else {
        let (server, name) = (args.mcp.unwrap_or_default(), args.name.unwrap_or_default());
        let endpoint = endpoint(&server)?;
        terminal::warn(match endpoint {
            Endpoint::Stdio { .. } => {
                "an MCP server runs outside the sandbox, and can do all that you can"
            }
            Endpoint::Http { .. } => {
                "an MCP server runs outside the sandbox, and gets whatever a caller sends it"
            }
        });
        return announce(&name, &toolbox.add_server(&name, endpoint, &grants).await?, toolbox)
            .await;
    };
    let (mut component, receipt) = if trommel_registry::is_remote(&source) {
        trommel_registry::pull(&source).await?
    } else {
        let path = Path::new(&source);
        (read_component(session, path, Projects::Build).await?, Receipt::of_path(path)?)
    };
    component.name = args.name.unwrap_or(component.name);
    install(&component, &receipt, &grants, args.yes, toolbox).await
}

fn endpoint(server: &str) -> Result<Endpoint> {
    if server.starts_with("http://") || server.starts_with("https://") {
        return Ok(Endpoint::Http { url: server.into() });
    }
    let command = shlex::split(server).filter(|words| !words.is_empty());
    let command =
        command.ok_or_else(|| usage(anyhow!("`{server}` is neither a command nor a URL")))?;
    Ok(Endpoint::Stdio { command, folder: std::env::current_dir()? })
}

/// Installs `component` with `given`, and offers it what it wants and what its predecessor had.
pub(super) async fn install(
    component: &Component,
    receipt: &Receipt,
    given: &Grants,
    yes: bool,
    toolbox: &Toolbox,
) -> Result<()> {
    let (name, wanted) = (&component.name, component.wanted()?);
    let wanted =
        Grants { read: canonical(&wanted.read)?, write: canonical(&wanted.write)?, ..wanted };
    let added = toolbox.install(component, Some(receipt)).await?;
    let mut held = added.tools.first().map(|tool| tool.grants.clone()).unwrap_or_default();
    held.add(given);
    let mut granted = given.clone();
    terminal::status(summary(name, &added));
    if let Some(digest) = &receipt.digest {
        terminal::status(format!("pinned to {digest}"));
    }

    let (lapsed, wanted) =
        (added.lapsed.without(&held), wanted.without(&added.lapsed).without(&held));
    for (grants, why) in [(lapsed, "has changed and so lost its grants:"), (wanted, "asks for")] {
        if grants.is_empty() {
            continue;
        }
        terminal::status(format!("`{name}` {why} {}", grants.flags()));
        if yes || terminal::confirm("Grant that?") == Some(true) {
            granted.add(&grants);
        } else {
            // `grant` takes a name for a tool's first, and that may be another plugin's.
            let name = shlex::try_quote(added.tools.first().map_or(name, |it| &it.spec.name))?;
            terminal::warn(format!(
                "that is not granted\nhint: if you trust the plugin, run `trommel tools grant {name} {}`",
                grants.flags()
            ));
        }
    }
    if !granted.is_empty() {
        report(name, &toolbox.grant_to_plugin(name, &granted).await?);
    }
    warn_about(name, toolbox).await
}

pub(super) async fn announce(name: &str, added: &Added, toolbox: &Toolbox) -> Result<()> {
    terminal::status(summary(name, added));
    warn_about(name, toolbox).await
}

fn summary(name: &str, added: &Added) -> String {
    let tools: Vec<_> = added.tools.iter().map(|tool| format!("`{}`", tool.spec.name)).collect();
    let earlier = match added {
        Added { is_changed: false, .. } => format!("; `{name}` is unchanged"),
        Added { is_replacement: true, .. } => format!(", in place of the earlier `{name}`"),
        _ => String::new(),
    };
    format!("added {}{earlier}", tools.join(", "))
}

async fn warn_about(name: &str, toolbox: &Toolbox) -> Result<()> {
    let own = [format!("`{name}`"), format!("in `{name}.wasm`")];
    let warnings = toolbox.list().await?.warnings;
    warnings.iter().filter(|it| own.iter().any(|own| it.contains(own))).for_each(terminal::warn);
    Ok(())
}
