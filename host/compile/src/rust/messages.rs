//! Reads rustc's JSON messages as diagnostics about the author's file.

use serde::Deserialize;

use super::sdk::CRATES;
use crate::{Diagnostic, Position};

#[derive(Deserialize)]
struct Message {
    message: String,
    level: String,
    code: Option<Code>,
    spans: Vec<Span>,
    rendered: String,
}

#[derive(Deserialize)]
struct Code {
    code: String,
}

#[derive(Deserialize)]
struct Span {
    file_name: String,
    line_start: usize,
    column_start: usize,
    is_primary: bool,
    label: Option<String>,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Expansion {
    span: Span,
}

/// The file that rustc was given: the author's text, then the export.
pub(super) struct Unit<'a> {
    pub(super) text: &'a str,
    /// What the author calls the file.
    pub(super) name: &'a str,
    /// Absent for an ordinary program, which has no SDK.
    pub(super) export: Option<Export>,
}

/// The code that makes a component of the author's file.
pub(super) struct Export {
    pub(super) code: String,
    /// What it needs of the author, who is told this if it does not compile.
    pub(super) demand: &'static str,
}

impl Unit<'_> {
    /// What rustc calls the file. Panics carry this name, so it must not depend on the folder.
    pub(super) fn bare_name(&self) -> String {
        self.name.rsplit(['/', '\\']).next().unwrap_or_default().replace('=', "_")
    }

    /// The errors among the lines of `stderr`.
    pub(super) fn errors(&self, stderr: &str) -> Vec<Diagnostic> {
        let mut errors: Vec<_> = stderr
            .lines()
            .filter_map(|line| serde_json::from_str::<Message>(line).ok())
            .filter(|message| {
                message.level == "error" && !message.message.starts_with("aborting due")
            })
            .map(|message| self.diagnostic(message))
            .collect();
        errors.dedup();
        errors
    }

    fn diagnostic(&self, message: Message) -> Diagnostic {
        let bare_name = self.bare_name();
        let primary = message.spans.iter().find(|span| span.is_primary);
        // An error inside one of the SDK's macros belongs to the line that calls the macro.
        let position = std::iter::successors(primary, |span| Some(&span.expansion.as_ref()?.span))
            .find(|span| span.file_name == bare_name)
            .map(|span| Position { line: span.line_start, column: span.column_start });
        let code = message.code.map(|code| code.code);
        let is_past_text = position.is_some_and(|at| at.line > self.text.lines().count());
        if let Some(export) = self.export.as_ref().filter(|_| is_past_text) {
            let label = primary.and_then(|span| span.label.as_ref());
            let label = label.map(|label| format!(": {label}")).unwrap_or_default();
            return Diagnostic { code, ..Diagnostic::general(message.message + &label) }
                .help(export.demand);
        }
        let rendered = message.rendered.trim_end();
        let rendered =
            rendered.replace(&format!("--> {bare_name}:"), &format!("--> {}:", self.name));
        let diagnostic = Diagnostic { message: message.message, code, position, rendered };
        if self.export.is_some() && diagnostic.rendered.contains("unlinked crate") {
            return diagnostic
                .help(&format!("the only crates are `std`, `{}`", CRATES.join("`, `")));
        }
        diagnostic
    }
}
