//! The JSON Schema of a shape, in the keywords that every provider takes.

use serde_json::{Map, Value, json};

use super::shape::{Member, Shape};

/// Wider bounds only cost tokens, and some providers read them as floats.
const STATED_BOUND: i128 = 1 << 32;

impl Shape {
    pub(super) fn schema(&self) -> Value {
        match self {
            Self::Bool => json!({ "type": "boolean" }),
            Self::Integer(integer) => {
                let (mut schema, range) = (json!({ "type": "integer" }), integer.range());
                for (keyword, bound) in [("minimum", range.start()), ("maximum", range.end())] {
                    if bound.abs() <= STATED_BOUND {
                        schema[keyword] = json!(*bound as i64);
                    }
                }
                schema
            }
            Self::F32 | Self::F64 => json!({ "type": "number" }),
            Self::Char => json!({ "type": "string", "minLength": 1, "maxLength": 1 }),
            Self::String => json!({ "type": "string" }),
            Self::List(item) => json!({ "type": "array", "items": item.schema() }),
            Self::Tuple(items) => {
                let (items, count): (Vec<_>, _) =
                    (items.iter().map(Self::schema).collect(), items.len());
                // `items` adds nothing, but some providers refuse an array without it.
                json!({
                    "type": "array", "prefixItems": items, "items": {},
                    "minItems": count, "maxItems": count,
                })
            }
            Self::Record(fields) => record(fields),
            Self::Variant(cases) => {
                let cases = cases.iter().map(|case| {
                    let schema = match &case.shape {
                        Some(payload) => tagged(&case.name, Some(payload)),
                        None => json!({ "type": "string", "enum": [case.name] }),
                    };
                    described(schema, case.docs.as_deref())
                });
                json!({ "anyOf": cases.collect::<Vec<_>>() })
            }
            Self::Enum(cases) => names(cases),
            Self::Flags(flags) => {
                json!({ "type": "array", "items": names(flags), "uniqueItems": true })
            }
            Self::Option(inner) => {
                let some =
                    if inner.is_option() { tagged("some", Some(inner)) } else { inner.schema() };
                json!({ "anyOf": [some, { "type": "null" }] })
            }
            Self::Result { ok, err } => {
                json!({ "anyOf": [tagged("ok", ok.as_deref()), tagged("err", err.as_deref())] })
            }
        }
    }

    pub(super) fn is_option(&self) -> bool {
        matches!(self, Self::Option(_))
    }
}

fn record(fields: &[Member<Shape>]) -> Value {
    let property = |field: &Member<Shape>| {
        (field.name.clone(), described(field.shape.schema(), field.docs.as_deref()))
    };
    let required = fields.iter().filter(|field| !field.shape.is_option());
    object(fields.iter().map(property).collect(), required.map(|field| &*field.name).collect())
}

/// An object whose only property is `tag`.
fn tagged(tag: &str, payload: Option<&Shape>) -> Value {
    let payload = payload.map_or(json!({ "type": "null" }), Shape::schema);
    object(Map::from_iter([(tag.into(), payload)]), vec![tag])
}

fn object(properties: Map<String, Value>, required: Vec<&str>) -> Value {
    json!({
        "type": "object", "properties": properties, "required": required,
        "additionalProperties": false,
    })
}

fn names(members: &[Member<()>]) -> Value {
    let names: Vec<_> = members.iter().map(|member| &member.name).collect();
    let meanings: Vec<_> = (members.iter())
        .filter_map(|member| Some(format!("{}: {}", member.name, member.docs.as_ref()?)))
        .collect();
    let meanings = (!meanings.is_empty()).then(|| meanings.join("\n"));
    described(json!({ "type": "string", "enum": names }), meanings.as_deref())
}

/// Puts `docs` ahead of any description that `schema` has.
fn described(mut schema: Value, docs: Option<&str>) -> Value {
    if let Some(docs) = docs {
        let text =
            schema["description"].as_str().map_or(docs.into(), |own| format!("{docs}\n{own}"));
        schema["description"] = text.into();
    }
    schema
}
