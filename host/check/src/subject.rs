//! What is checked.

use std::path::Path;

/// The text to check.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    pub text: &'a str,
    /// What findings call it.
    pub name: &'a str,
    /// Where its own modules lie, which are not to be taken for packages.
    pub folder: Option<&'a Path>,
    /// What it was written for, if that is known.
    pub task: Option<&'a str>,
}
