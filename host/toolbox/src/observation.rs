//! What the caller of a tool gets back.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use trommel_sandbox::{Denial, Failure, Grants, Reply};

/// The result of one call, whatever happened in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observation {
    pub status: Status,
    /// For an error, what to change.
    pub message: String,
    pub data: Value,
    /// Set if a grant would have helped. The message says so too.
    #[serde(skip)]
    pub refusal: Option<Refusal>,
    /// What a call that succeeded printed. It is for the operator, and costs a model nothing.
    #[serde(skip)]
    pub printed: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Success,
    Error,
}

/// What a tool was denied, for asking the operator about it.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub denial: Denial,
    /// What to pass to [`Toolbox::grant_for_session`](super::Toolbox::grant_for_session).
    pub grants: Grants,
}

impl Observation {
    pub fn success(message: impl Into<String>, data: Value) -> Self {
        Self {
            status: Status::Success,
            message: message.into(),
            data,
            refusal: None,
            printed: String::new(),
        }
    }

    pub fn error(message: impl Into<String>) -> Self {
        Self { status: Status::Error, ..Self::success(message, Value::Null) }
    }

    pub fn is_error(&self) -> bool {
        self.status == Status::Error
    }
}

impl From<Reply> for Observation {
    fn from(Reply { message, data }: Reply) -> Self {
        let message = match &data {
            _ if !message.is_empty() => message,
            Value::Array(items) => trommel_error::counted(items.len(), "item"),
            _ => "ok".into(),
        };
        Self::success(message, data)
    }
}

impl From<Failure> for Observation {
    fn from(Failure { mut message, hint, log, .. }: Failure) -> Self {
        if !log.is_empty() {
            let _ = write!(message, "\nthe tool printed:\n{log}");
        }
        if let Some(hint) = hint {
            let _ = write!(message, "\nhint: {hint}");
        }
        Self::error(message)
    }
}

impl From<anyhow::Error> for Observation {
    fn from(error: anyhow::Error) -> Self {
        Self::error(trommel_error::render(&error))
    }
}
