//! The `trommel` command.

mod commands;
mod exit;
mod flags;
mod interrupt;
mod progress;
mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use clap::Parser;
use etcetera::BaseStrategy;
use trommel_error::ErrorKind;
use trommel_sandbox::Precompiler;
use trommel_session::Session;

use crate::commands::Command;
use crate::exit::Exit;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Validated records from messy sources, through sandboxed extractors that a model writes once
#[derive(Parser)]
#[command(name = "trommel", version, max_term_width = 100)]
struct Cli {
    /// Work in DIR instead of the current folder
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    /// Log every guess, with the flag that overrules it
    #[arg(short, global = true)]
    verbose: bool,
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let exit = run(Cli::parse()).unwrap_or_else(|error| {
        if terminal::is_closed_pipe(&error) {
            return Exit::Done;
        }
        terminal::error(&error);
        if trommel_error::kind(&error) == Some(ErrorKind::Usage) {
            Exit::Usage
        } else {
            Exit::Failed
        }
    });
    ExitCode::from(exit as u8)
}

fn run(cli: Cli) -> Result<Exit> {
    if let Some(directory) = &cli.directory {
        std::env::set_current_dir(directory)
            .with_context(|| format!("cannot work in `{}`", directory.display()))?;
    }
    if cli.verbose {
        terminal::log_guesses();
    }
    let servers = Arc::<trommel_mcp::Client>::default();
    let session = Session { servers: Some(servers.clone()), ..session()? };
    let runtime = tokio::runtime::Runtime::new()?;
    let exit = runtime.block_on(async {
        let interruption = tokio::spawn(interrupt::end_of_command());
        let exit = tokio::select! {
            exit = cli.command.run(&session) => exit,
            _ = interruption => {
                terminal::status("interrupted");
                Ok(Exit::Interrupted)
            }
        };
        servers.close().await;
        exit
    });
    progress::clear();
    // A read of stdin cannot be cancelled, and must not keep the process alive.
    runtime.shutdown_background();
    exit
}

fn session() -> Result<Session> {
    // On Linux this stays the running program even when an upgrade replaces its file.
    let program =
        if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    Ok(Session {
        root: PathBuf::new(),
        home: folder("TROMMEL_HOME", |platform| platform.config_dir())?,
        cache: folder("TROMMEL_CACHE", |platform| platform.cache_dir())?,
        observer: Arc::new(progress::Terminal),
        precompiler: Some(Precompiler { program, args: vec!["precompile".into()] }),
        servers: None,
        arguments: std::env::args_os().map(|it| it.to_string_lossy().into_owned()).collect(),
    })
}

fn folder(variable: &str, default: fn(&dyn BaseStrategy) -> PathBuf) -> Result<PathBuf> {
    if let Some(path) = std::env::var_os(variable).filter(|path| !path.is_empty()) {
        return Ok(std::path::absolute(path)?);
    }
    let platform = etcetera::choose_base_strategy()
        .with_context(|| format!("there is no home folder, and `{variable}` is not set"))?;
    Ok(default(&platform).join("trommel"))
}
