//! Tells from an output's rows which fields its schema once lacked.

use std::collections::{BTreeMap, BTreeSet};

use trommel_schema::Schema;
use trommel_sink::filled_fields;

use super::state::State;

/// An output whose records keep bringing new fields has no shapes worth knowing.
const MOST_SHAPES: usize = 8;

pub(super) struct ShapeFinder<'a> {
    schema: &'a Schema,
    /// The fields that any row so far has filled.
    filled: BTreeSet<String>,
    /// What that was before it grew, as a field that turns up late may have been added then.
    guessed: Vec<Vec<String>>,
    /// The fields of the rows that today's schema would refuse, by the ones that they lack.
    certain: BTreeMap<Vec<&'a str>, BTreeSet<String>>,
}

impl<'a> ShapeFinder<'a> {
    pub(super) fn new(schema: &'a Schema) -> Self {
        Self { schema, filled: BTreeSet::new(), guessed: Vec::new(), certain: BTreeMap::new() }
    }

    /// Takes the rows oldest first.
    pub(super) fn see(&mut self, record: &str) {
        let filled = filled_fields(record);
        let names = || filled.iter().map(ToString::to_string);
        if filled.iter().any(|it| !self.filled.contains(&**it)) {
            self.guess();
            self.filled.extend(names());
        }
        let needed = self.schema.fields().iter().filter(|field| field.required && !field.nullable);
        let lacking =
            needed.map(|field| &*field.name).filter(|name| filled.iter().all(|it| it != name));
        let lacking: Vec<_> = lacking.collect();
        if !lacking.is_empty() && !filled.is_empty() && self.certain.len() <= MOST_SHAPES {
            self.certain.entry(lacking).or_default().extend(names());
        }
    }

    pub(super) fn add_to(mut self, state: &mut State) {
        if self.schema.fields().iter().any(|field| !self.filled.contains(&field.name)) {
            self.guess();
        }
        for shape in self.certain.into_values().map(Vec::from_iter) {
            if !state.shapes.contains(&shape) {
                state.shapes.push(shape);
            }
        }
        self.guessed.retain(|it| !state.shapes.contains(it) && !state.guessed_shapes.contains(it));
        state.guessed_shapes.splice(..0, self.guessed);
    }

    fn guess(&mut self) {
        if !self.filled.is_empty() && self.guessed.len() < MOST_SHAPES {
            self.guessed.insert(0, self.filled.iter().cloned().collect());
        }
    }
}
