//! Reads a schema document into nodes.

use std::collections::HashMap;

use anyhow::{Result, anyhow, bail};
use serde_json::{Value, json};

use super::{Condition, Id, Node};
use crate::document::{References, child, invalid, place};
use crate::formats::options;
use crate::types::Types;

/// How many `$ref`, `allOf` and the like may follow one another without entering the value.
const MAX_INDIRECTION: usize = 64;

pub(super) fn nodes(root: &Value) -> Result<Vec<Node>> {
    check_against_meta_schema(root)?;
    let references = References::new(root)?;
    let mut builder = Builder { root, references, pointers: Vec::new(), ids: HashMap::new() };
    builder.id(String::new());
    let mut nodes = Vec::new();
    while let Some(pointer) = builder.pointers.get(nodes.len()).cloned() {
        nodes.push(builder.node(pointer)?);
    }
    let mut narrowed = vec![false; nodes.len()];
    for id in 0..nodes.len() {
        narrow_types(&mut nodes, &mut narrowed, id, 0)?;
    }
    Ok(nodes)
}

fn check_against_meta_schema(root: &Value) -> Result<()> {
    if jsonschema::Draft::default().detect(root) == jsonschema::Draft::Unknown {
        let error = anyhow!("at `/$schema`: {} is not a known draft", root["$schema"]);
        let hint = "use `https://json-schema.org/draft/2020-12/schema`, or leave `$schema` out";
        return Err(trommel_error::hinted(error, hint));
    }
    jsonschema::meta::validate(root).map_err(|error| invalid(&error))
}

struct Builder<'a> {
    root: &'a Value,
    references: References,
    /// The pointer of each node met so far, by id.
    pointers: Vec<String>,
    ids: HashMap<String, Id>,
}

impl Builder<'_> {
    fn id(&mut self, pointer: String) -> Id {
        *self.ids.entry(pointer).or_insert_with_key(|pointer| {
            self.pointers.push(pointer.clone());
            self.pointers.len() - 1
        })
    }

    fn node(&mut self, pointer: String) -> Result<Node> {
        let (at, schema) = (&*pointer, self.root.pointer(&pointer).unwrap_or(&Value::Null));
        if let Some(keyword) =
            ["$dynamicRef", "$recursiveRef"].iter().find(|k| schema[k] != json!(null))
        {
            bail!("at {}: `{keyword}` is not supported; use `$ref`", place(at));
        }
        let target = schema["$ref"].as_str().map(|to| self.references.resolve(self.root, at, to));
        let reference = target.transpose()?.map(|target| self.id(target));
        let choices = [self.list(at, "anyOf"), self.list(at, "oneOf")];
        let required = schema["required"].as_array().into_iter().flatten();
        let extras = ["additionalProperties", "unevaluatedProperties"].into_iter();
        let node = Node {
            types: Types::allowed_by(schema),
            default: None,
            reference,
            all: reference.into_iter().chain(self.list(at, "allOf")).collect(),
            choices: choices.into_iter().filter(|choice| !choice.is_empty()).collect(),
            condition: self.one(at, "if").map(|test| Condition {
                test,
                then: self.one(at, "then"),
                otherwise: self.one(at, "else"),
            }),
            dependents: [self.named(at, "dependentSchemas"), self.named(at, "dependencies")]
                .concat(),
            properties: self.named(at, "properties"),
            patterns: self.patterns(at)?,
            required: required.filter_map(Value::as_str).map(str::to_owned).collect(),
            lists_properties: schema["properties"].is_object()
                || schema["patternProperties"].is_object(),
            extras: extras.filter(|k| schema[k] != false).find_map(|k| self.one(at, k)),
            leading_items: [self.list(at, "prefixItems"), self.list(at, "items")].concat(),
            items: ["items", "additionalItems", "unevaluatedItems"]
                .into_iter()
                .find_map(|keyword| self.one(at, keyword)),
            pointer: pointer.clone(),
        };
        // These shape no value, but their references must be known and local too.
        for keyword in
            ["not", "contains", "propertyNames", "unevaluatedProperties", "unevaluatedItems"]
        {
            self.one(at, keyword);
        }
        Ok(node)
    }

    fn schema_at(&mut self, pointer: String) -> Option<Id> {
        let schema = self.root.pointer(&pointer)?;
        (schema.is_object() || schema.is_boolean()).then(|| self.id(pointer))
    }

    fn one(&mut self, parent: &str, keyword: &str) -> Option<Id> {
        self.schema_at(child(parent, keyword))
    }

    fn list(&mut self, parent: &str, keyword: &str) -> Vec<Id> {
        let at = child(parent, keyword);
        let length = self.root.pointer(&at).and_then(Value::as_array).map_or(0, Vec::len);
        (0..length).filter_map(|index| self.schema_at(format!("{at}/{index}"))).collect()
    }

    fn named(&mut self, parent: &str, keyword: &str) -> Vec<(String, Id)> {
        let at = child(parent, keyword);
        let members = self.root.pointer(&at).and_then(Value::as_object).into_iter().flatten();
        members.filter_map(|(name, _)| Some((name.clone(), self.one(&at, name)?))).collect()
    }

    fn patterns(&mut self, parent: &str) -> Result<Vec<(jsonschema::Validator, Id)>> {
        let compile =
            |(pattern, id): (String, Id)| match options().build(&json!({"pattern": pattern})) {
                Ok(validator) => Ok((validator, id)),
                Err(_) => {
                    let at = place(&child(parent, "patternProperties"));
                    Err(anyhow!("at {at}: `{pattern}` is not a regular expression"))
                }
            };
        self.named(parent, "patternProperties").into_iter().map(compile).collect()
    }
}

/// Narrows a node's types by those of the schemas that it defers to. A loop among those would
/// never get to the value, and is refused.
fn narrow_types(nodes: &mut [Node], narrowed: &mut [bool], id: Id, depth: usize) -> Result<()> {
    if narrowed[id] {
        return Ok(());
    }
    if depth > MAX_INDIRECTION {
        bail!("at {}: the references here go round in a circle", place(&nodes[id].pointer));
    }
    let deferred: Vec<Id> = nodes[id].all.iter().copied().chain(nodes[id].conditional()).collect();
    for other in deferred {
        narrow_types(nodes, narrowed, other, depth + 1)?;
    }
    let types = |id: &Id| nodes[*id].types;
    let any_of = |choice: &Vec<Id>| choice.iter().map(types).fold(Types::NONE, Types::union);
    let node = &nodes[id];
    let limits = node.all.iter().map(types).chain(node.choices.iter().map(any_of));
    nodes[id].types = limits.fold(node.types, Types::intersection);
    narrowed[id] = true;
    Ok(())
}
