//! The top-level properties of a record.

use anyhow::{Result, anyhow};
use serde_json::Value;
use trommel_error::hinted;

use crate::data_type::{DataType, data_type};
use crate::document::place;
use crate::outline::{Id, Outline, ROOT};
use crate::types::Types;

/// A top-level property.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub description: Option<String>,
    pub required: bool,
    pub nullable: bool,
    pub kind: FieldType,
    pub data_type: DataType,
    pub by: FilledBy,
}

/// What a field holds when it is not null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldType {
    Text,
    Integer,
    Number,
    Boolean,
    /// An array, an object, or more than one type.
    Json,
}

/// Who fills a field, as its `x-by` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FilledBy {
    Model,
    Code,
    Unmarked,
}

pub(crate) fn fields(outline: &Outline) -> Result<Vec<Field>> {
    let possible = outline.possible(ROOT);
    let mut fields: Vec<Field> = Vec::new();
    for (name, _) in possible.iter().flat_map(|&id| &outline[id].properties) {
        if fields.iter().all(|field| field.name != *name) {
            fields.push(field(outline, name));
        }
    }
    check_marks(outline, &fields)?;
    Ok(fields)
}

fn field(outline: &Outline, name: &str) -> Field {
    let declared = Declarations::of(outline, name);
    let types = declared.types(outline);
    let text = |keyword| {
        declared.ids.iter().find_map(|&id| outline.annotation(id, keyword).and_then(Value::as_str))
    };
    let requires = |id: &Id| outline[*id].required.iter().any(|required| required == name);
    Field {
        name: name.to_owned(),
        description: text("description").map(str::to_owned),
        required: outline.certain(ROOT).iter().any(requires),
        nullable: types.overlaps(Types::NULL),
        kind: kind(types.without(Types::NULL)),
        data_type: data_type(outline, &declared, 0),
        by: match text("x-by") {
            Some("model") => FilledBy::Model,
            Some("code") => FilledBy::Code,
            _ => FilledBy::Unmarked,
        },
    }
}

pub(crate) fn kind(types: Types) -> FieldType {
    match types {
        Types::STRING => FieldType::Text,
        Types::INTEGER => FieldType::Integer,
        Types::NUMBER | Types::FRACTION => FieldType::Number,
        Types::BOOLEAN => FieldType::Boolean,
        _ => FieldType::Json,
    }
}

/// The subschemas that describe one field.
pub(crate) struct Declarations {
    pub ids: Vec<Id>,
    /// Otherwise they come from alternatives, and any one may apply.
    pub all_apply: bool,
}

impl Declarations {
    pub(crate) fn types(&self, outline: &Outline) -> Types {
        let types = self.ids.iter().map(|&id| outline[id].types);
        if self.all_apply {
            types.fold(Types::ANY, Types::intersection)
        } else {
            types.fold(Types::NONE, Types::union)
        }
    }

    pub(crate) fn of(outline: &Outline, name: &str) -> Self {
        let among = |ids: Vec<Id>| -> Vec<Id> {
            ids.into_iter().filter_map(|id| outline[id].property(name)).collect()
        };
        match among(outline.certain(ROOT)) {
            ids if ids.is_empty() => Self { ids: among(outline.possible(ROOT)), all_apply: false },
            ids => Self { ids, all_apply: true },
        }
    }
}

/// Refuses an `x-by` that would be ignored: the user would get code where they asked for a model.
fn check_marks(outline: &Outline, fields: &[Field]) -> Result<()> {
    let mut honoured = Vec::new();
    for field in fields {
        let ids = Declarations::of(outline, &field.name).ids;
        honoured.extend(ids.into_iter().flat_map(|id| outline.certain(id)));
    }
    for id in outline.ids() {
        let Some(mark) = outline.source(id).get("x-by") else { continue };
        let place = place(&format!("{}/x-by", outline[id].pointer));
        if !matches!(mark.as_str(), Some("model" | "code")) {
            let error = anyhow!("at {place}: {mark} is neither \"model\" nor \"code\"");
            return Err(hinted(error, "leave `x-by` out to let the model choose"));
        }
        if !honoured.contains(&id) {
            let error = anyhow!("at {place}: `x-by` applies only to a top-level property");
            return Err(hinted(error, "mark the top-level property that holds this one"));
        }
    }
    Ok(())
}
