//! What is sent to a model and what comes back, whoever provides it.

use std::fmt::{self, Display, Write as _};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::estimate_tokens;

/// Names a call by what it is for and not by its wording, so that a replay survives concurrency
/// and edits to prompts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key {
    pub purpose: String,
    /// What the call is about: a name or a hash, the same in every run over the same data.
    pub input: String,
    /// Counts from 1.
    pub attempt: u32,
}

impl Key {
    /// The key of a first attempt.
    pub fn new(purpose: impl Into<String>, input: impl Into<String>) -> Self {
        Self { purpose: purpose.into(), input: input.into(), attempt: 1 }
    }
}

impl Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` of `{}`, attempt {}", self.purpose, self.input, self.attempt)
    }
}

/// One call to a model.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub key: Key,
    pub system: String,
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
    /// A JSON Schema for the reply. The model is shown it, and the provider enforces as much of it
    /// as it can, so the reply still has to be validated.
    pub schema: Option<Value>,
}

/// A turn of a conversation. Providers sign what they have seen, so a history may only grow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    User(String),
    Assistant(Reply),
    /// One result for each call of the message before.
    Results(Vec<ToolResult>),
}

/// What a model said.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    /// What the provider wants back untouched on the next turn, such as signed thinking.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub native: Option<Value>,
}

/// A tool as a model is told of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    #[serde(default)]
    pub id: String,
    pub name: String,
    /// An object; or, as a string, whatever the model wrote that was not JSON.
    pub arguments: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    /// That of the call.
    pub id: String,
    pub content: String,
    pub is_error: bool,
}

/// A reply as it arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delta<'a> {
    Text(&'a str),
    /// The text so far broke off and counts for nothing.
    Discard,
}

impl Request {
    /// A conversation of one message.
    pub fn new(key: Key, system: impl Into<String>, prompt: impl Into<String>) -> Self {
        let messages = vec![Message::User(prompt.into())];
        Self { key, system: system.into(), messages, ..Self::default() }
    }

    pub fn with_schema(self, schema: Value) -> Self {
        Self { schema: Some(schema), ..self }
    }

    pub fn estimate_tokens(&self) -> u64 {
        let tools = self.tools.iter().map(|tool| {
            estimate_tokens(&format!("{} {} {}", tool.name, tool.description, tool.parameters))
        });
        estimate_tokens(&self.to_string()) + tools.sum::<u64>()
    }

    /// The system prompt with the schema, which some servers enforce but never show the model.
    pub(crate) fn instructions(&self) -> String {
        let Some(schema) = &self.schema else { return self.system.clone() };
        let demand = format!(include_str!("prompts/schema.txt"), schema = schema);
        format!("{}\n\n{demand}", self.system.trim_end()).trim().to_owned()
    }
}

impl Message {
    /// Adds `text` to `messages` as the user's. It joins a last message that is the user's too,
    /// which no reply has signed yet, because some servers insist that the roles alternate.
    pub fn tell(messages: &mut Vec<Self>, text: &str) {
        match messages.last_mut() {
            Some(Self::User(last)) => *last = format!("{}\n\n{text}", last.trim_end()),
            _ => messages.push(Self::User(text.into())),
        }
    }
}

/// The whole conversation as text.
impl Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let instructions = self.instructions();
        if !instructions.is_empty() {
            writeln!(f, "[system]\n{}\n", instructions.trim_end())?;
        }
        self.messages.iter().try_for_each(|message| writeln!(f, "{message}\n"))
    }
}

impl Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::User(text) => write!(f, "[user]\n{}", text.trim_end()),
            Self::Assistant(reply) => write!(f, "[assistant]\n{reply}"),
            Self::Results(results) => {
                f.write_str("[tool results]")?;
                results.iter().try_for_each(|result| write!(f, "\n{}", result.content))
            }
        }
    }
}

/// The text, then a line for each tool call.
impl Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        for (index, call) in self.calls.iter().enumerate() {
            if index > 0 || !self.text.is_empty() {
                f.write_char('\n')?;
            }
            write!(f, "[call] {} {}", call.name, call.arguments)?;
        }
        Ok(())
    }
}
