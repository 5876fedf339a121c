//! What a field holds, as a typed column would declare it.

use crate::field::{Declarations, FieldType, kind};
use crate::outline::{Id, Outline};
use crate::types::Types;

/// Deeper than this, as in a schema that refers to itself, a value stays JSON.
const MAX_DEPTH: usize = 6;

/// Any of them may also be null.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DataType {
    Text,
    Integer,
    Number,
    Boolean,
    Date,
    /// RFC 3339, with an offset.
    Timestamp,
    List(Box<DataType>),
    Struct(Vec<(String, DataType)>),
    /// More than one type, or an object whose members are not all known.
    Json,
}

impl DataType {
    pub fn kind(&self) -> FieldType {
        match self {
            Self::Text | Self::Date | Self::Timestamp => FieldType::Text,
            Self::Integer => FieldType::Integer,
            Self::Number => FieldType::Number,
            Self::Boolean => FieldType::Boolean,
            Self::List(_) | Self::Struct(_) | Self::Json => FieldType::Json,
        }
    }
}

pub(crate) fn data_type(outline: &Outline, declared: &Declarations, depth: usize) -> DataType {
    let types = declared.types(outline).without(Types::NULL);
    let is_structure = |id: &Id| outline[*id].types.overlaps(types);
    let parts = declared.ids.iter().flat_map(|&id| outline.possible(id));
    let parts: Vec<Id> = parts.filter(is_structure).collect();
    let inner = |ids| data_type(outline, &Declarations { ids, all_apply: false }, depth + 1);
    match kind(types) {
        FieldType::Integer => DataType::Integer,
        FieldType::Number => DataType::Number,
        FieldType::Boolean => DataType::Boolean,
        FieldType::Text if declared.have_format(outline, "date") => DataType::Date,
        FieldType::Text if declared.have_format(outline, "date-time") => DataType::Timestamp,
        FieldType::Text => DataType::Text,
        FieldType::Json if depth == MAX_DEPTH => DataType::Json,
        FieldType::Json if types == Types::ARRAY => {
            let items = parts.iter().map(|&id| &outline[id]);
            let items = items.flat_map(|it| it.leading_items.iter().copied().chain(it.items));
            DataType::List(inner(items.collect()).into())
        }
        FieldType::Json if types == Types::OBJECT => {
            let nodes = || parts.iter().map(|&id| &outline[id]);
            let mut members: Vec<(String, DataType)> = Vec::new();
            for (name, _) in nodes().flat_map(|it| &it.properties) {
                if members.iter().all(|(known, _)| known != name) {
                    let ids = nodes().filter_map(|it| it.property(name));
                    members.push((name.clone(), inner(ids.collect())));
                }
            }
            let is_open = nodes().any(|it| it.extras.is_some() || !it.patterns.is_empty());
            if is_open || members.is_empty() { DataType::Json } else { DataType::Struct(members) }
        }
        FieldType::Json => DataType::Json,
    }
}

impl Declarations {
    /// Whether every string that they allow has `format`.
    fn have_format(&self, outline: &Outline, format: &str) -> bool {
        let mut ids = self.ids.iter();
        let has = |&id: &Id| has_format(outline, id, format, 0);
        if self.all_apply { ids.any(has) } else { ids.all(has) }
    }
}

fn has_format(outline: &Outline, id: Id, format: &str, depth: usize) -> bool {
    let all_have = |choice: &Vec<Id>| {
        depth < MAX_DEPTH && choice.iter().all(|&id| has_format(outline, id, format, depth + 1))
    };
    !outline[id].types.overlaps(Types::STRING)
        || outline.annotation(id, "format").is_some_and(|it| it == format)
        || outline.certain(id).iter().flat_map(|&id| &outline[id].choices).any(all_have)
}
