//! The child process in which components are compiled to native code, from stdin to stdout.

use std::io::{self, Read, Write};

use anyhow::Result;
use trommel_sandbox::{Precompiler, Sandbox};

use crate::Exit;
use crate::context::Context;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_: Args, _: &Context) -> Result<Exit> {
    let mut wasm = Vec::new();
    io::stdin().read_to_end(&mut wasm)?;
    let mut stdout = io::stdout().lock();
    stdout.write_all(&trommel_sandbox::precompile(&wasm)?)?;
    stdout.flush()?;
    Ok(Exit::Done)
}

impl Context {
    /// The sandbox, which compiles through this command.
    pub(crate) fn sandbox(&self) -> Result<Sandbox> {
        // On Linux this stays the running program even when an upgrade replaces its file.
        let program = if cfg!(target_os = "linux") {
            "/proc/self/exe".into()
        } else {
            std::env::current_exe()?
        };
        let precompiler = Precompiler { program, args: vec!["precompile".into()] };
        Ok(Sandbox::new(&self.cache)?.with_precompiler(precompiler))
    }
}
