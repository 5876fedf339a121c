//! `trommel build`: a source file or a plugin's folder, to a component.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use bytesize::ByteSize;
use trommel_compile::Language;
use trommel_error::usage;
use trommel_session::Session;

use super::plugin::{Plugin, Projects};
use crate::{Exit, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A source file, or a folder that `trommel new` made
    path: PathBuf,
    /// Where to write the component [default: beside the source]
    #[arg(short, long, value_name = "FILE.wasm")]
    out: Option<PathBuf>,
}

pub(crate) async fn run(args: Args, session: &Session) -> Result<Exit> {
    let plugin = Plugin::read(&args.path)?;
    let out = args.out.map_or_else(|| plugin.default_output(), Ok)?;
    if out.extension().is_none_or(|extension| extension != "wasm") {
        return Err(usage(anyhow!("the output `{}` must end in `.wasm`", out.display())));
    }
    let component = plugin.compile(session, Projects::Build).await?;
    trommel_files::replace(&out, &component)?;
    let size = ByteSize(component.len() as u64);
    terminal::status(format_args!("built {} `{}` ({size})", plugin.role.name(), out.display()));
    mention_caveat(plugin.language);
    Ok(Exit::Done)
}

pub(super) fn mention_caveat(language: Language) {
    if let Some(caveat) = language.caveat() {
        terminal::status(format_args!("note: {caveat}"));
    }
}
