//! JSON values as SQLite keeps them, and back.

use anyhow::Result;
use rusqlite::types::{Value, ValueRef};
use serde_json::value::RawValue;
use trommel_schema::FieldType;

use crate::record::Cell;

pub(super) fn to_sql(value: &RawValue, ty: Option<&FieldType>) -> Result<Value> {
    Ok(match Cell::of(value)? {
        Cell::Null => Value::Null,
        _ if ty == Some(&FieldType::Json) => value.get().to_owned().into(),
        Cell::List(json) | Cell::Object(json) => json.to_owned().into(),
        Cell::Boolean(boolean) => boolean.into(),
        Cell::Text(text) => text.into_owned().into(),
        Cell::Number(digits) => match digits.parse::<i64>() {
            Ok(integer) => integer.into(),
            // Only a blob keeps SQLite from rounding an integer that is too big for it.
            Err(_) if ty != Some(&FieldType::Number) && !digits.contains(['.', 'e', 'E']) => {
                Value::Blob(digits.into())
            }
            Err(_) => digits.parse::<f64>()?.into(),
        },
    })
}

/// The JSON that `value` was made from, as far as a fingerprint can tell.
pub(super) fn to_json(value: ValueRef<'_>, ty: Option<FieldType>) -> String {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    match (value, ty) {
        (ValueRef::Null, _) => "null".into(),
        (ValueRef::Integer(integer), Some(FieldType::Boolean)) => (integer != 0).to_string(),
        (ValueRef::Integer(integer), _) => integer.to_string(),
        (ValueRef::Real(number), _) => serde_json::Value::from(number).to_string(),
        (ValueRef::Text(json), Some(FieldType::Json)) | (ValueRef::Blob(json), _) => text(json),
        (ValueRef::Text(bytes), _) => serde_json::Value::from(text(bytes)).to_string(),
    }
}
