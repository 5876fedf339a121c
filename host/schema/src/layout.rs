//! The records that a schema usually gets, described simply enough to be [scanned](crate::scan).
//!
//! A layout may leave out valid records, which then take the slow path. It never takes in one that
//! is invalid, has a repeated or undeclared property, or lacks a default.

use jsonschema::Validator;
use serde_json::Value;

use crate::outline::{Id, Node, Outline, ROOT};
use crate::types::Types;

/// Bounds on how far a recursive schema is unrolled.
const MAX_DEPTH: usize = 12;
const MAX_SHAPES: usize = 4096;

/// Keywords that say nothing about validity.
const ANNOTATIONS: &[&str] = &[
    "$comment",
    "$defs",
    "$id",
    "$schema",
    "default",
    "definitions",
    "deprecated",
    "description",
    "examples",
    "readOnly",
    "title",
    "writeOnly",
    "x-by",
];

/// Keywords that a scan enforces in full.
const ENFORCED: &[&str] = &["additionalProperties", "items", "properties", "required", "type"];

/// What may stand in one place. By default, nothing.
#[derive(Default)]
pub(crate) struct Shape {
    pub scalars: Types,
    pub object: Option<Object>,
    pub items: Option<Box<Shape>>,
    /// For the rules that a scan cannot check, such as `format`. Only this value is parsed for it.
    pub validator: Option<Validator>,
}

pub(crate) struct Object {
    pub members: Vec<Member>,
    /// A bit for each member that is required or has a default.
    pub needed: u128,
}

pub(crate) struct Member {
    /// As it appears in a record: `"name":`.
    pub key: Box<[u8]>,
    pub shape: Shape,
}

/// The shape of a whole record.
pub(crate) fn layout(outline: &Outline) -> Shape {
    let shape = Builder { outline, shapes: 0 }.shape(ROOT, 0);
    Shape { scalars: Types::NONE, items: None, ..shape }
}

struct Builder<'a> {
    outline: &'a Outline,
    shapes: usize,
}

impl Builder<'_> {
    fn shape(&mut self, id: Id, depth: usize) -> Shape {
        self.shapes += 1;
        if depth > MAX_DEPTH || self.shapes > MAX_SHAPES {
            return Shape::default();
        }
        let node = &self.outline[id];
        let keywords = self.outline.source(id).as_object().into_iter().flatten();
        let rules: Vec<&str> =
            keywords.map(|(keyword, _)| &**keyword).filter(|k| !ANNOTATIONS.contains(k)).collect();
        match (&rules[..], &node.all[..]) {
            (["$ref" | "allOf"], &[only]) => self.shape(only, depth + 1),
            (["anyOf"], _) => self.any_of(id, depth),
            _ if rules.iter().all(|rule| ENFORCED.contains(rule)) => self.direct(node, depth),
            _ => {
                let shape = self.direct(node, depth);
                self.validated(id, shape)
            }
        }
    }

    fn validated(&self, id: Id, shape: Shape) -> Shape {
        match self.outline.validator(id) {
            Some(validator) => Shape { validator: Some(validator.clone()), ..shape },
            None => Shape::default(),
        }
    }

    fn direct(&mut self, node: &Node, depth: usize) -> Shape {
        let mut shape =
            Shape { scalars: node.types.without(Types::CONTAINERS), ..Shape::default() };
        if !node.all.is_empty() || node.conditional().next().is_some() {
            return shape;
        }
        if node.types.overlaps(Types::OBJECT) {
            shape.object = self.object(node, depth);
        }
        if node.types.overlaps(Types::ARRAY) && node.leading_items.is_empty() {
            let scalars =
                Shape { scalars: Types::ANY.without(Types::CONTAINERS), ..<_>::default() };
            shape.items =
                Some(Box::new(node.items.map_or(scalars, |id| self.shape(id, depth + 1))));
        }
        shape
    }

    fn object(&mut self, node: &Node, depth: usize) -> Option<Object> {
        if node.properties.len() > u128::BITS as usize
            || !node.patterns.is_empty()
            || node.required.iter().any(|name| node.property(name).is_none())
        {
            return None;
        }
        let mut object = Object { members: Vec::new(), needed: 0 };
        for (index, (name, id)) in node.properties.iter().enumerate() {
            let needed = node.required.contains(name) || self.outline[*id].default.is_some();
            object.needed |= u128::from(needed) << index;
            let key = format!("{}:", Value::from(&**name)).into_bytes().into();
            object.members.push(Member { key, shape: self.shape(*id, depth + 1) });
        }
        Some(object)
    }

    /// Containers are kept only where their type alone picks the alternative.
    fn any_of(&mut self, id: Id, depth: usize) -> Shape {
        let outline = self.outline;
        let choice = outline[id].choices.concat();
        let is_sole =
            |kind| choice.iter().filter(|&&id| outline[id].types.overlaps(kind)).count() == 1;
        let (mut merged, mut has_rules) = (Shape::default(), false);
        for &id in &choice {
            let shape = self.shape(id, depth + 1);
            has_rules |= shape.validator.is_some();
            merged.scalars = merged.scalars.union(shape.scalars);
            merged.object = merged.object.or(shape.object.filter(|_| is_sole(Types::OBJECT)));
            merged.items = merged.items.or(shape.items.filter(|_| is_sole(Types::ARRAY)));
        }
        if has_rules { self.validated(id, merged) } else { merged }
    }
}
