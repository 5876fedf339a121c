//! The structure that a schema gives to a value: which subschemas apply to which of its parts.
//!
//! A validator only says yes or no. Filling defaults, finding undeclared properties and listing
//! fields all need this graph instead.

mod build;

use std::ops::Index;
use std::sync::OnceLock;

use anyhow::Result;
use jsonschema::{Validator, ValidatorMap};
use serde_json::Value;

use crate::formats::options;
use crate::types::Types;

pub(crate) type Id = usize;
pub(crate) const ROOT: Id = 0;

pub(crate) struct Outline {
    json: Value,
    nodes: Vec<Node>,
    /// A validator for each subschema. A schema of plain types never needs them.
    validators: OnceLock<Option<ValidatorMap>>,
}

/// One subschema.
#[derive(Default)]
pub(crate) struct Node {
    pub pointer: String,
    /// No value of another type is valid, given `all` and `choices` too.
    pub types: Types,
    /// Written here or in `all`, and valid.
    pub default: Option<Value>,

    /// The target of `$ref`. It is in `all` as well.
    pub reference: Option<Id>,
    /// `$ref` and `allOf`.
    pub all: Vec<Id>,
    /// `anyOf` and `oneOf`.
    pub choices: Vec<Vec<Id>>,
    pub condition: Option<Condition>,
    /// Schemas that apply when a property is present.
    pub dependents: Vec<(String, Id)>,

    pub properties: Vec<(String, Id)>,
    pub patterns: Vec<(Validator, Id)>,
    pub required: Vec<String>,
    /// An object that no schema lists properties for is free-form.
    pub lists_properties: bool,
    /// The schema of other properties, when they are expressly allowed.
    pub extras: Option<Id>,

    pub leading_items: Vec<Id>,
    pub items: Option<Id>,
}

pub(crate) struct Condition {
    pub test: Id,
    pub then: Option<Id>,
    pub otherwise: Option<Id>,
}

impl Node {
    pub(crate) fn property(&self, name: &str) -> Option<Id> {
        self.properties.iter().find(|(declared, _)| declared == name).map(|(_, id)| *id)
    }

    /// Subschemas that may or may not apply to the same value as this one.
    pub(crate) fn conditional(&self) -> impl Iterator<Item = Id> {
        let branches = self.condition.iter().flat_map(|c| [Some(c.test), c.then, c.otherwise]);
        let dependents = self.dependents.iter().map(|(_, id)| *id);
        self.choices.iter().flatten().copied().chain(branches.flatten()).chain(dependents)
    }
}

impl Outline {
    pub(crate) fn new(json: Value) -> Result<Self> {
        Ok(Self { nodes: build::nodes(&json)?, json, validators: OnceLock::new() })
    }

    pub(crate) fn json(&self) -> &Value {
        &self.json
    }

    pub(crate) fn ids(&self) -> std::ops::Range<Id> {
        0..self.nodes.len()
    }

    /// The subschema as it was written.
    pub(crate) fn source(&self, id: Id) -> &Value {
        self.json.pointer(&self[id].pointer).unwrap_or(&Value::Null)
    }

    /// The value of `keyword` here, or in what this refers to.
    pub(crate) fn annotation(&self, id: Id, keyword: &str) -> Option<&Value> {
        self.certain(id).into_iter().find_map(|id| self.source(id).get(keyword))
    }

    /// `id`, and the subschemas that apply wherever it does.
    pub(crate) fn certain(&self, id: Id) -> Vec<Id> {
        self.reachable(&[id], |node| node.all.clone())
    }

    /// `id`, and the subschemas that can apply where it does.
    pub(crate) fn possible(&self, id: Id) -> Vec<Id> {
        self.reachable(&[id], |node| node.all.iter().copied().chain(node.conditional()).collect())
    }

    /// `from` and all that `next` leads to, each once, depth first.
    pub(crate) fn reachable(&self, from: &[Id], next: impl Fn(&Node) -> Vec<Id>) -> Vec<Id> {
        let mut found = Vec::new();
        let mut pending: Vec<Id> = from.iter().rev().copied().collect();
        while let Some(id) = pending.pop() {
            if !found.contains(&id) {
                found.push(id);
                pending.extend(next(&self[id]).into_iter().rev());
            }
        }
        found
    }

    /// Whether `value` is valid under one subschema.
    pub(crate) fn accepts(&self, id: Id, value: &Value) -> bool {
        self[id].types.overlaps(Types::of(value))
            && self.validator(id).is_none_or(|validator| validator.is_valid(value))
    }

    pub(crate) fn validator(&self, id: Id) -> Option<&Validator> {
        let validators = self.validators.get_or_init(|| options().build_map(&self.json).ok());
        validators.as_ref()?.get(&format!("#{}", self[id].pointer))
    }

    /// Pydantic exports `name: str = None` with a default that its own type refuses. Filling that
    /// in would turn a valid record into an invalid one.
    pub(crate) fn adopt_valid_defaults(&mut self) {
        for id in self.ids() {
            let default = self.annotation(id, "default").filter(|default| match default {
                Value::Null => self[id].types.overlaps(Types::NULL),
                default => self.accepts(id, default),
            });
            self.nodes[id].default = default.cloned();
        }
    }
}

impl Index<Id> for Outline {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}
