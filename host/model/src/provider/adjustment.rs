//! Parameters that a server has refused, and what is sent in their place.

use std::sync::{Mutex, PoisonError};

use super::{Draft, Failure};
use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Adjustment {
    /// The schema stays in the prompt, and the caller validates the reply.
    NoSchema,
    OtherLimitName,
    NoLimit,
    NoUsage,
    NoEffort,
    EffortNone,
    Responses,
}

/// Those that have helped, which every later call starts with.
#[derive(Default)]
pub(super) struct Adjustments(Mutex<Vec<Adjustment>>);

impl Adjustment {
    /// Whether the server's complaint `said`, in lower case, calls for this.
    fn answers(self, said: &str, is_overflow: bool) -> bool {
        let has = |signs: &[&str]| signs.iter().any(|sign| said.contains(sign));
        let names_limit = has(&["max_tokens", "max_completion_tokens"]);
        match self {
            Self::NoLimit if is_overflow => {
                names_limit || has(&["in the completion", "output tokens"])
            }
            Self::NoLimit => {
                names_limit && has(&["valid range", "too large", "at most", "less than", "greater"])
            }
            _ if is_overflow => false,
            Self::NoSchema => has(&[
                "response_format",
                "json_schema",
                "grammar",
                "schema is too",
                "schemas contain",
                "text.format",
            ]),
            Self::OtherLimitName => {
                names_limit
                    && has(&["support", "extra", "unknown", "unrecognized", "not permitted"])
            }
            Self::NoUsage => has(&["stream_options"]),
            Self::NoEffort => has(&["reasoning_effort", "reasoning.effort"]),
            Self::EffortNone => has(&["reasoning_effort"]) && has(&["none"]),
            Self::Responses => has(&["/responses", "responses api"]),
        }
    }

    fn warning(self) -> &'static str {
        match self {
            Self::NoSchema => {
                "the server does not enforce this schema, so replies are only validated"
            }
            Self::OtherLimitName => {
                "the server has another name for the output limit, which is now used"
            }
            Self::NoLimit => {
                "`max_output_tokens` is too much for the model, so the server sets the limit"
            }
            Self::NoUsage => "the server refuses `stream_options`, so tokens may be estimated",
            Self::NoEffort => "the server refuses the `effort`, so none is sent",
            Self::EffortNone => {
                "the model takes tools only with an `effort` of `none`, which is now sent"
            }
            Self::Responses => {
                "the model needs the Responses API, which is now used; `api = \"responses\"` asks it first"
            }
        }
    }
}

impl Adjustments {
    pub(super) fn current(&self) -> Vec<Adjustment> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Remembers those of a request that was accepted, and warns of each once.
    pub(super) fn keep(&self, tried: &[Adjustment], draft: &mut Draft<'_>) {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for adjustment in tried {
            if !kept.contains(adjustment) {
                kept.push(*adjustment);
                draft.warnings.push(adjustment.warning().into());
            }
        }
    }
}

/// Adds to `tried` the first of the `possible` that answers `failure`, or else gives that back.
pub(super) fn adjust(
    tried: &mut Vec<Adjustment>,
    possible: impl IntoIterator<Item = Adjustment>,
    failure: Failure,
) -> Result<(), Failure> {
    let (Error::Permanent(said) | Error::ContextOverflow(said)) = &failure.error else {
        return Err(failure);
    };
    let (said, is_overflow) =
        (said.to_lowercase(), matches!(failure.error, Error::ContextOverflow(_)));
    let found =
        possible.into_iter().find(|it| !tried.contains(it) && it.answers(&said, is_overflow));
    found.map(|it| tried.push(it)).ok_or(failure)
}
