//! Records as lines of `COPY`'s text format, and rows as records again.

use std::borrow::Cow;

use anyhow::{Context, Result};
use jiff::Timestamp;
use jiff::fmt::temporal::Pieces;
use serde_json::value::RawValue;
use trommel_schema::DataType;

use crate::options::Column;
use crate::record::{self, Cell};
use crate::respelling::Respelling;
use crate::typed;

/// Holds the fields that their columns do not give back as they were written, as a JSON object: a
/// timestamp loses its offset, and `jsonb` its order. A record is known by how it was written.
pub(super) const WRITTEN: &str = "_written";
pub(super) const NULL: &str = "\\N";

/// The cell of `record` for each of `columns`, and last for [`WRITTEN`].
pub(super) fn cells(columns: &[Column], record: &str) -> Result<Vec<String>> {
    let values = typed::row(columns.iter().map(|it| it.name.as_str()), record)?;
    let (mut cells, mut written) = (Vec::new(), String::new());
    for (Column { name, ty }, value) in columns.iter().zip(values) {
        let cell = Cell::of(value)?;
        let is_exact = match (&cell, ty) {
            (Cell::Null, _) | (_, DataType::Integer | DataType::Number | DataType::Boolean) => true,
            (Cell::Text(text), DataType::Text) => !text.contains('\0'),
            (Cell::Text(text), DataType::Date) => !text.starts_with("0000"),
            _ => false,
        };
        if !is_exact {
            record::push_field(&mut written, name, value.get());
        }
        let text = text(ty, cell, value).with_context(|| format!("in `{name}`"))?;
        cells.push(text.map_or(NULL.into(), |it| escape(&it)));
    }
    cells.push(if written.is_empty() { NULL.into() } else { escape(&record::close(written)) });
    Ok(cells)
}

fn text<'a>(ty: &DataType, cell: Cell<'a>, value: &'a RawValue) -> Result<Option<Cow<'a, str>>> {
    Ok(Some(match (ty, cell) {
        (_, Cell::Null) => return Ok(None),
        (DataType::Integer, Cell::Number(digits)) => typed::integer(digits)?.to_string().into(),
        // RFC 3339 has offsets of up to 24 hours, and Postgres of under 16.
        (DataType::Timestamp, Cell::Text(text))
            if Pieces::parse(&*text)?
                .to_numeric_offset()
                .is_some_and(|offset| offset.seconds().abs() >= 16 * 3600) =>
        {
            text.parse::<Timestamp>()?.to_string().into()
        }
        // Postgres has no year 0.
        (DataType::Date | DataType::Timestamp, Cell::Text(text)) => {
            text.strip_prefix("0000").map(|rest| format!("0001{rest} BC").into()).unwrap_or(text)
        }
        (DataType::Text, Cell::Text(text)) => text,
        _ => {
            let parts = value.get().split("\\\\").map(|it| it.replace("\\u0000", "\\ufffd"));
            parts.collect::<Vec<_>>().join("\\\\").into()
        }
    }))
}

/// No text in Postgres holds a NUL.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\\' => escaped.push_str("\\\\"),
            '\n' => escaped.push_str("\\n"),
            '\r' => escaped.push_str("\\r"),
            '\t' => escaped.push_str("\\t"),
            '\0' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// The record that `row`, a row as JSON, has in the columns `names`.
pub(super) fn record_of(
    names: &[String],
    row: &str,
    written: Option<&str>,
    respelling: Option<&Respelling>,
) -> Result<String> {
    let (row, written) = (record::fields(row)?, record::fields(written.unwrap_or("{}"))?);
    let mut record = String::new();
    for name in names {
        let [written, stored] = [&written, &row]
            .map(|fields| fields.iter().find(|it| it.0 == *name).map(|it| it.1.get()));
        let respelt = || respelling?.value(name, stored?).map(Cow::from);
        if let Some(json) = written.map(Cow::from).or_else(respelt).or(stored.map(Cow::from)) {
            record::push_field(&mut record, name, json);
        }
    }
    Ok(record::close(record))
}
