//! Running an extractor over a batch and validating what it emits. This is the hot path.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use futures::{StreamExt, stream};
use serde_json::{Value, json};
use trommel_data::{Batch, Item, Kind};
use trommel_sandbox::{Extractor, Limits, Outcome};
use trommel_schema::{Schema, Violations};

use super::conveyor::spawn;
use super::{Fate, Fault, Sifted, Window};

/// The size of the batches that loose inputs are packed into.
const BATCH_BYTES: usize = 1 << 20;

/// An extractor with the schema that its records must fit. Cheap to clone.
#[derive(Clone)]
pub struct Sifter(Arc<Parts>);

struct Parts {
    /// Without one, each input gives an empty record for a model to fill.
    extractor: Option<Extractor>,
    schema: Schema,
    kind: Kind,
    limits: Limits,
}

/// What became of an input: its valid records, or why there are none.
pub enum Verdict {
    Extracted(Vec<Value>),
    Skipped(String),
    Quarantined(String),
}

impl Sifter {
    pub(crate) fn new(
        extractor: Option<Extractor>,
        schema: Schema,
        kind: Kind,
        limits: Limits,
    ) -> Self {
        Self(Arc::new(Parts { extractor, schema, kind, limits }))
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.0.schema
    }

    pub(crate) fn is_direct(&self) -> bool {
        self.0.extractor.is_none()
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// One verdict for each of `items`, in order.
    pub async fn verdicts(&self, items: Vec<Item>, jobs: usize) -> Vec<Verdict> {
        let window = self.sift_items(items, jobs).await;
        let verdicts = window.rows().map(|row| match row.fate() {
            Fate::Extracted(_) => Verdict::Extracted(row.records()),
            Fate::Skipped(reason) => Verdict::Skipped(row.sifted.text[reason.clone()].to_owned()),
            Fate::Failed(fault) => Verdict::Quarantined(fault.message.clone()),
        });
        verdicts.collect()
    }

    pub(crate) async fn sift_items(&self, items: Vec<Item>, jobs: usize) -> Window {
        let mut items = items.into_iter().peekable();
        let mut batches = Vec::new();
        while items.peek().is_some() {
            let mut bytes = 0;
            let batch = std::iter::from_fn(|| {
                items.next_if(|_| bytes < BATCH_BYTES).inspect(|item| bytes += item.text.len() + 1)
            });
            batches.push(Arc::new(batch.collect()));
        }
        self.sift_batches(batches, jobs).await
    }

    pub(crate) async fn sift_batches(&self, batches: Vec<Arc<Batch>>, jobs: usize) -> Window {
        let sifter = self.clone();
        let tasks = stream::iter(batches).map(move |batch| {
            let sifter = sifter.clone();
            spawn(async move { sifter.sift(batch).await })
        });
        Window(tasks.buffered(jobs).boxed().collect().await)
    }

    pub(super) async fn sift(&self, batch: Arc<Batch>) -> Sifted {
        let (text, fates) = if batch.has_flaws() {
            let sound = batch.subset((0..batch.len()).filter(|&index| batch.flaw(index).is_none()));
            let (text, fates) = self.run(&sound).await;
            let mut fates = fates.into_iter();
            let merged = (0..batch.len()).filter_map(|index| match batch.flaw(index) {
                Some(flaw) => Some(Fault::unreadable(flaw).into()),
                None => fates.next(),
            });
            (text, merged.collect())
        } else {
            self.run(&batch).await
        };
        let mut sifted = Sifted { batch, kind: self.0.kind, text, fates };
        sifted.set_aside_obstacles(gave_little);
        sifted
    }

    async fn run(&self, batch: &Batch) -> (String, Vec<Fate>) {
        let Parts { extractor, limits, .. } = &*self.0;
        let Some(extractor) = extractor.as_ref().filter(|_| !batch.is_empty()) else {
            return ("{}\n".into(), vec![Fate::Extracted(0..3); batch.len()]);
        };
        let context = |span| self.context(batch, span);
        let extraction = extractor.extract(batch.data(), batch.ends(), context, limits).await;
        let mut text = extraction.text;
        let fates = extraction.outcomes.into_iter().map(|outcome| match outcome {
            Outcome::Extracted(lines) => match self.validate(&mut text, lines) {
                Ok(lines) => Fate::Extracted(lines),
                Err(violations) => Fault::invalid(&violations).into(),
            },
            Outcome::Skipped(reason) => Fate::Skipped(reason),
            Outcome::Failed(failure) => Fault::from(*failure).into(),
        });
        let fates = fates.collect();
        (text, fates)
    }

    /// What the guest is told about where the inputs in `span` came from.
    fn context(&self, batch: &Batch, span: Range<usize>) -> String {
        let (first, urls) = (batch.url(span.start), || span.clone().map(|index| batch.url(index)));
        let mut context = json!({ "kind": self.0.kind, "url": first });
        if urls().any(|url| url != first) {
            context["urls"] = urls().collect();
        }
        context.to_string()
    }

    /// Where one input's valid records are: in place, or appended if any had to be completed.
    fn validate(&self, text: &mut String, range: Range<usize>) -> Result<Range<usize>, Violations> {
        let lines = &text[range.clone()];
        let mut rewritten: Option<String> = None;
        let mut start = 0;
        while start < lines.len() {
            let newline = memchr::memchr(b'\n', &lines.as_bytes()[start..]);
            let end = newline.map_or(lines.len(), |length| start + length);
            let record = self.0.schema.check(&lines[start..end])?;
            let untouched = matches!(record, Cow::Borrowed(same) if same.len() == end - start);
            if !untouched || newline.is_none() || rewritten.is_some() {
                rewritten.get_or_insert_with(|| lines[..start].to_owned()).extend([&record, "\n"]);
            }
            start = end + 1;
        }
        let Some(rewritten) = rewritten else { return Ok(range) };
        text.push_str(&rewritten);
        Ok(text.len() - rewritten.len()..text.len())
    }
}

impl Sifted {
    /// Quarantines block, login and error pages. Looking costs a parse, so only `suspect` ones are.
    pub(crate) fn set_aside_obstacles(&mut self, suspect: impl Fn(super::Row<'_>) -> bool) {
        if self.kind != Kind::Page {
            return;
        }
        let suspects = self.rows().filter(|row| row.is_readable() && suspect(*row));
        let found =
            suspects.filter_map(|row| Some((row.index, trommel_vet::obstacle(row.text())?)));
        for (index, obstacle) in found.collect::<Vec<_>>() {
            self.fates[index] = Fault::obstacle(obstacle).into();
        }
    }
}

/// Whether an input gave no record, or one that is at least half empty.
fn gave_little(row: super::Row<'_>) -> bool {
    let Some(Ok(Value::Object(record))) = row.lines().lines().next().map(serde_json::from_str)
    else {
        return true;
    };
    record.values().filter(|value| !has_value(value)).count() * 2 >= record.len()
}

pub(crate) fn has_value(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Bool(_) | Value::Number(_) | Value::Object(_) => true,
    }
}
