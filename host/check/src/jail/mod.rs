//! Runs a program that is not trusted, under bubblewrap.

mod cell;
mod memory;
mod outcome;
mod walls;

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tokio::io::{AsyncRead, AsyncReadExt};
use trommel_error::Hint;

pub(crate) use self::cell::Cell;
pub use self::cell::Limits;
use self::cell::{MAX_OUTPUT, MAX_PROCESSES};
use self::outcome::{Outcome, Stop};
use self::walls::Walls;
use crate::Evaluation;

/// For finding out whether bubblewrap works, whatever the program's own limits are.
const TRIAL: Limits = Limits { timeout: Duration::from_secs(60), memory: 256 << 20 };

/// A bubblewrap that is known to work here.
pub(crate) struct Jail {
    walls: Walls,
    limits: Limits,
}

impl Jail {
    pub(crate) async fn new(limits: Limits) -> Result<Self> {
        let trial = async {
            let walls = Walls::find()?;
            let cell =
                Cell { arguments: vec!["--version"], ..Cell::new(&walls.prlimit, Vec::new()) };
            let outcome = execute(&walls, &cell, TRIAL).await?;
            if outcome.stop != Stop::Exited(0) {
                bail!("bubblewrap does not work here: {}", outcome.stderr.trim());
            }
            Ok(walls)
        };
        let walls =
            trial.await.context("cannot run code, which is only ever done under bubblewrap");
        let walls = walls.hint(
            "install `bubblewrap` 0.8 or later on Linux and allow it user namespaces, or leave out `--run`",
        )?;
        Ok(Self { walls, limits })
    }

    pub(crate) async fn run(&self, cell: Cell<'_>) -> Result<Evaluation> {
        for (_, file) in cell.files.iter().filter(|(_, path)| path.is_file()) {
            open_to_all(file)?;
        }
        Ok(execute(&self.walls, &cell, self.limits).await?.evaluation(self.limits))
    }
}

/// Lets a program read all under `path`, though it runs as another user.
pub(crate) fn open_to_all(path: &Path) -> Result<()> {
    #[cfg(unix)]
    for entry in walkdir::WalkDir::new(path) {
        use std::os::unix::fs::PermissionsExt;
        let entry = entry?;
        if !entry.path_is_symlink() {
            fs::set_permissions(entry.path(), fs::Permissions::from_mode(0o755))?;
        }
    }
    Ok(())
}

async fn execute(walls: &Walls, cell: &Cell<'_>, limits: Limits) -> Result<Outcome> {
    let mut command = walls.around(cell, limits);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // Everything inside dies with bubblewrap.
    let mut child = command.kill_on_drop(true).spawn().context("cannot start bubblewrap")?;
    let id = child.id().context("bubblewrap has no process id")?;
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let (out, err) = (child.stdout.take(), child.stderr.take());
    let output = async { tokio::try_join!(keep(out, &mut stdout), keep(err, &mut stderr)) };
    let end = async {
        match output.await {
            // A shell's way to report a signal, which is also bubblewrap's.
            Ok(_) => {
                child.wait().await.map(|status| Stop::Exited(status.code().unwrap_or(128 + 9)))
            }
            Err(_) => Ok(Stop::Output),
        }
    };
    let stop = tokio::select! {
        stop = end => stop?,
        () = tokio::time::sleep(limits.timeout) => Stop::Time,
        () = memory::exceeded(id, limits.memory) => Stop::Memory,
    };
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(Outcome { stop, stdout: text(&stdout), stderr: text(&stderr) })
}

/// Reads `stream` to its end, or fails once it is too long.
async fn keep(stream: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) -> Result<()> {
    let Some(stream) = stream else { return Ok(()) };
    let length = stream.take(MAX_OUTPUT + 1).read_to_end(kept).await?;
    ensure!(length as u64 <= MAX_OUTPUT, "there is too much output");
    Ok(())
}

/// Fails unless a program can really be run as `--run` confines it.
pub async fn can_run() -> Result<()> {
    Jail::new(TRIAL).await.map(drop)
}
