//! What a model is asked to fill in for one record, and the check of its answer.

use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};
use trommel_model::{Key, Request, find_json};
use trommel_read::{Kind, is_teaser};
use trommel_schema::Schema;
use trommel_vet::{Content, Focus, first_release_content, render_content};

use super::parts;
use crate::example::shown_url;
use crate::folder::hash_text;
use crate::pipeline::{Row, input, stable_text};
use crate::prompt;
use crate::reading::INPUT_CHARS;

pub(super) struct Form {
    whole: Schema,
    /// The properties that the model fills.
    part: Schema,
    kind: Kind,
    is_direct: bool,
    /// The model also decides how many records an input holds.
    finds_records: bool,
}

/// One record to complete.
#[derive(Clone)]
pub(super) struct Task {
    pub(super) input: Arc<Shown>,
    /// What the code gave.
    known: Value,
    /// Tells apart the records of one input, or its parts.
    nth: usize,
}

/// An input as the model reads it, so without the tokens and scripts that change with each fetch.
pub(super) struct Shown {
    content: Content,
    /// The input as journal format 1 had it.
    former: Arc<str>,
    url: Option<String>,
    /// Of the input's own text.
    hash: String,
    /// Which part of the input this is, and of how many.
    part: Option<(usize, usize)>,
    pub(super) is_teaser: bool,
}

fn has_body(entry: &str) -> bool {
    let entry: Value = serde_json::from_str(entry).unwrap_or_default();
    entry["summary"].is_string() || entry["content"].is_string()
}

/// Makes the references into a record's schema lead to where that stands in a list's.
fn redirect_references(schema: &mut Value) {
    let is_moved = |to: &&str| to.is_empty() || to.starts_with("/properties");
    if let Some(to) = schema["$ref"].as_str().and_then(|it| it.strip_prefix('#')).filter(is_moved) {
        schema["$ref"] = format!("#/properties/records/items{to}").into();
    }
    match schema {
        Value::Object(members) => members.values_mut().for_each(redirect_references),
        Value::Array(items) => items.iter_mut().for_each(redirect_references),
        _ => {}
    }
}

impl Shown {
    pub(super) fn is_cut(&self) -> bool {
        self.content.cut
    }
}

impl Form {
    pub(super) fn new(
        whole: &Schema,
        judged: &[String],
        kind: Kind,
        is_direct: bool,
    ) -> Result<Self> {
        let part = if is_direct { whole.clone() } else { whole.only(judged)? };
        let finds_records = is_direct && kind.is_document();
        Ok(Self { whole: whole.clone(), part, kind, is_direct, finds_records })
    }

    /// One task for each record of `row`, or for each part of a long input that the model searches.
    pub(super) fn tasks(&self, row: Row<'_>) -> Vec<Task> {
        if row.lines().is_empty() {
            return Vec::new();
        }
        let stable = stable_text(self.kind, row.text());
        let (url, hash) = (shown_url(&row.item(), self.kind), hash_text(&stable));
        let is_teaser = self.kind == Kind::Feed && is_teaser(row.text());
        let former: Arc<str> = (*stable).into();
        let shown = |content, part| {
            let (former, url, hash) = (former.clone(), url.clone(), hash.clone());
            Arc::new(Shown { content, former, url, hash, part, is_teaser })
        };
        // An entry's `extra` counts its comments and views, and each change would be paid for.
        let is_body_enough = self.kind == Kind::Feed && !self.is_direct && has_body(&stable);
        let text = input(self.kind, if is_body_enough { &stable } else { row.text() });
        let focus = if self.is_direct { Focus::of(self.part.json()) } else { Focus::default() };
        let content = focus.content(text, INPUT_CHARS);
        if content.cut && self.finds_records {
            let parts = parts::split(&focus.content(text, usize::MAX).text, INPUT_CHARS);
            let count = parts.len();
            let task = |(nth, text)| {
                let input = shown(Content { text, cut: false }, Some((nth + 1, count)));
                Task { input, known: json!({}), nth }
            };
            return parts.into_iter().enumerate().map(task).collect();
        }
        let (input, records) = (shown(content, None), row.records().into_iter().enumerate());
        records.map(|(nth, known)| Task { input: input.clone(), known, nth }).collect()
    }

