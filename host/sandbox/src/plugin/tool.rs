//! A tool as its caller sees it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A tool as a model is told of it, in MCP's shape.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolSpec {
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// The JSON Schema of its arguments, which are an object.
    pub input_schema: Value,
    /// The JSON Schema of a successful call's `data`, which may be of any type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "if_sound")]
    pub annotations: Option<Annotations>,
}

/// They are only hints, and no reason to refuse a tool.
fn if_sound<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Annotations>, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(from)?).ok())
}

/// What a call may do, for a client that decides whether to ask first. The defaults are MCP's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Annotations {
    pub read_only_hint: bool,
    pub destructive_hint: bool,
    pub idempotent_hint: bool,
    pub open_world_hint: bool,
}

impl Default for Annotations {
    fn default() -> Self {
        Self {
            read_only_hint: false,
            destructive_hint: true,
            idempotent_hint: false,
            open_world_hint: true,
        }
    }
}

/// What a successful call returned.
#[derive(Clone, Debug)]
pub struct Reply {
    /// May be empty.
    pub message: String,
    pub data: Value,
}
