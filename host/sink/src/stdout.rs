//! JSON Lines on stdout.

use std::fmt;
use std::io::{self, BufWriter, ErrorKind, Write};

use anyhow::{Error, Result};

use crate::encode::BUFFER;
use crate::{Checkpoint, Resumed, Sink};

/// Whoever read stdout has stopped, as `head` does. A reason to stop quietly.
#[derive(Debug)]
pub struct ClosedPipe;

impl fmt::Display for ClosedPipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("stdout was closed")
    }
}

impl std::error::Error for ClosedPipe {}

pub(crate) struct Stdout(BufWriter<io::Stdout>);

impl Stdout {
    pub(crate) fn new() -> Self {
        Self(BufWriter::with_capacity(BUFFER, io::stdout()))
    }
}

impl Sink for Stdout {
    fn write(&mut self, _input: Option<&str>, lines: &[u8]) -> Result<()> {
        self.0.write_all(lines).map_err(classify)
    }

    fn flush(&mut self) -> Result<()> {
        self.0.flush().map_err(classify)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.flush()
    }

    fn resume(&mut self, _stored: Option<&Checkpoint>) -> Result<Resumed> {
        Ok(Resumed { checkpoint: self.commit()?, starts_over: false, has_other_records: false })
    }

    fn commit(&mut self) -> Result<Checkpoint> {
        self.flush()?;
        Ok(Checkpoint::new(0, String::new()))
    }
}

fn classify(error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::BrokenPipe => ClosedPipe.into(),
        _ => Error::new(error).context("cannot write to stdout"),
    }
}
