//! Records that are handed on, and cannot be looked at again: stdout, or a channel.

use std::io::{self, ErrorKind, Write};

use anyhow::{Error, Result, ensure};
use futures::future::BoxFuture;
use tokio::task::spawn_blocking;

use crate::checkpoint::{Checkpoint, Resumed};
use crate::options::Destination;
use crate::sink::{Changes, Sink};

/// Whoever read the records has stopped, as `head` does. A reason to stop quietly.
#[derive(Debug, thiserror::Error)]
#[error("stdout was closed")]
pub struct ClosedPipe;

#[derive(Default)]
pub(crate) struct Stream {
    destination: Destination,
    pending: String,
    changes: Changes,
}

impl Stream {
    pub(crate) fn new(destination: Destination) -> Self {
        Self { destination, ..Self::default() }
    }
}

impl Sink for Stream {
    fn add(&mut self, _input: &str, lines: &str) -> Result<()> {
        self.pending.push_str(lines);
        self.changes.added += memchr::memchr_iter(b'\n', lines.as_bytes()).count() as u64;
        Ok(())
    }

    /// The old record cannot be taken back.
    fn supersede(&mut self, _old: u64, input: &str, record: &str) -> Result<()> {
        if record.is_empty() { Ok(()) } else { self.add(input, &format!("{record}\n")) }
    }

    fn deliver(&mut self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async {
            match &self.destination {
                Destination::Channel(channel) => {
                    for line in self.pending.lines() {
                        channel.send(serde_json::from_str(line)?).await.or(Err(ClosedPipe))?;
                    }
                }
                Destination::AcknowledgedStdout if !self.pending.is_empty() => {
                    self.pending.push('\n');
                    print(&self.pending)?;
                    let answer = spawn_blocking(|| io::stdin().read_line(&mut String::new()));
                    ensure!(answer.await?? > 0, ClosedPipe);
                }
                _ => print(&self.pending)?,
            }
            self.pending.clear();
            Ok(())
        })
    }

    /// Records are delivered before their commit is staged.
    fn resume(&mut self, _: Option<&Checkpoint>, staged: Option<&Checkpoint>) -> Result<Resumed> {
        Ok(Resumed { is_staged_done: staged.is_some(), ..Resumed::default() })
    }

    fn prepare(&mut self) -> Result<Checkpoint> {
        Ok(Checkpoint::new(0, String::new()))
    }

    fn changes(&self) -> Changes {
        self.changes
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let printed = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush());
    printed.map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => ClosedPipe.into(),
        _ => Error::new(error).context("cannot write to stdout"),
    })
}
