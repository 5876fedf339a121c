//! `trommel tools update`

use anyhow::{Context as _, Result, anyhow};
use trommel_error::hinted;
use trommel_toolbox::{Component, Grants, Toolbox};

use super::add::{announce, install};
use crate::{Exit, terminal};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A plugin or a server, or one of its tools [default: all that have a URL, and all servers]
    name: Option<String>,
    /// Give new code the grants that the old had, and those that it asks for
    #[arg(long)]
    yes: bool,
}

pub(super) async fn run(args: Args, toolbox: &Toolbox) -> Result<Exit> {
    if let Some(name) = args.name {
        let name = toolbox.owner_of(&name).await?;
        if update(&name, args.yes, toolbox).await? {
            return Ok(Exit::Done);
        }
        let error = anyhow!("`{name}` did not come from a registry or a URL");
        return Err(hinted(error, "`trommel tools add` installs a new version"));
    }
    let (mut exit, mut has_any) = (Exit::Done, false);
    for name in toolbox.added() {
        let updated = update(&name, args.yes, toolbox).await;
        has_any |=
            updated.with_context(|| format!("cannot update `{name}`")).unwrap_or_else(|error| {
                terminal::error(&error);
                exit = Exit::Failed;
                true
            });
    }
    if !has_any {
        terminal::status("nothing came from a registry or a URL");
    }
    Ok(exit)
}

/// Whether there was anywhere to ask.
async fn update(name: &str, yes: bool, toolbox: &Toolbox) -> Result<bool> {
    let (listing, none) = (toolbox.list().await?, Grants::default());
    let mut own = listing.tools.iter().filter(|tool| tool.plugin == name);
    if let Some(endpoint) = own.find_map(|tool| tool.endpoint()) {
        let added = toolbox.add_server(name, endpoint.clone(), &none).await?;
        return announce(name, &added, toolbox).await.map(|()| true);
    }
    let Some(old) = toolbox.receipt(name)?.filter(|it| it.digest.is_some()) else {
        return Ok(false);
    };
    let (component, new) = trommel_registry::pull(&old.source).await?;
    if new.digest == old.digest && toolbox.component(name).is_ok() {
        terminal::status(format!("`{name}` is up to date"));
    } else {
        install(&Component { name: name.into(), ..component }, &new, &none, yes, toolbox).await?;
    }
    Ok(true)
}
