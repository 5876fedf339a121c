//! What a schema says about each field that holds a plain value.

use serde_json::Value;

use crate::text::{name_words, normal, plain};

/// Schemas can refer to themselves.
const DEEPEST: usize = 4;
const MOST_ALTERNATIVES: usize = 32;

pub(super) struct Field {
    /// The property names that lead to it, joined by dots. Lists on the way add nothing.
    pub(super) name: String,
    steps: Vec<String>,
    /// Its name and descriptions, as [`normal`] words.
    wording: String,
    /// Values that the schema itself supplies.
    literals: Vec<Value>,
    pub(super) format: Option<String>,
    pub(super) is_list: bool,
    pub(super) is_nullable: bool,
    /// Whether the schema allows only one value.
    pub(super) is_fixed: bool,
}

impl Field {
    /// The fields of `schema` that code fills, in its order.
    pub(super) fn all(schema: &Value) -> Vec<Self> {
        let mut fields = Vec::new();
        collect(schema, schema, &[], false, &mut fields);
        fields
    }

    /// The field's values in `record`. Null stands for a missing one, and for an empty list.
    pub(super) fn values<'a>(&self, record: &'a Value) -> Vec<&'a Value> {
        self.steps.iter().fold(vec![record], |values, step| {
            let items = |value: &'a Value| match &value[step] {
                Value::Array(items) if items.is_empty() => std::slice::from_ref(&Value::Null),
                Value::Array(items) => items.as_slice(),
                single => std::slice::from_ref(single),
            };
            values.into_iter().flat_map(items).collect()
        })
    }

    /// The property of the record that it is, or is in.
    pub(super) fn property(&self) -> &str {
        &self.steps[0]
    }

    /// The last step of its name, as [`normal`] words.
    pub(super) fn own_name(&self) -> String {
        name_words(self.steps.last().map_or("", String::as_str))
    }

    /// Whether its name or description has one of `phrases`.
    pub(super) fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.wording.contains(&normal(phrase)))
    }

    /// Whether the schema lists `value` or spells it out, so that it need not come from an input.
    pub(super) fn supplies(&self, value: &Value) -> bool {
        let words = normal(&plain(value));
        self.literals.contains(value) || (words.len() > 1 && self.wording.contains(&words))
    }
}

fn collect(root: &Value, schema: &Value, steps: &[String], in_list: bool, fields: &mut Vec<Field>) {
    let parts = alternatives(root, schema);
    let said = |keyword: &'static str| parts.iter().filter_map(move |part| part.get(keyword));
    if steps.len() > DEEPEST || said("x-by").any(|by| by == "model") {
        return;
    }
    let is_list = in_list || said("items").next().is_some();
    let properties: Vec<_> = said("properties").filter_map(Value::as_object).flatten().collect();
    for (name, property) in &properties {
        collect(root, property, &[steps, &[(*name).clone()]].concat(), is_list, fields);
    }
    let name = steps.join(".");
    if !properties.is_empty() || steps.is_empty() || fields.iter().any(|field| field.name == name) {
        return;
    }
    let listed = said("enum").filter_map(Value::as_array).flatten();
    let choices: Vec<Value> = listed.chain(said("const")).cloned().collect();
    let descriptions: Vec<&str> = said("description").filter_map(Value::as_str).collect();
    fields.push(Field {
        wording: normal(&format!("{} {}", name_words(&name), descriptions.join(" "))),
        name,
        steps: steps.to_vec(),
        is_fixed: choices.len() == 1,
        literals: choices.into_iter().chain(said("default").cloned()).collect(),
        format: said("format").find_map(Value::as_str).map(str::to_owned),
        is_list,
        is_nullable: said("type").any(|kind| kind.to_string().contains("null")),
    });
}

/// `schema` and all that it refers to, combines, or has as items.
fn alternatives<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    let mut parts = vec![schema];
    for next in 0..MOST_ALTERNATIVES {
        let Some(&part) = parts.get(next) else { break };
        let target = part["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?));
        parts.extend(target.into_iter().chain(part.get("items")));
        parts.extend(
            ["anyOf", "oneOf", "allOf"].iter().filter_map(|k| part[k].as_array()).flatten(),
        );
    }
    parts
}
