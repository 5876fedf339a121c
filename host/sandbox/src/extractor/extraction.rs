//! What an extractor made of a batch, checked.

use std::ops::Range;

use super::abi::{Output, Status};
use crate::{Failure, FailureKind};

/// Reaching a limit is slow, so a batch is given up after this many inputs in a row have.
const MAX_LIMIT_STREAK: usize = 32;

/// What an extractor made of a batch.
#[derive(Clone, Debug, Default)]
pub struct Extraction {
    /// The text that the outcomes point into.
    pub text: String,
    /// Exactly one for each input, in order.
    pub outcomes: Vec<InputResult>,
}

/// What became of one input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InputResult<F = Failure> {
    /// Where in the text its records are: never empty, and JSON Lines if the guest is honest.
    Extracted(Range<usize>),
    /// Where in the text the reason is.
    Skipped(Range<usize>),
    Failed(Box<F>),
}

impl Extraction {
    pub(super) fn fail(&mut self, failure: Failure) {
        self.outcomes.push(InputResult::Failed(failure.into()));
    }

    pub(super) fn fail_rest(&mut self, inputs: usize, failure: Failure) {
        self.outcomes.resize(inputs, InputResult::Failed(failure.into()));
    }

    /// Why the rest of the batch is not worth trying, if it is not.
    pub(super) fn hopeless(&self) -> Option<Failure> {
        use FailureKind::{Fuel, Memory, Timeout, Untried};

        let at_limit = |outcome: &InputResult| match outcome {
            InputResult::Failed(failure) => matches!(failure.kind, Fuel | Memory | Timeout),
            _ => false,
        };
        self.outcomes.last_chunk::<MAX_LIMIT_STREAK>()?.iter().all(at_limit).then(|| {
            let message =
                format!("not tried, as {MAX_LIMIT_STREAK} inputs in a row exceeded a limit");
            Failure::new(Untried, &message, String::new())
        })
    }

    /// Adds the guest's answer for `inputs` inputs, or nothing if it breaks a rule.
    pub(super) fn append(
        &mut self,
        output: Output,
        inputs: usize,
        log: impl Fn(usize) -> String,
    ) -> Result<(), &'static str> {
        let Output { data, outcomes } = output;
        if outcomes.len() != inputs {
            return Err("the extractor did not return one outcome for each input");
        }
        let text = String::from_utf8(data).map_err(|_| "the extractor's output is not UTF-8")?;
        let ends = || outcomes.iter().map(|outcome| outcome.end as usize);
        let fits = ends().is_sorted()
            && ends().all(|end| text.is_char_boundary(end))
            && ends().next_back() == Some(text.len());
        if !fits {
            return Err("the extractor returned offsets that do not fit its output");
        }

        let base = self.text.len();
        let mut start = 0;
        for (input, outcome) in outcomes.iter().enumerate() {
            let end = outcome.end as usize;
            let range = base + start..base + end;
            match outcome.status {
                Status::Extracted if range.is_empty() => {
                    let message = "the extractor neither emitted a record nor skipped the input";
                    self.fail(Failure::new(FailureKind::Empty, message, log(input)));
                }
                Status::Extracted => self.outcomes.push(InputResult::Extracted(range)),
                Status::Skipped => self.outcomes.push(InputResult::Skipped(range)),
                Status::Failed => {
                    self.fail(Failure::new(FailureKind::Error, &text[start..end], log(input)));
                }
            }
            start = end;
        }
        if base == 0 {
            self.text = text
        } else {
            self.text.push_str(&text)
        }
        Ok(())
    }
}
