//! A model's own reading of inputs, made without seeing any code or its records.

use anyhow::Result;
use serde_json::{Value, json};
use trommel_model::{Key, Model, Request, find_json};
use trommel_read::{Item, Kind};
use trommel_schema::Schema;
use trommel_vet::{Difference, differences, render_content};

use crate::example::{narrowed, shown_url, with_only};
use crate::folder::hash_text;
use crate::pipeline::{input, stable_text};
use crate::prompt;

/// How much text one call reads, over all of its inputs.
const CALL_CHARS: usize = 80_000;
const FEWEST_INPUT_CHARS: usize = 4000;
/// How many records are asked for from one input.
const MOST_RECORDS: usize = 15;

pub(crate) struct Reading {
    /// Each holds only the properties that the reader was sure of.
    pub(crate) records: Vec<Value>,
    /// The input may hold more records than these.
    is_partial: bool,
}

impl Reading {
    /// Where `actual` departs from what was read.
    pub(crate) fn differences(&self, actual: &[Value]) -> Vec<Difference> {
        let mut found = differences(&self.records, &narrowed(actual, &self.records));
        found.retain(|it| !(self.is_partial && it.field.is_empty() && it.expected.is_null()));
        found
    }
}

/// One call. An input that the reply does not cover has no reading.
pub(crate) async fn read(
    model: &Model,
    purpose: &str,
    schema: &Schema,
    kind: Kind,
    items: &[Item],
) -> Result<Vec<Option<Reading>>> {
    let budget = (CALL_CHARS / items.len().max(1)).max(FEWEST_INPUT_CHARS);
    let contents: Vec<_> =
        items.iter().map(|item| render_content(input(kind, &item.text), budget)).collect();
    let inputs = items.iter().zip(&contents).map(|(item, content)| {
        json!({ "url": shown_url(item, kind), "text": content.text, "cut": content.cut })
    });
    let system = prompt::render(
        "read-system",
        json!({ "schema": format!("{:#}", schema.json()), "most": MOST_RECORDS }),
    );
    let question = prompt::render("read", json!({ "inputs": inputs.collect::<Value>() }));
    let texts: Value = items.iter().map(|item| stable_text(kind, &item.text)).collect();
    let key = Key::new(purpose, &hash_text(&texts.to_string())[..16]);
    let reply = match model.complete(&Request::new(key, system, question)).await {
        Ok(reply) => find_json(&reply.text).unwrap_or_default(),
        Err(error)
            if trommel_model::Error::of(&error).is_some_and(|it| it.is_about_the_request()) =>
        {
            Value::Null
        }
        Err(error) => return Err(error),
    };

    let entries = reply["inputs"].as_array().map(Vec::as_slice).unwrap_or_default();
    let is_declared = |name: &str| schema.fields().iter().any(|field| field.name == name);
    let readings = (1..).zip(&contents).map(|(number, content)| {
        let records =
            entries.iter().find(|entry| entry["input"] == number)?["records"].as_array()?;
        let records = records.iter().map(|record| with_only(record, is_declared));
        let records: Vec<Value> = records.collect();
        Some(Reading { is_partial: content.cut || records.len() >= MOST_RECORDS, records })
    });
    Ok(readings.collect())
}
