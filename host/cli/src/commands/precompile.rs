//! The child process in which components are compiled to native code, from stdin to stdout.

use std::io::{self, Read, Write};

use anyhow::Result;
use trommel_session::Session;

use crate::Exit;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_: Args, _: &Session) -> Result<Exit> {
    let mut wasm = Vec::new();
    io::stdin().read_to_end(&mut wasm)?;
    let mut stdout = io::stdout().lock();
    stdout.write_all(&trommel_sandbox::precompile(&wasm)?)?;
    stdout.flush()?;
    Ok(Exit::Done)
}
