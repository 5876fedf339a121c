//! A model's own reading of inputs, made without seeing any code or its records.

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use trommel_model::{Key, Model, Request, find_json};
use trommel_read::{Item, Kind};
use trommel_schema::Schema;
use trommel_vet::{Content, Difference, Focus, Input, differences, ungrounded};

use crate::example::{narrowed, shown_url, with_only};
use crate::folder::hash_text;
use crate::pipeline::{Row, input, stable_text};
use crate::prompt;

/// How much a model reads of one input, and in one call.
pub(crate) const INPUT_CHARS: usize = 40_000;
const CALL_CHARS: usize = 120_000;
/// These keep a reply short enough to be whole.
const CALL_DOCUMENTS: usize = 6;
const CALL_ROWS: usize = 60;
/// How many records are asked for from one input.
const MOST_RECORDS: usize = 15;

#[derive(Clone)]
pub(crate) struct Reading {
    /// Each holds only the properties that the reader was sure of.
    pub(crate) records: Vec<Value>,
    /// The reader was shown only a part of the input.
    is_cut: bool,
}

/// What a reading makes of the code's records.
pub(crate) enum Amended {
    Agreed,
    /// They differ only where the input does not bear the reading out.
    Doubted,
    /// These are valid, and borne out by the input.
    Records(Vec<Value>),
    /// They differ, but the reading cannot stand in for them.
    Disputed,
}

impl Reading {
    /// The reader gave records, and was sure of nothing in them.
    pub(crate) fn is_blank(&self) -> bool {
        !self.records.is_empty() && self.records.iter().all(|it| *it == json!({}))
    }

    /// Where `actual` departs from what was read.
    pub(crate) fn differences(&self, actual: &[Value]) -> Vec<Difference> {
        let may_hold_more = self.is_cut || self.records.len() >= MOST_RECORDS;
        let mut found = differences(&self.records, &narrowed(actual, &self.records));
        found.retain(|it| {
            !(it.expected.is_null()
                && if it.field.is_empty() { may_hold_more } else { self.is_cut })
        });
        found
    }

    /// The records of `row`, with this reading's values wherever its input has them.
    pub(crate) fn amend(&self, row: Row<'_>, schema: &Schema) -> Amended {
        let coded = row.records();
        if row.fault().is_none() && self.differences(&coded).is_empty() {
            return Amended::Agreed;
        }
        if self.records.len() >= MOST_RECORDS
            || (self.is_cut && self.records.len().max(coded.len()) != 1)
        {
            return Amended::Disputed;
        }
        let unfounded = ungrounded(schema.json(), row.input(), &self.records);
        let merged = self.records.iter().enumerate().map(|(nth, read)| {
            let mut record = coded
                .get(nth)
                .filter(|_| coded.len() == self.records.len())
                .cloned()
                .unwrap_or(json!({}));
            for (name, value) in read.as_object().into_iter().flatten() {
                let may_be_in_the_rest = self.is_cut && value.is_null() && !record[name].is_null();
                if !unfounded.contains(name) && !may_be_in_the_rest {
                    record[name] = value.clone();
                }
            }
            // In the schema's order, and null where nobody has a value.
            let fields =
                schema.fields().iter().filter(|it| record.get(&it.name).is_some() || it.nullable);
            schema.check_value(fields.map(|it| (&it.name, record[&it.name].clone())).collect())
        });
        match merged.collect::<Result<Vec<_>, _>>() {
            Ok(records) if row.fault().is_none() && differences(&records, &coded).is_empty() => {
                Amended::Doubted
            }
            Ok(records) => Amended::Records(records),
            Err(_) => Amended::Disputed,
        }
    }
}

/// `input` as a model reads it.
pub(crate) fn content(schema: &Schema, input: Input<'_>) -> Content {
    Focus::of(schema.json()).content(input, INPUT_CHARS)
}

/// Several inputs to a call. One that no reply covers has no reading.
pub(crate) async fn read(
    model: &Model,
    purpose: &str,
    schema: &Schema,
    kind: Kind,
    items: &[Item],
) -> Result<Vec<Option<Reading>>> {
    let model = &model.reader();
    let most = if kind.is_rows() { CALL_ROWS } else { CALL_DOCUMENTS };
    let (mut calls, mut chars) = (Vec::<Vec<_>>::new(), 0);
    for item in items {
        let content = content(schema, input(kind, &item.text));
        chars += content.text.len();
        match calls.last_mut().filter(|call| call.len() < most && chars <= CALL_CHARS) {
            Some(call) => call.push((item, content)),
            None => {
                chars = content.text.len();
                calls.push(vec![(item, content)]);
            }
        }
    }
    let calls: Vec<_> =
        calls.iter().map(|inputs| read_in_one(model, purpose, schema, kind, inputs)).collect();
    stream::iter(calls).buffered(model.concurrency()).boxed().try_concat().await
}

async fn read_in_one(
    model: &Model,
    purpose: &str,
    schema: &Schema,
    kind: Kind,
    inputs: &[(&Item, Content)],
) -> Result<Vec<Option<Reading>>> {
    let shown = inputs.iter().map(|(item, content)| json!({ "url": shown_url(item, kind), "text": content.text, "cut": content.cut }));
    let system = json!({ "schema": format!("{:#}", schema.json()), "most": MOST_RECORDS, "pages": kind.is_page() });
    let question = prompt::render("read", json!({ "inputs": shown.collect::<Value>() }));
    let texts: Value = inputs.iter().map(|(item, _)| stable_text(kind, &item.text)).collect();
    let key = Key::new(purpose, &hash_text(&texts.to_string())[..16]);
    let reply = match model
        .complete(&Request::new(key, prompt::render("read-system", system), question))
        .await
    {
        Ok(reply) => find_json(&reply.text).unwrap_or_default(),
        Err(error)
            if trommel_model::Error::of(&error).is_some_and(|it| it.is_about_the_request()) =>
        {
            Value::Null
        }
        // A recording of an earlier release has readings of other inputs.
        Err(_) if model.name().starts_with("replay:") => Value::Null,
        Err(error) => return Err(error),
    };

    let entries = reply["inputs"].as_array().map(Vec::as_slice).unwrap_or_default();
    let is_declared = |name: &str| schema.fields().iter().any(|field| field.name == name);
    let readings = (1..).zip(inputs).map(|(number, (_, content))| {
        let records =
            entries.iter().find(|entry| entry["input"] == number)?["records"].as_array()?;
        let records = records.iter().map(|record| with_only(record, is_declared)).collect();
        Some(Reading { records, is_cut: content.cut })
    });
    Ok(readings.collect())
}
