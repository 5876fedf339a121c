//! Arguments as models and shells write them, made into what a tool's schema asks for.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use serde_json::{Number, Value};

/// How many parts of a schema are followed for one value. References may go in circles.
const MOST_BRANCHES: usize = 256;
/// Beyond this a float no longer says which integer was meant.
const EXACT: f64 = (1u64 << 53) as f64;

/// Reads `5.0` and `"5"` as 5, and base64 as bytes, where `schema` leaves no other reading.
pub(crate) fn adapt(arguments: &mut Value, schema: &Value) {
    adapt_to(arguments, &branches([schema], schema), schema);
}

fn adapt_to(value: &mut Value, schemas: &[&Value], root: &Value) {
    let takes = |kind: &str| schemas.iter().any(|schema| has_type(schema, kind));
    let is_open = schemas.iter().any(|schema| schema.get("type").is_none());
    match value {
        Value::Number(number) if takes("integer") => *number = whole(number.clone()),
        Value::String(text) if !is_open && !takes("string") => {
            let number = text.trim().parse().ok().filter(|_| takes("integer") || takes("number"));
            let bytes = || decode(text).filter(|_| schemas.iter().any(|it| is_bytes(it)));
            if let Some(read) =
                number.map(|it| whole(it).into()).or_else(|| bytes().map(Value::from))
            {
                *value = read;
            }
        }
        Value::Array(items) => {
            let rest = branches(schemas.iter().filter_map(|it| it.get("items")), root);
            for (index, item) in items.iter_mut().enumerate() {
                let own = schemas.iter().filter_map(|it| it.get("prefixItems")?.get(index));
                let own = branches(own, root);
                adapt_to(item, if own.is_empty() { &rest } else { &own }, root);
            }
        }
        Value::Object(members) => {
            for (name, member) in members {
                let own = schemas.iter().filter_map(|it| {
                    let rest = it.get("additionalProperties").filter(|rest| **rest != false);
                    it["properties"].get(name).or(rest)
                });
                adapt_to(member, &branches(own, root), root);
            }
        }
        _ => {}
    }
}

/// What `schemas` come to, once references and unions are followed.
fn branches<'a>(schemas: impl IntoIterator<Item = &'a Value>, root: &'a Value) -> Vec<&'a Value> {
    let (mut pending, mut found) = (Vec::from_iter(schemas), Vec::new());
    for _ in 0..MOST_BRANCHES {
        let Some(schema) = pending.pop() else { break };
        let target = schema["$ref"].as_str().and_then(|it| root.pointer(it.strip_prefix('#')?));
        let unions = ["anyOf", "oneOf", "allOf"].map(|keyword| schema[keyword].as_array());
        let before = pending.len();
        pending.extend(unions.into_iter().flatten().flatten().chain(target));
        if pending.len() == before || schema.get("type").is_some() {
            found.push(schema);
        }
    }
    found
}

fn has_type(schema: &Value, kind: &str) -> bool {
    schema["type"] == kind
        || schema["type"].as_array().is_some_and(|all| all.contains(&kind.into()))
}

fn is_bytes(schema: &Value) -> bool {
    let item = &schema["items"];
    has_type(item, "integer") && item["minimum"] == 0 && item["maximum"] == 255
}

fn whole(number: Number) -> Number {
    let float = number.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < EXACT);
    float.map_or(number, |float| (float as i64).into())
}

fn decode(text: &str) -> Option<Vec<u8>> {
    let text = text.replace(['\r', '\n'], "");
    let text = text.trim_end_matches('=');
    STANDARD_NO_PAD.decode(text).or_else(|_| URL_SAFE_NO_PAD.decode(text)).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_changes_only_where_the_schema_leaves_one_reading() {
        let byte = json!({ "type": "integer", "minimum": 0, "maximum": 255 });
        let (bytes, integer) =
            (json!({ "type": "array", "items": byte }), json!({ "type": "integer" }));
        for (schema, given, expected) in [
            (&integer, json!(5.0), json!(5)),
            (&integer, json!("5"), json!(5)),
            (&integer, json!("18446744073709551615"), json!(u64::MAX)),
            (&integer, json!(5.5), json!(5.5)),
            (&integer, json!(1e17), json!(1e17)),
            (&integer, json!("five"), json!("five")),
            (&json!({ "type": ["integer", "null"] }), json!("-5.0"), json!(-5)),
            (&json!({ "anyOf": [integer, { "type": "string" }] }), json!("5"), json!("5")),
            (&json!({ "anyOf": [integer, { "enum": ["5"] }] }), json!("5"), json!("5")),
            (&json!({ "prefixItems": [integer, {}] }), json!(["5", "5"]), json!([5, "5"])),
            (
                &json!({ "$ref": "#" }),
                json!({ "value": { "n": "5" } }),
                json!({ "value": { "n": 5 } }),
            ),
            (&json!({ "$ref": "#/properties/value" }), json!("5"), json!("5")),
            (&bytes, json!("aGk="), json!([104, 105])),
            (&bytes, json!("-_8"), json!([251, 255])),
            (&bytes, json!("not base64"), json!("not base64")),
        ] {
            let root = json!({ "type": "object", "properties": { "value": schema, "n": integer } });
            let mut arguments = json!({ "value": given });
            adapt(&mut arguments, &root);
            assert_eq!(arguments["value"], expected, "{schema}");
        }
    }
}
