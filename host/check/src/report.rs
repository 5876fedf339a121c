//! What the evaluators made of the code.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use serde::Serialize;
use trommel_compile::{Diagnostic, Diagnostics, Language};
use trommel_error::counted;

/// One evaluator's verdict on one program.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    pub evaluator: &'static str,
    pub language: Option<Language>,
    /// 1 for a pass and 0 for a failure. Absent if the evaluator could not tell.
    pub score: Option<u8>,
    pub comment: String,
    pub findings: Vec<Diagnostic>,
    /// The imports that a type checker had to take on trust.
    pub unchecked: BTreeSet<String>,
}

impl Evaluation {
    pub(crate) fn new(evaluator: &'static str, passed: bool, comment: impl Into<String>) -> Self {
        Self { score: Some(passed.into()), ..Self::skipped(evaluator, comment) }
    }

    pub(crate) fn skipped(evaluator: &'static str, comment: impl Into<String>) -> Self {
        let (comment, findings, unchecked) = (comment.into(), Vec::new(), BTreeSet::new());
        Self { evaluator, language: None, score: None, comment, findings, unchecked }
    }

    /// A type checker's verdict.
    pub(crate) fn of_types(
        evaluator: &'static str,
        findings: Vec<Diagnostic>,
        unchecked: BTreeSet<String>,
    ) -> Self {
        let mut comment = match findings.len() {
            0 => "no errors".to_owned(),
            count => counted(count, "error"),
        };
        if !unchecked.is_empty() {
            let names: Vec<_> = unchecked.iter().map(|name| format!("`{name}`")).collect();
            comment += &format!("; unchecked, as no types are installed: {}", names.join(", "));
        }
        if !findings.is_empty() {
            comment += &format!("\n{}", Diagnostics(findings.clone()));
        }
        let passed = findings.is_empty();
        Self { findings, unchecked, ..Self::new(evaluator, passed, comment) }
    }

    pub fn failed(&self) -> bool {
        self.score == Some(0)
    }
}

impl Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = match self.score {
            Some(0) => "failed",
            Some(_) => "passed",
            None => "skipped",
        };
        let mut lines = self.comment.lines();
        write!(f, "{outcome:8}{}: {}", self.evaluator, lines.next().unwrap_or_default())?;
        lines.try_for_each(|line| write!(f, "\n{}", format!("{:8}{line}", "").trim_end()))
    }
}

/// Every verdict on a text. It is empty if the text holds no code.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// How many blocks were left out, as their author asked.
    pub ignored: usize,
    pub evaluations: Vec<Evaluation>,
    /// The code that was found, by language.
    pub code: Vec<(Language, String)>,
}

impl Report {
    pub fn passed(&self) -> bool {
        self.failures().next().is_none()
    }

    pub fn failures(&self) -> impl Iterator<Item = &Evaluation> {
        self.evaluations.iter().filter(|evaluation| evaluation.failed())
    }

    /// Makes it a failure that no code was found.
    pub fn requiring_code(mut self) -> Self {
        if self.code.is_empty() {
            let comment = "there is no code in Rust, Python or TypeScript";
            self.evaluations.push(Evaluation::new("find", false, comment));
        }
        self
    }
}
