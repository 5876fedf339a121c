//! `trommel completions`

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;
use trommel_session::Session;

use crate::{Cli, Exit};

#[derive(clap::Args)]
pub(crate) struct Args {
    shell: clap_complete::Shell,
}

pub(crate) async fn run(args: Args, _: &Session) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "trommel", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(Exit::Done)
}
