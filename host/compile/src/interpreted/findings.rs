//! Errors as the build steps print them: one line of JSON each, in mypy's shape.

use serde::Deserialize;

use crate::{Diagnostic, Diagnostics, Position, Source};

#[derive(Deserialize)]
struct Finding {
    message: String,
    /// Absent for the author's file.
    file: Option<String>,
    /// From 1. Negative if unknown.
    line: Option<isize>,
    /// From 0. Negative if unknown.
    column: Option<isize>,
    code: Option<String>,
    hint: Option<String>,
    severity: Option<String>,
}

/// The errors among the lines of `output`.
pub(super) fn read(output: &str, source: &Source<'_>) -> Diagnostics {
    let findings = output.lines().filter_map(|line| serde_json::from_str(line.trim()).ok());
    let errors = findings.filter(|found: &Finding| found.severity.as_deref() != Some("note"));
    Diagnostics(errors.map(|error| error.diagnostic(source)).collect())
}

impl Finding {
    fn diagnostic(self, source: &Source<'_>) -> Diagnostic {
        let unsigned = |number: Option<isize>| usize::try_from(number?).ok();
        let is_authors = self.file.is_none_or(|file| file.starts_with("guest."));
        let mut diagnostic = match unsigned(self.line).filter(|_| is_authors) {
            Some(line) => {
                let position = Position { line, column: unsigned(self.column).unwrap_or(0) + 1 };
                Diagnostic::at(self.message, source.name, source.text, position)
            }
            None => Diagnostic::general(self.message),
        };
        diagnostic.code = self.code;
        match self.hint {
            // mypy would have the author install a package.
            _ if diagnostic.code.as_ref().is_some_and(|code| is_missing_module(code)) => {
                diagnostic.help("a plugin is one file, with only the standard library and the SDK")
            }
            _ if !is_authors => diagnostic.help("trommel calls `extract(input, out)`"),
            Some(hint) => diagnostic.help(&hint),
            None => diagnostic,
        }
    }
}

fn is_missing_module(code: &str) -> bool {
    matches!(code, "import-not-found" | "import-untyped" | "TS2307" | "TS2591")
}
