use anyhow::anyhow;
use serde::{Deserialize, Serialize};
use trommel_error::hinted;

/// Why a call gave no reply. It travels inside an [`anyhow::Error`]: see [`Error::of`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Error {
    #[error("the token budget is spent: the next call needs about {needed} and {left} are left")]
    BudgetSpent { needed: u64, left: u64 },
    #[error("the model refused: {0}")]
    Refused(String),
    #[error("the reply was cut off at the output limit")]
    Truncated,
    #[error("the prompt does not fit the model's context: {0}")]
    ContextOverflow(String),
    /// A wrong key, an unknown model, no credit: asking again would not help.
    #[error("{0}")]
    Permanent(String),
    /// A rate limit or an outage that outlasted the retries.
    #[error("{0}")]
    Unavailable(String),
}

impl Error {
    /// The model's failure among the causes of `error`, if that is what it was.
    pub fn of(error: &anyhow::Error) -> Option<&Self> {
        trommel_error::cause(error)
    }

    /// Whether the fault lies with this request, so that others may still succeed.
    pub fn is_about_the_request(&self) -> bool {
        matches!(self, Self::Refused(_) | Self::Truncated | Self::ContextOverflow(_))
    }
}

/// The error for work that needs a model when none is configured.
pub fn no_model() -> anyhow::Error {
    hinted(anyhow!("no model is configured"), include_str!("no_model.txt").trim_end())
}
