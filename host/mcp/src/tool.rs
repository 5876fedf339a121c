//! A tool as MCP describes it.

use std::sync::Arc;

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Map, Value, json};
use trommel_toolbox::ToolSpec;

/// Where the schema of `data` lies within that of an observation.
const DATA: &str = "#/properties/data/anyOf/0";
const MOVED: [&str; 3] = ["$schema", "$defs", "definitions"];

/// MCP wants an object as a result, so the output schema is that of the whole observation.
pub(crate) fn describe(spec: ToolSpec) -> Tool {
    let mut data = spec.output_schema.unwrap_or_else(|| json!({}));
    redirect(&mut data);
    let mut observation = json!({ "type": "object", "required": ["status", "message", "data"] });
    // Clients look for these at the root.
    for keyword in MOVED {
        if let Some(value) = data.as_object_mut().and_then(|data| data.shift_remove(keyword)) {
            observation[keyword] = value;
        }
    }
    observation["properties"] = json!({
        "status": { "enum": ["success", "error"] },
        "message": { "type": "string" },
        "data": { "anyOf": [data, { "type": "null" }] },
    });
    let mut tool = Tool::new(spec.name, spec.description, object(spec.input_schema));
    tool.output_schema = Some(object(observation));
    tool.annotations = spec.annotations.map(|it| {
        ToolAnnotations::new()
            .read_only(it.read_only_hint)
            .destructive(it.destructive_hint)
            .idempotent(it.idempotent_hint)
            .open_world(it.open_world_hint)
    });
    tool
}

/// Makes the references that lead from the root of `schema` lead from [`DATA`].
fn redirect(schema: &mut Value) {
    if let Some(Value::String(target)) = schema.get_mut("$ref")
        && let Some(path) =
            target.strip_prefix('#').filter(|it| it.is_empty() || it.starts_with('/'))
        && !path.split('/').nth(1).is_some_and(|first| MOVED.contains(&first))
    {
        *target = format!("{DATA}{path}");
    }
    match schema {
        Value::Array(items) => items.iter_mut().for_each(redirect),
        Value::Object(members) => members.values_mut().for_each(redirect),
        _ => {}
    }
}

fn object(schema: Value) -> Arc<Map<String, Value>> {
    Arc::new(if let Value::Object(members) = schema { members } else { Map::new() })
}
