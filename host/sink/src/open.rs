use std::path::Path;

use anyhow::Result;

use crate::file::TextFile;
use crate::lock::Lock;
use crate::options::{Destination, Format, Options};
use crate::sink::Sink;
use crate::sqlite::Sqlite;
use crate::stream::Stream;

/// Checks `options`, reporting mistakes as wrong usage, and locks the output. A relative path
/// starts from `root`. The caller names the output in errors.
pub fn open(root: &Path, options: &Options) -> Result<Box<dyn Sink>> {
    Ok(match (&options.destination, options.format()?) {
        (Destination::Stdout, _) => Box::new(Stream::new(None)),
        (Destination::Channel(channel), _) => Box::new(Stream::new(Some(channel.clone()))),
        (Destination::File(path), Format::Sqlite) => {
            Box::new(Sqlite::open(Lock::acquire(root, path)?, options)?)
        }
        (Destination::File(path), Format::Text(syntax)) => {
            Box::new(TextFile::open(Lock::acquire(root, path)?, syntax, options)?)
        }
    })
}
