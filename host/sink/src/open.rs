use anyhow::{Context, Result};

use crate::append::Append;
use crate::checkpoint::{Checkpoint, Resumed};
use crate::lock::Lock;
use crate::options::{Format, Options};
use crate::replace::Replace;
use crate::sink::Sink;
use crate::sqlite::Sqlite;
use crate::stdout::Stdout;

/// Checks `options`, reporting mistakes as wrong usage, and locks the output.
pub fn open(options: Options) -> Result<Box<dyn Sink>> {
    let format = options.format()?;
    let Some(path) = options.file() else { return Ok(Box::new(Stdout::new())) };
    let open = || -> Result<Box<dyn Sink>> {
        let lock = Lock::acquire(path)?;
        Ok(match format {
            Format::Sqlite => Box::new(Sqlite::open(lock, &options)?),
            Format::Text(syntax) if options.incremental => {
                Box::new(Append::open(lock, syntax, &options.columns)?)
            }
            Format::Text(syntax) => Box::new(Replace::open(lock, syntax, &options.columns)?),
        })
    };
    let failure = format!("cannot write `{}`", path.display());
    Ok(Box::new(Named { sink: open().context(failure.clone())?, failure }))
}

/// Names the file in every error.
struct Named {
    sink: Box<dyn Sink>,
    failure: String,
}

impl Sink for Named {
    fn write(&mut self, input: Option<&str>, lines: &[u8]) -> Result<()> {
        self.sink.write(input, lines).with_context(|| self.failure.clone())
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.sink.finish().context(self.failure)
    }

    fn flush(&mut self) -> Result<()> {
        self.sink.flush().with_context(|| self.failure.clone())
    }

    fn resume(&mut self, stored: Option<&Checkpoint>) -> Result<Resumed> {
        let checked = stored.map_or(Ok(()), Checkpoint::check);
        checked.and_then(|()| self.sink.resume(stored)).with_context(|| self.failure.clone())
    }

    fn commit(&mut self) -> Result<Checkpoint> {
        self.sink.commit().with_context(|| self.failure.clone())
    }
}
