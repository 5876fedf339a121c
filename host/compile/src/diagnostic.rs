//! What is wrong with a source file.

use std::fmt::{self, Display};

use serde::Serialize;
use trommel_error::{clip, counted};

/// Later errors mostly follow from the first few.
const MAX_SHOWN: usize = 8;
const MAX_SHOWN_CHARS: usize = 3000;

/// A place in the author's file. Both numbers count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// One error in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    /// The error in one line.
    pub message: String,
    /// The compiler's name for this kind of error, such as `E0308`.
    pub code: Option<String>,
    /// Absent if the error is about the file as a whole.
    pub position: Option<Position>,
    /// The error with the code that it concerns and any advice, for a person or a model.
    pub rendered: String,
}

impl Diagnostic {
    /// An error about the file as a whole.
    pub fn general(message: impl Into<String>) -> Self {
        let message = message.into();
        Self { rendered: format!("error: {message}"), message, code: None, position: None }
    }

    /// An error at `position` in `text`, which is shown as the file `name`.
    pub fn at(message: impl Into<String>, name: &str, text: &str, position: Position) -> Self {
        let Position { line, column } = position;
        let code = clip(text.lines().nth(line.saturating_sub(1)).unwrap_or_default(), 200);
        let mut diagnostic = Self { position: Some(position), ..Self::general(message) };
        diagnostic.rendered += &format!("\n --> {name}:{line}:{column}\n{line} | {code}");
        diagnostic
    }

    /// What a build tool printed, from its first error on.
    pub(crate) fn of_log(log: &str) -> Self {
        let start = if log.starts_with("error") { 0 } else { log.find("\nerror").unwrap_or(0) };
        let rendered = log[start..].trim().to_owned();
        Self {
            rendered: rendered.clone(),
            ..Self::general(rendered.lines().next().unwrap_or_default())
        }
    }

    /// Adds advice to the rendered text.
    pub fn help(mut self, help: &str) -> Self {
        self.rendered += &format!("\nhelp: {help}");
        self
    }
}

/// The errors in a source file. Displays the first few in full.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    /// Whether the file is free of errors.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the file asks for a module or a package that one file cannot have.
    pub fn want_more_files(&self) -> bool {
        let signs = ["a plugin is one file", "in this one file", "the only crates are"];
        self.0.iter().any(|error| signs.iter().any(|sign| error.rendered.contains(sign)))
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.0.iter().take(MAX_SHOWN);
        let mut parts: Vec<_> = shown.map(|error| clip(&error.rendered, MAX_SHOWN_CHARS)).collect();
        if self.0.len() > MAX_SHOWN {
            parts.push(format!("and {}", counted(self.0.len() - MAX_SHOWN, "more error")).into());
        }
        f.write_str(&parts.join("\n\n"))
    }
}

impl std::error::Error for Diagnostics {}
