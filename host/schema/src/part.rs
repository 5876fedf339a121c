//! Writes the schema of part of a record, as a document that stands alone.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use crate::Field;
use crate::document::subschemas;
use crate::field::Declarations;
use crate::outline::{Id, Outline, ROOT};

pub(crate) fn project(outline: &Outline, fields: &[&Field], keep_extras: bool) -> Value {
    let mut copier = Copier::new(outline);
    let mut schema = Map::new();
    for keyword in ["$schema", "title", "description"] {
        schema.extend(outline.annotation(ROOT, keyword).map(|text| (keyword.into(), text.clone())));
    }
    let properties = fields.iter().map(|field| (field.name.clone(), copier.field(field)));
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), Value::Object(properties.collect()));
    let required: Vec<_> = fields.iter().filter(|f| f.required).map(|f| &f.name).collect();
    if !required.is_empty() {
        schema.insert("required".into(), json!(required));
    }
    let roots = if keep_extras { outline.certain(ROOT) } else { Vec::new() };
    let is_patterned = roots.iter().any(|&id| !outline[id].patterns.is_empty());
    let extras = match roots.iter().find_map(|&id| outline[id].extras) {
        Some(id) if !is_patterned => copier.copy(id),
        _ => is_patterned.into(),
    };
    schema.insert("additionalProperties".into(), extras);
    let definitions = copier.definitions();
    if !definitions.is_empty() {
        schema.insert("$defs".into(), definitions.into());
    }
    schema.into()
}

/// Copies subschemas, pointing their references at a new `$defs` that holds only what they need.
struct Copier<'a> {
    outline: &'a Outline,
    /// Where the `$ref` of the subschema at each pointer leads.
    targets: HashMap<&'a str, Id>,
    defined: Vec<(Id, String)>,
}

impl<'a> Copier<'a> {
    fn new(outline: &'a Outline) -> Self {
        let target = |id: Id| Some((&*outline[id].pointer, outline[id].reference?));
        Self { outline, targets: outline.ids().filter_map(target).collect(), defined: Vec::new() }
    }

    fn field(&mut self, field: &Field) -> Value {
        let declared = Declarations::of(self.outline, &field.name);
        let mut copies: Vec<_> = declared.ids.iter().map(|&id| self.copy(id)).collect();
        match copies.len() {
            1 => copies.remove(0),
            _ if declared.all_apply => json!({ "allOf": copies }),
            _ => json!({ "anyOf": copies }),
        }
    }

    fn copy(&mut self, id: Id) -> Value {
        let (base, source) = (&self.outline[id].pointer, self.outline.source(id));
        let mut copy = source.clone();
        for (pointer, _) in subschemas("", source) {
            let Some(Value::Object(schema)) = copy.pointer_mut(&pointer) else { continue };
            // `x-by` has done its work by the time a record is split.
            for keyword in ["$id", "$anchor", "$schema", "$defs", "definitions", "x-by"] {
                schema.shift_remove(keyword);
            }
            if let Some(&target) = self.targets.get(&*format!("{base}{pointer}")) {
                schema.insert("$ref".into(), format!("#/$defs/{}", self.name(target)).into());
            }
        }
        copy
    }

    fn name(&mut self, id: Id) -> String {
        if let Some((_, name)) = self.defined.iter().find(|(defined, _)| *defined == id) {
            return name.clone();
        }
        let last = self.outline[id].pointer.rsplit('/').next().unwrap_or_default();
        let mut name: String = last.chars().filter(char::is_ascii_alphanumeric).collect();
        while name.is_empty() || self.defined.iter().any(|(_, taken)| *taken == name) {
            name.push('_');
        }
        self.defined.push((id, name.clone()));
        name
    }

    fn definitions(mut self) -> Map<String, Value> {
        let mut definitions = Map::new();
        while let Some((id, name)) = self.defined.get(definitions.len()).cloned() {
            definitions.insert(name, self.copy(id));
        }
        definitions
    }
}
