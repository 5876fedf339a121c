//! What happens during a run. These types are a stored format, and what `runs show --json` prints.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One thing that happened, recorded when it ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Exchange(Exchange),
    Attempt(Attempt),
    ToolCall(ToolCall),
    Sample(Sample),
    /// Something the user was told.
    Note {
        message: String,
    },
    /// Something the user should look at.
    Warning {
        message: String,
    },
}

/// One request to a model, and its reply or error.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exchange {
    /// With `input` and `attempt`, the key that a replay finds the reply by.
    pub purpose: String,
    pub input: String,
    pub attempt: u32,
    pub model: String,
    pub prompt: String,
    pub reply: String,
    /// The reply as a replay file holds it. `None` when the request failed.
    pub replay: Option<Value>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    #[serde(rename = "seconds", with = "seconds")]
    pub duration: Duration,
    pub error: Option<String>,
}

/// One round of a repair loop: what was proposed, and the verdict on it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub purpose: String,
    /// Counts from 1.
    pub number: u32,
    pub language: String,
    /// Empty when the reply held none.
    pub code: String,
    pub passed: bool,
    pub feedback: String,
    #[serde(rename = "seconds", with = "seconds")]
    pub duration: Duration,
}

/// One call of a tool, and what the caller observed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub tool: String,
    pub arguments: Value,
    /// `{status, message, data}`.
    pub observation: Value,
    #[serde(rename = "seconds", with = "seconds")]
    pub duration: Duration,
}

/// An input beside the records that came from it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// Where the input came from, as a person would name the place.
    pub origin: String,
    pub input: String,
    pub records: Vec<Value>,
}

mod seconds {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serializer, de};

    pub(super) fn serialize<S: Serializer>(duration: &Duration, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_f64(duration.as_micros() as f64 / 1e6)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
        Duration::try_from_secs_f64(f64::deserialize(from)?).map_err(de::Error::custom)
    }
}
