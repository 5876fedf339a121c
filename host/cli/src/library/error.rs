use std::fmt;

use trommel_error::ErrorKind as Inner;

/// Why something could not be done. It displays with its causes and any hint.
#[derive(Debug)]
pub struct Error(pub(super) anyhow::Error);

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An option is not valid, or does not suit the others. The command exits with 2.
    Usage,
    /// The schema cannot be read, or is not valid.
    Schema,
    /// No source could be read.
    Source,
    /// The extractor cannot be loaded or written, or nearly every input fails.
    Extractor,
    /// A model is needed, and there is none or it does not answer.
    Model,
    /// The output or the report cannot be written.
    Output,
    /// The journal cannot be opened or written.
    Journal,
    /// Anything else. A later release may give it a kind of its own.
    Other,
}

impl Error {
    /// What it is about.
    pub fn kind(&self) -> ErrorKind {
        match trommel_error::kind(&self.0) {
            _ if trommel_model::Error::of(&self.0).is_some() => ErrorKind::Model,
            Some(Inner::Usage) => ErrorKind::Usage,
            Some(Inner::Schema) => ErrorKind::Schema,
            Some(Inner::Source) => ErrorKind::Source,
            Some(Inner::Extractor) => ErrorKind::Extractor,
            Some(Inner::Model) => ErrorKind::Model,
            Some(Inner::Output) => ErrorKind::Output,
            Some(Inner::Journal) => ErrorKind::Journal,
            None => ErrorKind::Other,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&trommel_error::without_credentials(&trommel_error::render(&self.0)))
    }
}

impl std::error::Error for Error {}
