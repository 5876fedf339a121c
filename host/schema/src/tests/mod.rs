mod loading;
mod properties;
mod records;

use serde_json::{Value, json};

use crate::Schema;

fn schema(json: Value) -> Schema {
    Schema::from_value(json).unwrap()
}

/// The kinds of violation in `record`; none if it is valid.
fn kinds(schema: &Schema, record: impl ToString) -> Vec<String> {
    match schema.check(&record.to_string()) {
        Ok(_) => Vec::new(),
        Err(violations) => violations.iter().map(|violation| violation.kind.clone()).collect(),
    }
}

/// In the form that Pydantic 2 exports.
fn product() -> Schema {
    schema(json!({
        "$defs": {
            "Offer": {
                "title": "Offer",
                "type": "object",
                "properties": {
                    "price": { "type": "number", "minimum": 0 },
                    "currency": { "$ref": "#/$defs/Currency", "default": "EUR" },
                },
                "required": ["price"],
            },
            "Currency": { "type": "string", "enum": ["EUR", "USD"] },
            "Product": {
                "title": "Product",
                "type": "object",
                "properties": {
                    "name": { "type": "string", "description": "As shown.", "x-by": "code" },
                    "url": {
                        "anyOf": [{ "type": "string", "format": "uri" }, { "type": "null" }],
                        "default": null,
                    },
                    "offers": { "type": "array", "items": { "$ref": "#/$defs/Offer" } },
                    "pitch": { "type": "string", "x-by": "model" },
                    "parent": { "anyOf": [{ "$ref": "#/$defs/Product" }, { "type": "null" }] },
                    "stock": { "type": "integer", "default": null },
                },
                "required": ["name"],
            },
        },
        "$ref": "#/$defs/Product",
    }))
}
