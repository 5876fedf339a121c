//! How trommel words a failure: what went wrong, its causes, then a `hint:` with the fix.
//!
//! Errors are [`anyhow::Error`]s. [`Hint::hint`] attaches advice to one, [`usage`] marks one as
//! the caller's mistake, and [`render`] lays it out for a person.

mod secrets;

use std::borrow::Cow;
use std::fmt::{self, Display, Write as _};

use anyhow::{Error, Result};

pub use self::secrets::{MASK, Secrets, without_credentials};

/// Stands in for `error` in a chain, adding something that is not part of its message.
#[derive(Debug)]
struct Marked {
    error: Error,
    mark: Mark,
}

#[derive(Debug)]
enum Mark {
    Hint(String),
    Kind(ErrorKind),
}

/// What an error is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The caller's mistake, which has an exit code of its own.
    Usage,
    Schema,
    Source,
    Extractor,
    Model,
    Output,
    Journal,
}

impl Display for Marked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.error)
    }
}

impl std::error::Error for Marked {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.error.source()
    }
}

/// Attaches advice to the error of a `Result`.
pub trait Hint<T> {
    /// Says what to do about the error, if there is one.
    fn hint(self, hint: impl Into<String>) -> Result<T>;
}

impl<T, E: Into<Error>> Hint<T> for Result<T, E> {
    fn hint(self, hint: impl Into<String>) -> Result<T> {
        self.map_err(|error| hinted(error.into(), hint))
    }
}

/// `error`, with what to do about it.
pub fn hinted(error: Error, hint: impl Into<String>) -> Error {
    Marked { error, mark: Mark::Hint(hint.into()) }.into()
}

/// Marks `error` as wrong usage.
pub fn usage(error: Error) -> Error {
    of_kind(ErrorKind::Usage)(error)
}

/// Marks an error as being of `kind`, unless it has one.
pub fn of_kind(kind: ErrorKind) -> impl Fn(Error) -> Error {
    move |error| Marked { error, mark: Mark::Kind(kind) }.into()
}

/// The kind that `error` was first given.
pub fn kind(error: &Error) -> Option<ErrorKind> {
    let kinds = marks(error).filter_map(|mark| match mark {
        Mark::Kind(kind) => Some(*kind),
        Mark::Hint(_) => None,
    });
    kinds.last()
}

/// The advice attached to `error`, outermost first.
pub fn hints(error: &Error) -> impl Iterator<Item = &str> {
    marks(error).filter_map(|mark| match mark {
        Mark::Hint(hint) => Some(hint.as_str()),
        Mark::Kind(_) => None,
    })
}

/// The first cause of type `E`. Unlike `downcast_ref`, it sees through hints.
pub fn cause<E: std::error::Error + 'static>(error: &Error) -> Option<&E> {
    layers(error).find_map(|layer| layer.downcast_ref())
}

fn marks(error: &Error) -> impl Iterator<Item = &Mark> {
    layers(error).filter_map(|layer| Some(&layer.downcast_ref::<Marked>()?.mark))
}

fn layers(error: &Error) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
    std::iter::successors(error.chain().next(), |layer| match layer.downcast_ref::<Marked>() {
        Some(marked) => marked.error.chain().next(),
        None => layer.source(),
    })
}

/// The message, then a line for each cause and each hint.
pub fn render(error: &Error) -> String {
    let mut text = error.to_string();
    for cause in error.chain().skip(1) {
        let _ = write!(text, "\n  caused by: {cause}");
    }
    for hint in hints(error) {
        let _ = write!(text, "\nhint: {hint}");
    }
    text
}

/// `text` with whatever could steer a terminal escaped. Line breaks and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(steers) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if steers(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped.into()
}

/// The first `limit` characters of `text`, with `…` if there were more.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// A count with its noun: `1 input`, `2 inputs`.
pub fn counted<N: Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    let plural = if count == N::from(1) { "" } else { "s" };
    format!("{count} {noun}{plural}")
}

pub type Waiting = Box<dyn Send + Sync>;

/// Hears of work as it goes. By default nobody is listening.
pub trait Observer: Send + Sync {
    fn note(&self, _message: &str) {}

    fn warn(&self, _message: &str) {}

    /// `share` is how much of the work is done, from 0 to 1, if that is known.
    fn progress(&self, _message: fmt::Arguments<'_>, _share: Option<f64>) {}

    /// Something slow goes on until the result is dropped.
    fn wait(&self, _what: &str) -> Waiting {
        Box::new(())
    }

    /// Asks a person for a yes or a no. `None` if there is nobody to ask.
    fn confirm(&self, _question: &str) -> Option<bool> {
        None
    }
}
