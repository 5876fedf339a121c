//! The `trommel` command.

mod commands;
mod config;
mod context;
mod extraction_tool;
mod flags;
mod journal;
mod progress;
mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, Result};
use clap::Parser;

use crate::commands::Command;
use crate::context::Context;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Validated records from messy sources, through sandboxed extractors that a model writes once
#[derive(Parser)]
#[command(name = "trommel", version, max_term_width = 100)]
struct Cli {
    /// Work in DIR instead of the current folder
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

/// How a command ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    /// Output was written, but something needs attention.
    Attention = 3,
    /// As a shell reports Ctrl-C.
    Interrupted = 130,
}

fn main() -> ExitCode {
    let exit = run(Cli::parse()).unwrap_or_else(|error| {
        if terminal::is_closed_pipe(&error) {
            return Exit::Done;
        }
        terminal::error(&error);
        if trommel_error::is_usage(&error) { Exit::Usage } else { Exit::Failed }
    });
    ExitCode::from(exit as u8)
}

fn run(cli: Cli) -> Result<Exit> {
    if let Some(directory) = &cli.directory {
        std::env::set_current_dir(directory)
            .with_context(|| format!("cannot work in `{}`", directory.display()))?;
    }
    let context = Context::from_environment()?;
    let runtime = tokio::runtime::Runtime::new()?;
    let exit = runtime.block_on(async {
        let interruption = tokio::spawn(interruption());
        tokio::select! {
            exit = cli.command.run(&context) => exit,
            _ = interruption => {
                terminal::status("interrupted");
                Ok(Exit::Interrupted)
            }
        }
    });
    // A read of stdin cannot be cancelled, and must not keep the process alive.
    runtime.shutdown_background();
    exit
}

/// Ends at a signal, so that the command is dropped: that stops its children and spares the output.
async fn interruption() {
    if signal().await.is_err() {
        std::future::pending::<()>().await;
    }
    // A command that is blocked, as on a question, cannot be dropped.
    std::thread::spawn(|| {
        std::thread::sleep(Duration::from_secs(1));
        std::process::exit(Exit::Interrupted as i32);
    });
}

#[cfg(unix)]
async fn signal() -> std::io::Result<()> {
    let mut termination =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    tokio::select! {
        result = tokio::signal::ctrl_c() => result,
        _ = termination.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
async fn signal() -> std::io::Result<()> {
    tokio::signal::ctrl_c().await
}
