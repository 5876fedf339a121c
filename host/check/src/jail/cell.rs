//! A program to confine, and its limits.

use std::path::{Path, PathBuf};
use std::time::Duration;

/// Of each stream.
pub(super) const MAX_OUTPUT: u64 = 1 << 20;

/// Threads count too.
pub(super) const MAX_PROCESSES: u32 = 64;

/// What a program may spend.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub timeout: Duration,
    /// In bytes, for all its processes together.
    pub memory: u64,
}

/// A program, and all that it sees besides the system's own programs and libraries.
pub(crate) struct Cell<'a> {
    pub(super) executable: &'a Path,
    /// Each stays at its own path.
    pub(super) readable: Vec<PathBuf>,
    pub(crate) arguments: Vec<&'a str>,
    /// The names in its working folder, and what is behind them. They cannot be changed.
    pub(crate) files: Vec<(&'a str, PathBuf)>,
}

impl<'a> Cell<'a> {
    pub(crate) fn new(executable: &'a Path, readable: Vec<PathBuf>) -> Self {
        Self { executable, readable, arguments: Vec::new(), files: Vec::new() }
    }
}
