//! Schemas in the forms that every provider takes.

use serde_json::{Map, Value, json};

use crate::Request;

/// References can double a schema at each level, or never end.
const MAX_NODES: usize = 2000;
const MAX_DEPTH: usize = 32;

/// Providers compile a schema to a grammar, and refuse one that is deep or has many choices.
const MAX_STRICT_DEPTH: usize = 5;
const MAX_UNIONS: usize = 16;

/// A schema that providers can enforce: closed objects with every property required, and no rule
/// but types and enums. It accepts more than the original, which the caller still checks.
pub(crate) struct Strict {
    pub(crate) schema: Value,
    /// The optional properties that take null here in place of being left out.
    padded: Vec<Vec<String>>,
}

impl Strict {
    /// `None` beside tools, as local servers would then let the model write nothing but the reply.
    pub(crate) fn for_reply(request: &Request) -> Option<Self> {
        Self::of(request.schema.as_ref().filter(|_| request.tools.is_empty())?)
    }

    fn of(schema: &Value) -> Option<Self> {
        let mut builder = Builder::default();
        let schema = builder.convert(&inlined(schema)?)?;
        // In a union, a null that one option needs could not be told from another's padding.
        let is_clear = builder.padded.iter().all(|path| !builder.nullable.contains(path));
        let fits = schema["type"] == "object" && builder.unions <= MAX_UNIONS && is_clear;
        fits.then_some(Self { schema, padded: builder.padded })
    }

    /// Takes the nulls out of `reply` that stand for absent properties.
    pub(crate) fn restore(&self, reply: &mut String) {
        if let Ok(mut value) = serde_json::from_str::<Value>(reply)
            && self.padded.iter().map(|path| remove_nulls(&mut value, path)).sum::<usize>() > 0
        {
            *reply = value.to_string();
        }
    }
}

/// Returns how many it removed. A path runs through arrays without naming them.
fn remove_nulls(value: &mut Value, path: &[String]) -> usize {
    match (value, path) {
        (Value::Array(items), _) => items.iter_mut().map(|item| remove_nulls(item, path)).sum(),
        (Value::Object(members), [name]) if members.get(name) == Some(&Value::Null) => {
            members.shift_remove(name).map_or(0, |_| 1)
        }
        (Value::Object(members), [name, rest @ ..]) => {
            members.get_mut(name).map_or(0, |member| remove_nulls(member, rest))
        }
        _ => 0,
    }
}

#[derive(Default)]
struct Builder {
    path: Vec<String>,
    padded: Vec<Vec<String>>,
    /// The required properties that take null.
    nullable: Vec<Vec<String>>,
    unions: usize,
}

impl Builder {
    /// `None` if the strict form would shut out something that `schema` allows.
    fn convert(&mut self, schema: &Value) -> Option<Value> {
        let unsupported = ["allOf", "patternProperties", "prefixItems", "if", "dependentSchemas"];
        if unsupported.iter().any(|keyword| schema.get(keyword).is_some()) {
            return None;
        }
        let choices = schema.get("enum").cloned().or_else(|| Some(json!([schema.get("const")?])));
        let mut strict = if let Some(options) = schema.get("anyOf").or(schema.get("oneOf")) {
            schema.get("properties").is_none().then_some(())?;
            let options = options.as_array()?.iter().map(|option| self.convert(option));
            let options = options.collect::<Option<_>>()?;
            self.union(options)
        } else if let Some(choices) = choices {
            self.enumeration(choices.as_array()?)?
        } else if let Some(kinds) = schema["type"].as_array() {
            let options = kinds.iter().map(|kind| self.typed(kind.as_str()?, schema));
            let options = options.collect::<Option<_>>()?;
            self.union(options)
        } else {
            let implied = schema.get("properties").map(|_| "object");
            self.typed(schema["type"].as_str().or(implied)?, schema)?
        };
        if let Some(description) = schema.get("description") {
            strict["description"] = description.clone();
        }
        Some(strict)
    }

    fn union(&mut self, mut options: Vec<Value>) -> Value {
        if options.len() == 1 {
            return options.remove(0);
        }
        self.unions += 1;
        json!({ "anyOf": options })
    }

    fn enumeration(&mut self, choices: &[Value]) -> Option<Value> {
        let kind = |choice: &Value| match choice {
            Value::Null => Some("null"),
            Value::Bool(_) => Some("boolean"),
            Value::Number(_) => Some("number"),
            Value::String(_) => Some("string"),
            Value::Array(_) | Value::Object(_) => None,
        };
        let groups =
            choices.chunk_by(|a, b| kind(a) == kind(b)).map(|group| match kind(&group[0])? {
                "null" => Some(json!({ "type": "null" })),
                kind => Some(json!({ "type": kind, "enum": group })),
            });
        let groups: Vec<_> = groups.collect::<Option<_>>()?;
        (!groups.is_empty()).then(|| self.union(groups))
    }

