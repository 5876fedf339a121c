//! The `trommel` command.

mod commands;
mod exit;
mod flags;
mod progress;
mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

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
    let session = session()?;
    let runtime = tokio::runtime::Runtime::new()?;
    let exit = runtime.block_on(async {
        let interruption = tokio::spawn(interruption());
        tokio::select! {
            exit = cli.command.run(&session) => exit,
            _ = interruption => {
                terminal::status("interrupted");
                Ok(Exit::Interrupted)
            }
        }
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
