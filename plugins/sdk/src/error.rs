//! An error that remembers the author's line.

use std::fmt::{self, Display};
use std::panic::Location;

/// What a plugin's functions return.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an input or a call failed. `?` makes one from any error or string.
#[derive(Clone)]
pub struct Error {
    message: String,
    at: &'static Location<'static>,
}

impl Error {
    /// An error that says `message`.
    #[track_caller]
    pub fn msg(message: impl Display) -> Self {
        Self { message: message.to_string(), at: Location::caller() }
    }

    /// The message, and the line if it is in the author's file.
    pub(crate) fn report(&self) -> String {
        // trommel compiles that file under a bare name. Lines of the SDK or of a bundled plugin
        // would help nobody.
        if self.at.file().contains(['/', '\\']) {
            return self.message.clone();
        }
        format!("{} (at {}:{})", self.message, self.at.file(), self.at.line())
    }
}

/// Moves an error that arose inside the SDK to the line that called the SDK.
#[track_caller]
pub(crate) fn blame_caller<T>(result: Result<T>) -> Result<T> {
    let at = Location::caller();
    result.map_err(|error| Error { at, ..error })
}

impl<E: Into<Box<dyn std::error::Error>>> From<E> for Error {
    #[track_caller]
    fn from(error: E) -> Self {
        Self::msg(error.into())
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report())
    }
}

/// Explains a `None` or an `Err`.
pub trait Context<T>: Sized {
    /// Turns a failure into an error that starts with `message`.
    #[track_caller]
    fn context(self, message: impl Display) -> Result<T> {
        self.with_context(|| message)
    }

    /// Like [`context`](Self::context), but words the message only on failure.
    #[track_caller]
    fn with_context<M: Display>(self, message: impl FnOnce() -> M) -> Result<T>;
}

impl<T> Context<T> for Option<T> {
    fn with_context<M: Display>(self, message: impl FnOnce() -> M) -> Result<T> {
        match self {
            Some(value) => Ok(value),
            None => Err(Error::msg(message())),
        }
    }
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn with_context<M: Display>(self, message: impl FnOnce() -> M) -> Result<T> {
        match self {
            Ok(value) => Ok(value),
            Err(cause) => Err(Error::msg(format_args!("{}: {cause}", message()))),
        }
    }
}

/// Returns an error, worded as with `format!`.
#[macro_export]
macro_rules! bail {
    ($format:literal $($arguments:tt)*) => {
        return ::std::result::Result::Err($crate::Error::msg(::std::format!($format $($arguments)*)))
    };
    ($message:expr $(,)?) => {
        return ::std::result::Result::Err($crate::Error::msg($message))
    };
}

/// Returns an error unless a condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr $(,)?) => {
        $crate::ensure!($condition, "expected `{}`", ::std::stringify!($condition))
    };
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            $crate::bail!($($message)+);
        }
    };
}
