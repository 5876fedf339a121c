//! What the rest of the crate works on: inputs, and what an extractor made of them.

use serde_json::Value;

/// How an input's text is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A line or a document.
    Text,
    /// A feed entry or a row. Its strings may hold HTML.
    Json,
    /// A page.
    Html,
}

/// One feed entry, page, line, row or document.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    pub format: Format,
    pub text: &'a str,
}

/// What became of one input.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// Its valid records.
    Extracted(Vec<Value>),
    /// The reason that the extractor gave.
    Skipped(String),
    /// It trapped, failed or gave an invalid record.
    Failed,
}

impl Outcome {
    /// The records, if there are any.
    pub fn records(&self) -> &[Value] {
        match self {
            Self::Extracted(records) => records,
            Self::Skipped(_) | Self::Failed => &[],
        }
    }
}

/// One input of a trial run. Messages call it `input N`, by its index among the cases.
#[derive(Clone, Debug)]
pub struct Case<'a> {
    pub input: Input<'a>,
    pub outcome: Outcome,
    /// Whether the code's author saw this input.
    pub shown: bool,
}
