//! A file of known answers, as `--examples` and `--expected` take it.
//!
//! Each row is a record. It names its input by `_origin` or by `file`; or it is an example as a
//! folder keeps them, with its own `input`; or the rows simply follow the inputs' order.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};
use trommel_read::{Item, Origin};
use trommel_schema::Schema;

use crate::example::Example;
use crate::folder::read_text;

#[derive(Clone, Debug, Default)]
pub struct Answers {
    /// Those that bring their own input.
    pub(crate) whole: Vec<Example>,
    /// By origin, or by the end of it.
    named: HashMap<String, Vec<Value>>,
    /// One record for each input, from the first on.
    pub(crate) in_order: Vec<Value>,
}

impl Answers {
    /// Reads JSON Lines, or one JSON array.
    pub fn load(path: &Path, schema: &Schema) -> Result<Self> {
        let text = read_text(path)?;
        Self::parse(text.trim_start_matches('\u{feff}'), schema)
            .with_context(|| format!("cannot use the answers in `{}`", path.display()))
    }

    fn parse(text: &str, schema: &Schema) -> Result<Self> {
        let mut rows = Vec::new();
        for value in serde_json::Deserializer::from_str(text).into_iter() {
            match value? {
                Value::Array(items) => rows.extend(items),
                row => rows.push(row),
            }
        }
        ensure!(!rows.is_empty(), "the file holds no records");
        let mut answers = Self::default();
        for (number, row) in (1..).zip(rows) {
            let Value::Object(row) = row else { bail!("row {number} is not a JSON object") };
            answers.add(row, number, schema).with_context(|| format!("in row {number}"))?;
        }
        ensure!(
            answers.named.is_empty() || answers.in_order.is_empty(),
            "some rows name their input with `_origin` or `file`, and some do not"
        );
        Ok(answers)
    }

    fn add(&mut self, mut row: Map<String, Value>, number: usize, schema: &Schema) -> Result<()> {
        let declares = |name: &str| schema.fields().iter().any(|field| field.name == name);
        if row.contains_key("input") && row.contains_key("records") && !declares("records") {
            row.entry("origin").or_insert_with(|| format!("example {number}").into());
            if !row["input"].is_string() {
                row["input"] = row["input"].to_string().into();
            }
            self.whole.push(serde_json::from_value(row.into())?);
            return Ok(());
        }
        let mut keys = ["_origin", "file"].into_iter().filter(|key| !declares(key));
        let name = keys.find_map(|key| row.shift_remove(key));
        ensure!(
            row.keys().any(|name| declares(name)) || schema.fields().is_empty(),
            "it has none of the schema's properties"
        );
        match name {
            Some(Value::String(name)) => self.named.entry(name).or_default().push(row.into()),
            Some(other) => bail!("{other} does not name an input"),
            None => self.in_order.push(row.into()),
        }
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.whole.is_empty() && self.named.is_empty() && self.in_order.is_empty()
    }

    /// Those that still find their input in the middle of a run.
    pub(crate) fn without_order(&self) -> Self {
        Self { whole: self.whole.clone(), named: self.named.clone(), in_order: Vec::new() }
    }

    /// The records of the input from `origin`, which is the run's input number `position`.
    pub(crate) fn of(&self, origin: &Origin, position: usize) -> Option<&[Value]> {
        match self.name_of(origin) {
            Some(name) => Some(&self.named[name]),
            None => self.in_order.get(position).map(std::slice::from_ref),
        }
    }

    /// The name under which the file knows `origin`: the whole, or what follows a `/`.
    pub(crate) fn name_of(&self, origin: &Origin) -> Option<&str> {
        let origin = origin.to_string();
        let starts = origin.match_indices(['/', '\\']).map(|(slash, _)| slash + 1);
        let mut endings = std::iter::once(0).chain(starts).map(|start| &origin[start..]);
        endings.find_map(|ending| Some(self.named.get_key_value(ending)?.0.as_str()))
    }

    pub(crate) fn named(&self) -> impl Iterator<Item = (&str, &[Value])> {
        self.named.iter().map(|(name, records)| (name.as_str(), records.as_slice()))
    }

    /// The answers that are about `items`, the run's first inputs, or that bring their own.
    pub(crate) fn examples(&self, items: &[Item]) -> Vec<Example> {
        let matched = items.iter().enumerate().filter_map(|(position, item)| {
            Some(Example::new(item.clone(), self.of(&item.origin, position)?.to_vec()))
        });
        self.whole.iter().cloned().chain(matched).collect()
    }
}
