//! The `trommel` command.

mod commands;
mod config;
mod context;
mod flags;
mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;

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
    let exit = runtime.block_on(cli.command.run(&context));
    // A read of stdin cannot be cancelled, and must not keep the process alive.
    runtime.shutdown_background();
    exit
}
