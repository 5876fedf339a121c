//! Where records go: stdout, a file in the format its extension names, or a SQLite table.
//!
//! A plain run opens a [`Sink`], [writes](Sink::write) and [finishes](Sink::finish); until then
//! the old output is untouched.
//!
//! An incremental run opens, [resumes](Sink::resume) from its stored [`Checkpoint`], and repeats:
//! [write some inputs](Sink::write_input), [commit](Sink::commit), then store the new checkpoint
//! together with which inputs are done. Wherever it is killed, the next run undoes or replaces
//! what came after the stored checkpoint, so every record is there exactly once.

mod append;
mod checkpoint;
mod csv;
mod encode;
mod lock;
mod options;
mod record;
mod replace;
mod sqlite;
mod stdout;
mod table;
mod xml;
mod yaml;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use self::append::Append;
pub use self::checkpoint::{Checkpoint, Resumed};
use self::lock::Lock;
use self::options::Format;
pub use self::options::{Column, ColumnType, Options};
use self::replace::Replace;
use self::sqlite::Sqlite;
pub use self::stdout::ClosedPipe;
use self::stdout::Stdout;

/// The SQLite table, unless another is named.
pub const DEFAULT_TABLE: &str = "records";

/// An open output. While it lives, no other run can write to the same file.
pub struct Sink {
    output: Box<dyn Output>,
    path: Option<PathBuf>,
}

/// What each kind of output does for the [`Sink`] method of the same name.
trait Output: Send {
    fn write(&mut self, input: Option<&str>, lines: &[u8]) -> Result<()>;

    fn finish(self: Box<Self>) -> Result<()>;

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn resume(&mut self, _stored: Option<&Checkpoint>) -> Result<Resumed> {
        bail!("only an incremental run can resume")
    }

    fn commit(&mut self) -> Result<Checkpoint> {
        bail!("only an incremental run can commit")
    }
}

impl Sink {
    /// Checks `options`, reporting mistakes as wrong usage, and locks the output.
    pub fn open(options: Options) -> Result<Self> {
        let format = options.format()?;
        let Some(path) = options.file() else {
            return Ok(Self { output: Box::new(Stdout::new()), path: None });
        };
        let open = || -> Result<Box<dyn Output>> {
            let lock = Lock::acquire(path)?;
            Ok(match format {
                Format::Sqlite => Box::new(Sqlite::open(lock, &options)?),
                Format::Text(syntax) if options.incremental => {
                    Box::new(Append::open(lock, syntax, &options.columns)?)
                }
                Format::Text(syntax) => Box::new(Replace::open(lock, syntax, &options.columns)?),
            })
        };
        let path = Some(path.to_owned());
        Ok(Self { output: explain(open(), &path)?, path })
    }

    /// Writes any number of records: valid JSON Lines, each line an object and ended by `\n`.
    ///
    /// Fails with [`ClosedPipe`] once nobody reads stdout.
    pub fn write(&mut self, lines: &[u8]) -> Result<()> {
        explain(self.output.write(None, lines), &self.path)
    }

    /// Hands buffered records to whoever follows stdout or a growing file.
    pub fn flush(&mut self) -> Result<()> {
        explain(self.output.flush(), &self.path)
    }

    /// Puts the new output in place of the old, atomically.
    ///
    /// An incremental run calls this after it has stored its last checkpoint.
    pub fn finish(self) -> Result<()> {
        explain(self.output.finish(), &self.path)
    }

    /// Starts an incremental run from the checkpoint that the last one stored.
    ///
    /// Read `stored` after [`open`](Self::open): until then another run may move it on.
    pub fn resume(&mut self, stored: Option<&Checkpoint>) -> Result<Resumed> {
        let resumed =
            stored.map_or(Ok(()), Checkpoint::check).and_then(|()| self.output.resume(stored));
        explain(resumed, &self.path)
    }

    /// Writes all the records of one input, even if there are none: in SQLite they replace the rows
    /// written under the same `key` before.
    pub fn write_input(&mut self, key: &str, lines: &[u8]) -> Result<()> {
        explain(self.output.write(Some(key), lines), &self.path)
    }

    /// Makes what an incremental run has written durable.
    pub fn commit(&mut self) -> Result<Checkpoint> {
        explain(self.output.commit(), &self.path)
    }
}

fn explain<T>(result: Result<T>, path: &Option<PathBuf>) -> Result<T> {
    match path {
        Some(path) => result.with_context(|| format!("cannot write `{}`", path.display())),
        None => result,
    }
}
