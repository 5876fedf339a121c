//! What a check has to say.

use std::fmt::{Display, Write as _};

use serde::{Deserialize, Serialize};

/// How many examples a message gives.
const EXAMPLES: usize = 3;

/// A reason to doubt an extractor whose records are all valid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// The kind and the field, such as `constant:price`. It stays the same between attempts.
    pub id: String,
    pub severity: Severity,
    /// Written for the code's author, with examples.
    pub message: String,
    /// The cases that show it, those of the examples first.
    pub inputs: Vec<usize>,
}

/// Whether a finding can have an innocent explanation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The code must change.
    Error,
    /// The code must change, or its author must say why it is right.
    Question,
}

impl Finding {
    /// A question, if there is `evidence` for it: cases, each with what is to be seen there.
    pub(super) fn question(
        id: impl Into<String>,
        claim: impl Display,
        evidence: impl IntoIterator<Item = (usize, String)>,
    ) -> Option<Self> {
        let mut message = claim.to_string();
        let (mut inputs, mut rest) = (Vec::new(), Vec::new());
        let mut examples = Vec::new();
        for (case, example) in evidence {
            if examples.len() < EXAMPLES && !examples.contains(&example) {
                let _ = write!(message, "\n  input {case}: {example}");
                examples.push(example);
                inputs.push(case);
            } else {
                rest.push(case);
            }
        }
        inputs.dedup();
        rest.retain(|case| !inputs.contains(case));
        rest.dedup();
        if !rest.is_empty() {
            let _ = write!(message, "\n  and {}", trommel_error::counted(rest.len(), "more input"));
        }
        inputs.append(&mut rest);
        let severity = Severity::Question;
        (!inputs.is_empty()).then(|| Self { id: id.into(), severity, message, inputs })
    }

    pub(super) fn into_error(self) -> Self {
        Self { severity: Severity::Error, ..self }
    }
}
