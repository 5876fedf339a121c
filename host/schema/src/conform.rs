//! What trommel asks of a record beyond JSON Schema: defaults, order, and nothing undeclared.

use std::mem;

use jsonschema::paths::LocationSegment;
use serde_json::{Map, Value};

use crate::outline::{Id, Node, Outline, ROOT};
use crate::strict_json::MAX_DEPTH;
use crate::types::Types;
use crate::violation::{MAX_VIOLATIONS, Violation};

#[derive(Default)]
pub(crate) struct Conformed {
    pub filled: bool,
    pub violations: Vec<Violation>,
}

/// Fills in defaults and puts properties in schema order, at every level.
pub(crate) fn conform(outline: &Outline, record: &mut Value) -> Conformed {
    let mut walk = Walk { outline, path: Vec::new(), filling: Vec::new(), found: <_>::default() };
    walk.value(&[ROOT], record);
    walk.found
}

struct Walk<'a> {
    outline: &'a Outline,
    path: Vec<LocationSegment<'static>>,
    /// The defaults being filled in, so that one that contains itself comes to an end.
    filling: Vec<Id>,
    found: Conformed,
}

impl<'a> Walk<'a> {
    fn value(&mut self, schemas: &[Id], value: &mut Value) {
        if !value.is_object() && !value.is_array() {
            return;
        }
        if self.path.len() >= MAX_DEPTH {
            return self.report(Violation::too_deep(MAX_DEPTH));
        }
        let nodes = self.applying(schemas, value);
        match value {
            Value::Object(members) => self.object(&nodes, members),
            Value::Array(items) => self.array(&nodes, items),
            _ => {}
        }
    }

    fn array(&mut self, nodes: &[&Node], items: &mut [Value]) {
        for (index, item) in items.iter_mut().enumerate() {
            if item.is_object() || item.is_array() {
                let schema = |node: &&Node| node.leading_items.get(index).copied().or(node.items);
                self.path.push(LocationSegment::Index(index));
                self.value(&nodes.iter().filter_map(schema).collect::<Vec<_>>(), item);
                self.path.pop();
            }
        }
    }

    fn object(&mut self, nodes: &[&Node], members: &mut Map<String, Value>) {
        let mut given = mem::take(members);
        let declared = || nodes.iter().flat_map(|node| &node.properties);
        for (name, _) in declared() {
            if let Some(value) = given.get_mut(name) {
                if !members.contains_key(name) {
                    self.member(nodes, name.clone(), value.take(), members);
                }
            } else if !members.contains_key(name) {
                self.fill(nodes, name, members);
            }
        }
        for (name, value) in given {
            if !members.contains_key(&name) {
                if !allows(nodes, &name) {
                    let path = [&self.path[..], &[LocationSegment::Property(name.clone().into())]];
                    self.report(Violation::undeclared(&path.concat(), Some(&value)));
                }
                self.member(nodes, name, value, members);
            }
        }
    }

    fn fill(&mut self, nodes: &[&Node], name: &str, into: &mut Map<String, Value>) {
        let outline = self.outline;
        let mut declarations = nodes.iter().filter_map(|node| node.property(name));
        if let Some((id, default)) =
            declarations.find_map(|id| Some((id, outline[id].default.as_ref()?)))
            && !self.filling.contains(&id)
        {
            self.found.filled = true;
            self.filling.push(id);
            self.member(nodes, name.to_owned(), default.clone(), into);
            self.filling.pop();
        }
    }

    fn member(
        &mut self,
        nodes: &[&Node],
        name: String,
        mut value: Value,
        into: &mut Map<String, Value>,
    ) {
        if value.is_object() || value.is_array() {
            let schemas: Vec<Id> = nodes.iter().flat_map(|node| schemas_of(node, &name)).collect();
            self.path.push(LocationSegment::Property(name.clone().into()));
            self.value(&schemas, &mut value);
            self.path.pop();
        }
        into.insert(name, value);
    }

    /// `schemas`, and those that they bring to bear on this very value.
    fn applying(&self, schemas: &[Id], value: &Value) -> Vec<&'a Node> {
        let outline = self.outline;
        let next = |node: &Node| {
            let mut next = node.all.clone();
            next.extend(node.choices.iter().flat_map(|choice| self.chosen(choice, value)));
            if let Some(condition) = &node.condition {
                let holds = outline.accepts(condition.test, value);
                next.extend(if holds { condition.then } else { condition.otherwise });
            }
            let present = node.dependents.iter().filter(|(name, _)| value.get(name).is_some());
            next.extend(present.map(|(_, id)| id));
            next
        };
        outline.reachable(schemas, next).into_iter().map(|id| &outline[id]).collect()
    }

    /// The alternatives that `value` is an instance of.
    fn chosen(&self, choice: &[Id], value: &Value) -> Vec<Id> {
        let outline = self.outline;
        let mut chosen = choice.to_vec();
        chosen.retain(|&id| outline[id].types.overlaps(Types::of(value)));
        if chosen.len() > 1 {
            chosen.retain(|&id| outline.accepts(id, value));
        }
        // With optional properties several may fit. One that explains the whole object is the one
        // meant, and the others must not add their defaults to it.
        let explains_all = |id: &&Id| {
            let nodes: Vec<_> = outline.certain(**id).into_iter().map(|id| &outline[id]).collect();
            value.as_object().is_some_and(|members| members.keys().all(|name| allows(&nodes, name)))
        };
        match chosen.iter().find(explains_all) {
            Some(&only) => vec![only],
            None => chosen,
        }
    }

    fn report(&mut self, violation: Violation) {
        if self.found.violations.len() < MAX_VIOLATIONS {
            self.found.violations.push(violation);
        }
    }
}

/// Whether an object that all of `nodes` describe may have a property called `name`.
fn allows(nodes: &[&Node], name: &str) -> bool {
    let declares = |node: &&Node| {
        !schemas_of(node, name).is_empty() || node.required.iter().any(|required| required == name)
    };
    nodes.iter().all(|node| !node.lists_properties) || nodes.iter().any(declares)
}

/// The schemas that `node` has for its property `name`.
fn schemas_of(node: &Node, name: &str) -> Vec<Id> {
    let matching = node.patterns.iter().filter(|(pattern, _)| pattern.is_valid(&name.into()));
    let named: Vec<Id> = node.property(name).into_iter().chain(matching.map(|p| p.1)).collect();
    if named.is_empty() { node.extras.into_iter().collect() } else { named }
}
