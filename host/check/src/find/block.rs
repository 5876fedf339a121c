//! One piece of code in a text.

use trommel_compile::Language;

/// A stretch of code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Block {
    pub(super) language: Language,
    pub(super) code: String,
    /// The session at Python's prompt that `code` was typed in, if there was one.
    pub(super) session: Option<String>,
    /// Its author marked it to be left out.
    pub(crate) is_ignored: bool,
    /// The line of the text, from 1, on which it starts.
    pub(super) line: usize,
}
