use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::{Key, Usage};

/// Is shown every exchange as it ends.
pub type Recorder = Arc<dyn Fn(Exchange) + Send + Sync>;

/// One request and what came of it; a call that is retried makes several. It holds no API key.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub key: Key,
    pub model: String,
    /// The whole conversation, as text.
    pub prompt: String,
    /// As much as arrived, with a line for each tool call.
    pub reply: String,
    /// What [`Replay::export`](crate::Replay::export) needs, unless the model never answered.
    pub replay: Option<Value>,
    pub usage: Usage,
    pub duration: Duration,
    pub error: Option<String>,
    /// Something the user should be told, although the call succeeded.
    pub warnings: Vec<String>,
}
