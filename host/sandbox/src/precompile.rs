//! Compiling to native code in a child process. Cranelift can be neither metered nor cancelled,
//! but a process can be limited and killed.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::engine;

/// A Python component takes about 20 s on one core.
const TIMEOUT: Duration = Duration::from_secs(600);

/// A command that reads a component on stdin and writes what [`precompile`] returns to stdout.
///
/// What it writes is run as native code, so it must be this very program.
#[derive(Clone, Debug)]
pub struct Precompiler {
    pub program: PathBuf,
    pub args: Vec<OsString>,
}

impl Precompiler {
    pub(crate) async fn run(&self, wasm: &[u8]) -> Result<Vec<u8>> {
        let mut child = Command::new(&self.program)
            .args(&self.args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .with_context(|| format!("cannot start `{}`", self.program.display()))?;
        let mut stdin = child.stdin.take().context("the compiler has no input")?;
        let feed = async move { stdin.write_all(wasm).await };
        let finished = async { tokio::join!(feed, child.wait_with_output()) };
        let (fed, output) = tokio::time::timeout(TIMEOUT, finished)
            .await
            .map_err(|_| anyhow!("compiling it took longer than {TIMEOUT:?}"))?;
        let output = output?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            match complaint.trim().trim_start_matches("error: ") {
                "" => bail!("the compiler stopped with {}", output.status),
                complaint => bail!("{}", trommel_error::clip(complaint, 1000)),
            }
        }
        fed?;
        Ok(output.stdout)
    }
}

/// Compiles `wasm` as the child process of a [`Precompiler`], whose memory it first limits.
pub fn precompile(wasm: &[u8]) -> Result<Vec<u8>> {
    #[cfg(target_os = "linux")]
    limit_memory()?;
    Ok(engine::new()?.precompile_component(wasm)?)
}

#[cfg(target_os = "linux")]
fn limit_memory() -> std::io::Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    const MEMORY: u64 = 8 << 30;
    let limit = getrlimit(Resource::Data);
    let current = Some(limit.current.map_or(MEMORY, |current| current.min(MEMORY)));
    Ok(setrlimit(Resource::Data, Rlimit { current, ..limit })?)
}
