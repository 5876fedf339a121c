//! Ends a command and all that it started, however trommel lets go of it or dies.

use std::io;
use std::process::Stdio;

use tokio::io::AsyncWriteExt;
use tokio::process::{ChildStdin, Command};

/// Once its stdin closes, it kills the last process that it was told of, with its descendants, and
/// then its own process group.
const SCRIPT: &str = r#"while read -r line; do last=$line; done
end() { kill -STOP "$1"; for child in $(pgrep -P "$1"); do end "$child"; done; kill -KILL "$1"; }
[ -z "$last" ] || end "$last"
kill -KILL 0"#;

pub(super) struct Watchdog(Option<ChildStdin>);

impl Watchdog {
    /// Puts `command` in its process group. Under a terminal that stays in ours instead, so that it
    /// can ask for a password and Ctrl-C reaches it.
    pub(super) fn start(command: &mut Command) -> io::Result<Self> {
        let mut shell = Command::new("sh")
            .args(["-c", SCRIPT])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        if std::fs::File::open("/dev/tty").is_err() {
            command.process_group(shell.id().unwrap_or_default().cast_signed());
        }
        Ok(Self(shell.stdin.take()))
    }

    /// Says which process runs. After it has ended, its number may be another's.
    pub(super) async fn tell(&mut self, process: Option<u32>) -> io::Result<()> {
        let line = process.map_or(String::new(), |it| it.to_string()) + "\n";
        match &mut self.0 {
            Some(stdin) => stdin.write_all(line.as_bytes()).await,
            None => Ok(()),
        }
    }
}