    fn typed(&mut self, kind: &str, schema: &Value) -> Option<Value> {
        match kind {
            "object" => self.object(schema),
            "array" => Some(json!({ "type": kind, "items": self.convert(schema.get("items")?)? })),
            _ => Some(json!({ "type": kind })),
        }
    }

    fn object(&mut self, schema: &Value) -> Option<Value> {
        let is_open = schema.get("additionalProperties").is_some_and(|extra| extra != false);
        if is_open || self.path.len() >= MAX_STRICT_DEPTH {
            return None;
        }
        let required = schema["required"].as_array();
        let mut properties = Map::new();
        for (name, property) in schema["properties"].as_object()? {
            self.path.push(name.clone());
            let mut strict = self.convert(property)?;
            let is_required = required.is_some_and(|names| names.contains(&json!(name)));
            if is_required && takes_null(&strict) {
                self.nullable.push(self.path.clone());
            } else if !is_required && !takes_null(&strict) {
                self.padded.push(self.path.clone());
                strict = self.union(vec![strict, json!({ "type": "null" })]);
            }
            self.path.pop();
            properties.insert(name.clone(), strict);
        }
        let required: Vec<_> = properties.keys().collect();
        Some(json!({
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": false,
        }))
    }
}

fn takes_null(strict: &Value) -> bool {
    strict["type"] == "null"
        || strict["anyOf"].as_array().is_some_and(|it| it.iter().any(takes_null))
}

/// A tool's parameters as an object schema, without references if it can be: Ollama drops them.
pub(crate) fn tool_parameters(schema: &Value) -> Value {
    let schema = inlined(schema).unwrap_or_else(|| schema.clone());
    let mut schema = schema.as_object().cloned().unwrap_or_default();
    schema.insert("type".into(), json!("object"));
    schema.entry("properties").or_insert(json!({}));
    schema.into()
}

/// `root` with each reference replaced by its target, unless that would never end.
fn inlined(root: &Value) -> Option<Value> {
    let mut schema = root.clone();
    if let Some(keywords) = schema.as_object_mut() {
        keywords.retain(|name, _| !["$defs", "definitions", "$schema"].contains(&name.as_str()));
    }
    inline(&mut schema, root, 0, &mut 0)?;
    Some(schema)
}

fn inline(node: &mut Value, root: &Value, depth: usize, visited: &mut usize) -> Option<()> {
    *visited += 1;
    if depth > MAX_DEPTH || *visited > MAX_NODES {
        return None;
    }
    match node {
        Value::Object(keywords) if keywords.get("$ref").is_some_and(Value::is_string) => {
            let reference = keywords.shift_remove("$ref")?;
            let target = root.pointer(reference.as_str()?.strip_prefix('#')?)?;
            for (name, value) in target.as_object()? {
                keywords.entry(name).or_insert_with(|| value.clone());
            }
            inline(node, root, depth + 1, visited)
        }
        Value::Object(keywords) => {
            keywords.values_mut().try_for_each(|child| inline(child, root, depth + 1, visited))
        }
        Value::Array(items) => {
            items.iter_mut().try_for_each(|child| inline(child, root, depth + 1, visited))
        }
        _ => Some(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_property(property: Value) -> Value {
        json!({
            "type": "object",
            "properties": { "a": property },
            "$defs": { "Tag": { "properties": { "name": { "type": "string", "minLength": 1 } } } },
        })
    }

    #[test]
    fn optional_properties_take_null_and_lose_it_again() {
        let schema =
            with_property(json!({ "type": ["array", "null"], "items": { "$ref": "#/$defs/Tag" } }));
        let strict = Strict::of(&schema).unwrap();
        assert_eq!(
            strict.schema["properties"]["a"]["anyOf"][0]["items"],
            json!({
                "type": "object",
                "properties": { "name": { "anyOf": [{ "type": "string" }, { "type": "null" }] } },
                "required": ["name"],
                "additionalProperties": false,
            })
        );
        for (reply, restored) in [
            (r#"{"a":[{"name":null},{"name":"x"}]}"#, r#"{"a":[{},{"name":"x"}]}"#),
            (r#"{"a": null}"#, r#"{"a": null}"#),
        ] {
            let mut reply = reply.to_owned();
            strict.restore(&mut reply);
            assert_eq!(reply, restored);
        }
    }

    #[test]
    fn what_has_no_strict_form_is_left_to_the_prompt() {
        for property in [
            json!({ "$ref": "#" }),
            json!({}),
            json!({ "type": "object" }),
            json!({ "type": "object", "properties": {}, "additionalProperties": true }),
            json!({ "type": "array" }),
            json!({ "enum": [[1]] }),
            json!({ "anyOf": [
                { "$ref": "#/$defs/Tag" },
                { "properties": { "name": { "type": "null" } }, "required": ["name"] },
            ] }),
        ] {
            assert!(Strict::of(&with_property(property.clone())).is_none(), "{property}");
        }
        assert!(Strict::of(&json!({ "type": "array", "items": { "type": "string" } })).is_none());
    }
}
