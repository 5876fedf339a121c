use serde_json::{Value, json};

use super::{kinds, product, schema};
use crate::{FieldType, FilledBy, Schema};

#[test]
fn fields_are_found_through_references() {
    let product = product();
    let fields = product.fields().iter();
    let fields: Vec<_> = fields.map(|f| (&*f.name, f.required, f.nullable, f.kind, f.by)).collect();
    assert_eq!(
        fields,
        [
            ("name", true, false, FieldType::Text, FilledBy::Code),
            ("url", false, true, FieldType::Text, FilledBy::Unmarked),
            ("offers", false, false, FieldType::Json, FilledBy::Unmarked),
            ("pitch", false, false, FieldType::Text, FilledBy::Model),
            ("parent", false, true, FieldType::Json, FilledBy::Unmarked),
            ("stock", false, false, FieldType::Integer, FilledBy::Unmarked),
        ]
    );
    assert_eq!(product.title(), "Product");
    assert_eq!(product.fields()[0].description.as_deref(), Some("As shown."));
}

#[test]
fn a_bad_schema_is_refused_with_the_place() {
    let with = |property: Value| json!({ "properties": { "a": property } });
    for (json, expected) in [
        (with(json!({ "type": "text" })), "at `/properties/a/type`: \"text\" is not one of"),
        (with(json!({ "minimum": "3" })), "at `/properties/a/minimum`: \"3\" is not of type"),
        (with(json!({ "pattern": "(" })), "at `/properties/a/pattern`"),
        (with(json!({ "required": true })), "hint: `required` is a list of names"),
        (with(json!({ "x-by": "llm" })), "at `/properties/a/x-by`: \"llm\" is neither"),
        (with(json!({ "items": { "x-by": "model" } })), "only to a top-level property"),
        (with(json!({ "$ref": "#/$defs/b" })), "`/properties/a/$ref`: there is no schema at"),
        (with(json!({ "$ref": "other.json" })), "`other.json` is outside this schema"),
        (with(json!({ "$ref": "#/properties/a" })), "go round in a circle"),
        (json!({ "$schema": "urn:mine" }), "is not a known draft"),
        (json!({ "type": "array" }), "the schema describes an array"),
        (json!([]), "this is an array"),
    ] {
        let error = trommel_error::render(&Schema::from_value(json.clone()).unwrap_err());
        assert!(error.contains(expected), "{json} gave: {error}");
    }
}

#[test]
fn references_may_use_ids_anchors_and_escapes() {
    let inner = json!({ "properties": { "n": { "type": "integer", "default": 1 } } });
    let schema = schema(json!({
        "$id": "urn:example:root",
        "properties": {
            "a": { "$ref": "#named" },
            "b": { "$ref": "#/$defs/with%20space~1slash" },
            "c": { "$ref": "urn:example:bundled" },
        },
        "$defs": {
            "first": { "$anchor": "named", "allOf": [inner] },
            "with space/slash": inner,
            "third": { "$id": "urn:example:bundled", "$ref": "#/$defs/x", "$defs": { "x": inner } },
        },
    }));
    let (record, filled) =
        (r#"{"a":{},"b":{},"c":{}}"#, r#"{"a":{"n":1},"b":{"n":1},"c":{"n":1}}"#);
    assert_eq!(schema.check(record).unwrap(), filled);
    assert_eq!(schema.only(&["c"]).unwrap().check(r#"{"c":{}}"#).unwrap(), r#"{"c":{"n":1}}"#);
}

#[test]
fn the_hash_follows_content_alone() {
    let hash = |text: &str| schema(serde_json::from_str(text).unwrap()).hash().to_owned();
    let original = hash(r#"{"type":"object","properties":{"a":{}}}"#);
    assert_eq!(original, hash(r#"{ "properties": { "\u0061": {} }, "type": "object" }"#));
    assert_ne!(original, hash(r#"{"type":"object","properties":{"b":{}}}"#));
}

#[test]
fn a_part_stands_alone() {
    let judged = product().only(&["pitch"]).unwrap();
    assert_eq!(
        *judged.json(),
        json!({
            "title": "Product",
            "type": "object",
            "properties": { "pitch": { "type": "string" } },
            "additionalProperties": false,
        })
    );
    let coded = product().without(&["pitch"]).unwrap();
    assert_eq!(
        kinds(&coded, json!({ "name": "a", "pitch": "" })),
        ["additionalProperties at $.pitch"]
    );
    assert_eq!(kinds(&coded, json!({ "offers": [{}] })).len(), 2);
    assert!(
        kinds(&coded, json!({ "name": "a", "parent": { "name": "b", "pitch": "" } })).is_empty()
    );
}

#[test]
fn a_part_drops_rules_that_span_fields() {
    let whole = schema(json!({
        "properties": { "a": {}, "b": {} },
        "dependentRequired": { "a": ["b"] },
    }));
    assert_eq!(kinds(&whole, json!({ "a": 1 })), ["required at $.b"]);
    assert!(kinds(&whole.without(&["b"]).unwrap(), json!({ "a": 1 })).is_empty());
    assert_eq!(kinds(&whole.without(&["a", "b"]).unwrap(), json!({ "a": 1 })).len(), 1);
}
