use std::path::Path;

use anyhow::Result;

use crate::file::TextFile;
use crate::lock::Lock;
use crate::options::{Destination, Format, Options};
use crate::postgres::Postgres;
use crate::sink::Sink;
use crate::sqlite::Sqlite;
use crate::stream::Stream;
use crate::whole_file::WholeFile;

/// Checks `options`, reporting mistakes as wrong usage, and locks the output. A relative path
/// starts from `root`. The caller names the output in errors.
pub fn open(root: &Path, options: &Options) -> Result<Box<dyn Sink>> {
    Ok(match (&options.destination, options.format()?) {
        (Destination::Stdout | Destination::AcknowledgedStdout | Destination::Channel(_), _) => {
            Box::new(Stream::new(options.destination.clone()))
        }
        (Destination::Postgres(url), _) => Box::new(Postgres::open(url, options)?),
        (Destination::File(path), Format::Whole(container)) => {
            Box::new(WholeFile::open(Lock::acquire(root, path)?, container, options)?)
        }
        (Destination::File(path), Format::Table) => {
            Box::new(Sqlite::open(Lock::acquire(root, path)?, options)?)
        }
        (Destination::File(path), Format::Text(syntax)) => {
            Box::new(TextFile::open(Lock::acquire(root, path)?, syntax, options)?)
        }
    })
}
