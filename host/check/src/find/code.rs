//! Blocks, put together as a program.

use trommel_compile::{Diagnostic, Language, Position};

use super::Block;
use crate::Subject;

/// A program in one language.
#[derive(Clone, Debug)]
pub(crate) struct Code<'a> {
    pub(crate) language: Language,
    /// Has blank lines in place of prose, so that every tool's line numbers are the subject's.
    pub(crate) text: String,
    pub(crate) subject: Subject<'a>,
    blocks: Vec<Block>,
}

impl<'a> Code<'a> {
    /// A program for each language in `blocks`, or only for the `expected` one if it is there.
    pub(crate) fn by_language(
        blocks: &[Block],
        expected: Option<Language>,
        subject: Subject<'a>,
    ) -> Vec<Self> {
        let of = |language| {
            let own = blocks.iter().filter(|block| block.language == language);
            let own: Vec<_> = own.cloned().collect();
            (!own.is_empty()).then(|| Self::new(language, own, subject))
        };
        match expected.and_then(of) {
            Some(code) => vec![code],
            None => Language::ALL.iter().copied().filter_map(of).collect(),
        }
    }

    fn new(language: Language, blocks: Vec<Block>, subject: Subject<'a>) -> Self {
        let mut lines = Vec::new();
        for block in &blocks {
            lines.resize(lines.len().max(block.line - 1), "");
            lines.extend(block.code.lines());
        }
        Self { language, text: lines.join("\n") + "\n", subject, blocks }
    }

    /// Each block as a program of its own.
    pub(crate) fn apart(&self) -> Vec<Self> {
        let alone = |block: &Block| Self::new(self.language, vec![block.clone()], self.subject);
        self.blocks.iter().map(alone).collect()
    }

    /// The program with a call of `function` in place of each session, given its text and line.
    pub(crate) fn with_sessions(&self, function: &str) -> String {
        let call = |block: &Block| match &block.session {
            Some(session) => {
                let code = format!("{function}({}, {})", serde_json::json!(session), block.line);
                Block { code, ..block.clone() }
            }
            None => block.clone(),
        };
        Self::new(self.language, self.blocks.iter().map(call).collect(), self.subject).text
    }

    /// The program as one would save it.
    pub(crate) fn compact(&self) -> String {
        let blocks: Vec<_> = self.blocks.iter().map(|block| block.code.trim_end()).collect();
        blocks.join("\n\n") + "\n"
    }

    /// Whether `file` is the author's own: it lies beside the subject, or a comment that opens
    /// one of several blocks names it.
    pub(crate) fn has_own(&self, file: &str) -> bool {
        let titles = self.blocks.iter().filter_map(|block| block.code.lines().next());
        let mut words = titles.filter(|line| line.starts_with('#')).flat_map(str::split_whitespace);
        self.subject.folder.is_some_and(|folder| folder.join(file).exists())
            || (self.blocks.len() > 1 && words.any(|word| word == file))
    }

    /// An error at a `line` and a `column` that count from 1.
    pub(crate) fn error(&self, message: &str, line: usize, column: usize) -> Diagnostic {
        let (message, detail) = message.split_once('\n').unwrap_or((message, ""));
        let error =
            Diagnostic::at(message, self.subject.name, &self.text, Position { line, column });
        detail.lines().fold(error, |error, detail| error.help(detail.trim()))
    }
}
