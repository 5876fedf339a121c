//! `--audit`: after a run, a model reads some of its inputs again and says how far it agrees.

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use trommel_error::{clip, counted};
use trommel_model::{Key, Model, Request, find_json};
use trommel_read::{Item, Kind};
use trommel_schema::{Field, FieldType, Schema};
use trommel_vet::render_content;

use crate::example::by_code;
use crate::folder::hash_text;
use crate::pipeline::{Window, input, stable_text};
use crate::reading::read;
use crate::{Host, Report, prompt};

const INPUT_CHARS: usize = 40_000;
const MOST_CLAIMS: usize = 20;

pub(crate) struct Audit {
    size: usize,
    schema: Schema,
    kind: Kind,
    /// Each input of the run is as likely to be here as any other.
    sample: Vec<(Item, Vec<Value>)>,
    seen: usize,
}

/// One property of one input, and what the model holds against it, if anything.
struct Check {
    field: String,
    origin: String,
    objection: Option<String>,
}

impl Audit {
    pub(crate) fn new(size: usize, schema: &Schema, kind: Kind) -> Self {
        Self { size, schema: schema.clone(), kind, sample: Vec::new(), seen: 0 }
    }

    /// Fails before the run rather than after it.
    pub(crate) fn check(&self, host: &Host) -> Result<()> {
        if self.size == 0 { Ok(()) } else { host.model("for `--audit`").map(drop) }
    }

    pub(crate) fn consider(&mut self, window: &Window) {
        if self.size == 0 {
            return;
        }
        for row in window.rows().filter(|row| !row.lines().is_empty()) {
            self.seen += 1;
            if self.sample.len() < self.size {
                self.sample.push((row.item(), row.records()));
            } else if let Some(slot) = self.sample.get_mut(fastrand::usize(..self.seen)) {
                *slot = (row.item(), row.records());
            }
        }
    }

    pub(crate) async fn conduct(self, host: &Host, report: &mut Report) {
        let Some(model) = host.model.as_ref().filter(|_| !self.sample.is_empty()) else { return };
        host.note(format!("auditing {}", counted(self.sample.len(), "input")));
        let checks = match self.checks(model, &report.judged).await {
            Ok(checks) if !checks.is_empty() => checks,
            failed => {
                let why =
                    failed.err().map_or("no reply was usable".into(), |error| format!("{error:#}"));
                host.warn(format!("the audit failed: {why}"));
                return report.flag("a failed audit");
            }
        };
        for field in self.schema.fields() {
            let checks: Vec<_> = checks.iter().filter(|check| check.field == field.name).collect();
            let mut objections =
                checks.iter().filter_map(|it| Some((&it.origin, it.objection.as_ref()?)));
            let (checked, agreed) = (checks.len(), checks.len() - objections.clone().count());
            report.audit.insert(
                field.name.clone(),
                crate::Agreement { checked: checked as u64, agreed: agreed as u64 },
            );
            let line = format!("audit: `{}` agrees in {agreed} of {checked}", field.name);
            match objections.next() {
                None => host.note(line),
                Some((origin, objection)) => {
                    host.warn(format!("{line}; in `{origin}`, {}", clip(objection, 300)));
                    report.flag("the audit's disagreements");
                }
            }
        }
    }

    async fn checks(&self, model: &Model, judged: &[String]) -> Result<Vec<Check>> {
        let free: Vec<&Field> =
            self.schema.fields().iter().filter(|it| self.is_free_text(it, judged)).collect();
        let free_names: Vec<String> = free.iter().map(|field| field.name.clone()).collect();
        let exact = crate::author::code_part(&self.schema, &free_names)?;
        let per_call = if !self.kind.is_rows() { 4 } else { 20 };

        let mut calls: Vec<futures::future::BoxFuture<Result<Vec<Check>>>> = Vec::new();
        for chunk in self.sample.chunks(per_call).filter(|_| !exact.fields().is_empty()) {
            calls.push(Box::pin(self.compare(model, &exact, &free_names, chunk)));
        }
        for (item, records) in self.sample.iter().filter(|_| !free.is_empty()) {
            calls.push(Box::pin(self.support(model, &free, item, records)));
        }
        stream::iter(calls).buffered(model.concurrency()).boxed().try_concat().await
    }

    /// Two honest readers word such a property differently.
    fn is_free_text(&self, field: &Field, judged: &[String]) -> bool {
        let is_listed = self.schema.json()["properties"][&field.name].get("enum").is_some();
        judged.contains(&field.name)
            && matches!(field.kind, FieldType::Text | FieldType::Json)
            && !is_listed
    }

    async fn compare(
        &self,
        model: &Model,
        exact: &Schema,
        free: &[String],
        chunk: &[(Item, Vec<Value>)],
    ) -> Result<Vec<Check>> {
        let items: Vec<Item> = chunk.iter().map(|(item, _)| item.clone()).collect();
        let readings = read(model, "audit", exact, self.kind, &items).await?;
        let mut checks = Vec::new();
        for ((item, records), reading) in chunk.iter().zip(readings) {
            let Some(reading) = reading else { continue };
            let differences = reading.differences(&by_code(records, free));
            let was_read = |name: &str| {
                reading.records.is_empty()
                    || reading.records.iter().any(|it| it.get(name).is_some())
            };
            for field in exact.fields().iter().filter(|field| was_read(&field.name)) {
                let difference =
                    differences.iter().find(|it| it.field == field.name || it.field.is_empty());
                let objection = difference.map(|it| {
                    format!("the model reads {} and the record has {}", it.expected, it.actual)
                });
                checks.push(Check {
                    field: field.name.clone(),
                    origin: item.origin.to_string(),
                    objection,
                });
            }
        }
        Ok(checks)
    }

    async fn support(
        &self,
        model: &Model,
        free: &[&Field],
        item: &Item,
        records: &[Value],
    ) -> Result<Vec<Check>> {
        let values = records
            .iter()
            .flat_map(|record| free.iter().map(move |field| (*field, &record[&field.name])));
        let claims: Vec<_> =
            values.filter(|(_, value)| !value.is_null()).take(MOST_CLAIMS).collect();
        let listed = claims.iter().map(|(field, value)| {
            json!({ "field": field.name, "description": field.description.as_deref().unwrap_or_default(), "value": value.to_string() })
        });
        let text = render_content(input(self.kind, &item.text), INPUT_CHARS).text;
        let question =
            prompt::render("support", json!({ "text": text, "claims": listed.collect::<Value>() }));
        let key = Key::new("audit-support", &hash_text(&stable_text(self.kind, &item.text))[..16]);
        let reply = model.reader().complete(&Request::new(key, "", question)).await?;
        let verdicts = find_json(&reply.text).unwrap_or_default();
        let checks = claims.iter().enumerate().filter_map(|(nth, (field, value))| {
            let objection = (!verdicts["supported"][nth].as_bool()?)
                .then(|| format!("the input does not support {value}"));
            Some(Check { field: field.name.clone(), origin: item.origin.to_string(), objection })
        });
        Ok(checks.collect())
    }
}
