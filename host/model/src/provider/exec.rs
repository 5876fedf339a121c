//! A command as a model: the conversation goes to its stdin, and its stdout is the reply.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

#[cfg(unix)]
use super::watchdog::Watchdog;
use super::{Call, Draft, Failure, MAX_REPLY_BYTES};
use crate::Settings;

pub(crate) struct Exec {
    command: String,
    folder: PathBuf,
    timeout: Duration,
}

impl Exec {
    pub(super) fn new(command: &str, settings: &Settings, root: &Path) -> Self {
        Self {
            command: command.into(),
            folder: root.join("."),
            timeout: Duration::from_secs(settings.timeout_seconds.get()),
        }
    }

    pub(super) async fn answer(
        &self,
        call: Call<'_>,
        draft: &mut Draft<'_>,
    ) -> Result<(), Failure> {
        if !call.request.tools.is_empty() {
            return Err(Failure::permanent("an `exec:` model cannot call tools"));
        }
        let output = tokio::time::timeout(self.timeout, self.run(call.request.to_string())).await;
        let output = output.map_err(|_| {
            let seconds = self.timeout.as_secs();
            Failure::permanent(format!("the model's command was still running after {seconds} s"))
                .hint("raise `timeout_seconds` under `[providers.exec]` in `config.toml`")
        })?;
        let output = output
            .map_err(|error| Failure::permanent(format!("the model's command failed: {error}")))?;
        if !output.status.success() {
            let complaint = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
            let complaint = String::from_utf8_lossy(complaint);
            let lines: Vec<_> = complaint.trim().lines().collect();
            let ending = lines[lines.len().saturating_sub(3)..].join("; ");
            let message = format!("the model's command failed ({}): {ending}", output.status);
            return Err(Failure::permanent(message.trim_end_matches([':', ' '])).hint(
                "the command after `exec:` must read a prompt on stdin and print its reply",
            ));
        }
        draft.say(&String::from_utf8_lossy(&output.stdout));
        Ok(())
    }

    async fn run(&self, prompt: String) -> io::Result<Output> {
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
        let mut command = Command::new(shell);
        #[cfg(unix)]
        let mut watchdog = Watchdog::start(&mut command)?;
        let mut child = command
            .args([flag, &self.command])
            .current_dir(&self.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(cfg!(not(unix)))
            .spawn()?;
        #[cfg(unix)]
        watchdog.tell(child.id()).await?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((mut stdin, stdout), stderr) = pipes.expect("all three were piped");
        let write = async move {
            // A command may answer without reading it all; its exit status says how it went.
            let _ = stdin.write_all(prompt.as_bytes()).await;
            Ok(())
        };
        let ((), stdout, stderr) = tokio::try_join!(write, read(stdout), read(stderr))?;
        let status = child.wait().await?;
        #[cfg(unix)]
        watchdog.tell(None).await?;
        Ok(Output { status, stdout, stderr })
    }
}

async fn read(pipe: impl AsyncRead + Unpin) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if pipe.take(MAX_REPLY_BYTES + 1).read_to_end(&mut bytes).await? as u64 > MAX_REPLY_BYTES {
        return Err(io::Error::other(format!(
            "it printed more than {} MiB",
            MAX_REPLY_BYTES >> 20
        )));
    }
    Ok(bytes)
}
