//! Records read just far enough to place each field, so numbers keep their every digit.

use std::borrow::Cow;
use std::fmt::{self, Write};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

/// As deep as `serde_json` reads.
pub(crate) const MAX_DEPTH: usize = 128;

/// One level of a JSON value.
pub(crate) enum Cell<'a> {
    Null,
    Boolean(bool),
    Number(&'a str),
    Text(Cow<'a, str>),
    List(&'a str),
    Object(&'a str),
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// The fields of the object `json`, in order.
pub(crate) fn fields(json: &str) -> Result<Vec<(Cow<'_, str>, &RawValue)>> {
    let mut fields = Vec::new();
    each_field(json, |name, value| fields.push((name, value)))?;
    Ok(fields)
}

pub(crate) fn each_field<'a>(
    json: &'a str,
    visit: impl FnMut(Cow<'a, str>, &'a RawValue),
) -> Result<()> {
    let mut parser = serde_json::Deserializer::from_str(json);
    parser.deserialize_map(Fields(visit)).context("a record is not a JSON object")
}

struct Fields<F>(F);

impl<'a, F: FnMut(Cow<'a, str>, &'a RawValue)> Visitor<'a> for Fields<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some((Text(name), value)) = map.next_entry()? {
            (self.0)(name, value);
        }
        Ok(())
    }
}

/// Adds a field to the object that is being written to `record`. [`close`] ends it.
pub(crate) fn push_field(record: &mut String, name: &str, json: impl fmt::Display) {
    let opening = if record.is_empty() { '{' } else { ',' };
    let _ = write!(record, "{opening}{}:{json}", Value::from(name));
}

pub(crate) fn close(record: String) -> String {
    if record.is_empty() { "{}".into() } else { record + "}" }
}

impl<'a> Cell<'a> {
    pub(crate) fn of(value: &'a RawValue) -> Result<Self> {
        Self::of_json(value.get())
    }

    pub(crate) fn of_json(json: &'a str) -> Result<Self> {
        Ok(match json.as_bytes().first() {
            Some(b'n') => Self::Null,
            Some(b't') => Self::Boolean(true),
            Some(b'f') => Self::Boolean(false),
            Some(b'"') if !json.contains('\\') => Self::Text(json[1..json.len() - 1].into()),
            Some(b'"') => Self::Text(serde_json::from_str::<Text<'_>>(json)?.0),
            Some(b'[') => Self::List(json),
            Some(b'{') => Self::Object(json),
            _ => Self::Number(json),
        })
    }
}

/// The names of a table's columns, which grow as records bring new fields.
pub(crate) struct Header(Vec<String>);

impl Header {
    /// SQLite's own limit. More than this means that data is being used as field names.
    const MAX_COLUMNS: usize = 2000;

    pub(crate) fn new(names: impl IntoIterator<Item = String>) -> Self {
        Self(names.into_iter().collect())
    }

    pub(crate) fn names(&self) -> &[String] {
        &self.0
    }

    /// Adds the columns among `names` that it lacks.
    pub(crate) fn extend<'a>(&mut self, names: impl IntoIterator<Item = &'a String>) {
        for name in names {
            if !self.0.contains(name) {
                self.0.push(name.clone());
            }
        }
    }

    /// The record's value for each column.
    pub(crate) fn row<'a>(&mut self, json: &'a str) -> Result<Vec<&'a RawValue>> {
        let mut row = vec![RawValue::NULL; self.0.len()];
        for (index, (name, value)) in fields(json)?.into_iter().enumerate() {
            // Fields nearly always come in the order of the columns.
            let in_order = self.0.get(index).is_some_and(|column| *column == name);
            let column = in_order.then_some(index);
            match column.or_else(|| self.0.iter().position(|column| *column == name)) {
                Some(column) => row[column] = value,
                None => {
                    anyhow::ensure!(
                        self.0.len() < Self::MAX_COLUMNS,
                        "the records have more than {} different fields",
                        Self::MAX_COLUMNS
                    );
                    self.0.push(name.into_owned());
                    row.push(value);
                }
            }
        }
        Ok(row)
    }
}