    /// Names the answer to `task` by the model called `model`: all that its prompt shows.
    pub(super) fn cache_key(&self, task: &Task, model: &str) -> String {
        let Shown { content, url, part, .. } = &*task.input;
        let shown = json!([content.text, content.cut, url, part, task.known]);
        hash_text(&json!([shown, self.part.hash(), model]).to_string())
    }

    /// The name that journal format 1 has for that answer.
    pub(super) fn former_key(&self, task: &Task, model: &str) -> String {
        let record = (task.nth > 0 || self.kind.is_page()).then_some(&task.known);
        let text = match self.kind.is_page() {
            true => first_release_content(&task.input.former, INPUT_CHARS),
            false => render_content(input(self.kind, &task.input.former), INPUT_CHARS).text,
        };
        hash_text(&json!([text, record, self.part.hash(), model]).to_string())
    }

    pub(super) fn request(&self, task: &Task) -> Request {
        let Shown { content, url, hash, part, .. } = &*task.input;
        let known = task
            .known
            .as_object()
            .filter(|known| !known.is_empty())
            .map(|_| task.known.to_string());
        let question = json!({ "url": url, "text": content.text, "cut": content.cut, "part": part, "known": known });
        let system = prompt::render("fill-system", json!({ "many": self.finds_records }));
        let key = Key::new("judge", format!("{hash:.16}-{}", task.nth));
        Request::new(key, system, prompt::render("fill", question)).with_schema(self.reply_schema())
    }

    fn reply_schema(&self) -> Value {
        let mut record = self.part.json().clone();
        if !self.finds_records {
            return record;
        }
        let mut list =
            json!({ "type": "object", "required": ["records"], "additionalProperties": false });
        // References lead from the root, so what they lead to must stay there.
        for keyword in ["$schema", "$defs", "definitions"] {
            if let Some(value) = record.as_object_mut().and_then(|it| it.shift_remove(keyword)) {
                list[keyword] = value;
            }
        }
        list["properties"]["records"] = json!({ "type": "array", "items": record });
        redirect_references(&mut list);
        list
    }

    /// Whether `answer` takes its many records from data in the page that was cut short.
    pub(super) fn is_from_cut_data(&self, task: &Task, answer: &Value) -> bool {
        const MANY: usize = 10;
        let Some(seen) = task.input.content.before_cut_data().filter(|_| self.finds_records) else {
            return false;
        };
        let is_unseen = |record: &&Value| {
            let texts = record.as_object().into_iter().flatten().filter_map(|(_, it)| it.as_str());
            texts.clone().next().is_some() && !texts.into_iter().any(|it| seen.contains(it))
        };
        answer["records"].as_array().into_iter().flatten().filter(is_unseen).count() >= MANY
    }

    /// The answer in `reply`, if it completes `task`; otherwise what to tell the model.
    pub(super) fn check(&self, task: &Task, reply: &str) -> Result<Value, String> {
        let answer = find_json(reply)?;
        self.complete(task, &answer).map(|_| answer)
    }

    /// The valid records that `answer` makes of `task`, as JSON Lines.
    pub(super) fn complete(&self, task: &Task, answer: &Value) -> Result<String, String> {
        let is_list = self.finds_records && (answer.as_object().is_some_and(|it| it.len() == 1));
        let parts = match answer["records"].as_array().filter(|_| is_list) {
            Some(parts) => parts,
            None => std::slice::from_ref(answer),
        };
        let records = parts.iter().map(|part| {
            let record = self.whole.check_value(self.merged(task, part)?);
            record.map(|record| format!("{record}\n")).map_err(|violations| {
                prompt::render("fill-invalid", json!({ "violations": violations.to_string() }))
            })
        });
        records.collect()
    }

    fn merged(&self, task: &Task, part: &Value) -> Result<Value, String> {
        let mut record = task.known.clone();
        let is_declared =
            |schema: &Schema, name: &str| schema.fields().iter().any(|it| it.name == name);
        for (name, value) in part.as_object().ok_or("Reply with one JSON object.")? {
            // A strict provider writes null for what it would have left out.
            let is_left_out = value.is_null()
                && self
                    .part
                    .fields()
                    .iter()
                    .any(|it| it.name == *name && !it.required && !it.nullable);
            let is_codes = is_declared(&self.whole, name) && !is_declared(&self.part, name);
            if !is_left_out && !is_codes {
                record[name] = value.clone();
            }
        }
        Ok(record)
    }
}
