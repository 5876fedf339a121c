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
}

/// What a successful call returned.
#[derive(Clone, Debug)]
pub struct Reply {
    /// May be empty.
    pub message: String,
    pub data: Value,
}
