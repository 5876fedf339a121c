//! Running an extractor over a batch and validating what it emits. This is the hot path.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use futures::future::RemoteHandle;
use futures::{FutureExt, StreamExt, stream};
use serde_json::{Map, Value, json};
use trommel_read::{Batch, Item, Kind, split_listing};
use trommel_sandbox::{Extractor, InputResult as Guest, Limits};
use trommel_schema::{Schema, Violations};

use super::{BatchResult, Fault, InputResult, Row, Window};

/// The size of the batches that loose inputs are packed into.
const BATCH_BYTES: usize = 1 << 20;

/// An extractor with the schema that its records must fit. Cheap to clone.
#[derive(Clone)]
pub(crate) struct BatchRunner(Arc<Parts>);

struct Parts {
    /// Without one, each input gives an empty record for a model to fill.
    extractor: Option<Extractor>,
    schema: Schema,
    kind: Kind,
    limits: Limits,
}

impl BatchRunner {
    pub(crate) fn new(
        extractor: Option<Extractor>,
        schema: Schema,
        kind: Kind,
        limits: Limits,
    ) -> Self {
        Self(Arc::new(Parts { extractor, schema, kind, limits }))
    }

    pub(crate) fn with_limits(&self, limits: Limits) -> Self {
        Self::new(self.0.extractor.clone(), self.0.schema.clone(), self.0.kind, limits)
    }

    pub(crate) fn schema(&self) -> &Schema {
        &self.0.schema
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn kind(&self) -> Kind {
        self.0.kind
    }

    pub(crate) fn limits(&self) -> Limits {
        self.0.limits
    }

    pub(crate) async fn run_items(&self, items: Vec<Item>, jobs: usize) -> Window {
        let mut items = items.into_iter().peekable();
        let mut batches = Vec::new();
        while items.peek().is_some() {
            let mut bytes = 0;
            let batch = std::iter::from_fn(|| {
                items.next_if(|_| bytes < BATCH_BYTES).inspect(|item| bytes += item.text.len() + 1)
            });
            batches.push(Arc::new(batch.collect()));
        }
        self.run_batches(batches, jobs).await
    }

    pub(crate) async fn run_batches(&self, batches: Vec<Arc<Batch>>, jobs: usize) -> Window {
        let runner = self.clone();
        let tasks = stream::iter(batches).map(move |batch| {
            let runner = runner.clone();
            spawn(async move { runner.run_batch(batch).await })
        });
        Window(tasks.buffered(jobs).boxed().collect().await)
    }

    pub(crate) async fn run_batch(&self, batch: Arc<Batch>) -> BatchResult {
        let (text, results) = if batch.has_flaws() {
            let sound = batch.subset((0..batch.len()).filter(|&index| batch.flaw(index).is_none()));
            let (text, results) = self.run(&sound).await;
            let mut results = results.into_iter();
            let merged = (0..batch.len()).filter_map(|index| match batch.flaw(index) {
                Some(flaw) => Some(Fault::unreadable(flaw).result()),
                None => results.next(),
            });
            (text, merged.collect())
        } else {
            self.run(&batch).await
        };
        let mut batch_result = BatchResult { batch, kind: self.0.kind, text, results };
        batch_result.set_aside_obstacles(false);
        batch_result
    }

    async fn run(&self, batch: &Batch) -> (String, Vec<InputResult>) {
        let Parts { extractor, limits, .. } = &*self.0;
        let Some(extractor) = extractor.as_ref().filter(|_| !batch.is_empty()) else {
            return ("{}\n".into(), vec![InputResult::Extracted(0..3); batch.len()]);
        };
        let context = |span| self.context(batch, span);
        let pages = self.0.kind.is_page().then(|| batch.without_listings()).flatten();
        let inputs = pages.as_ref().unwrap_or(batch);
        let extraction = extractor.extract(inputs.data(), inputs.ends(), context, limits).await;
        let mut text = extraction.text;
        let results = extraction.outcomes.into_iter().map(|outcome| match outcome {
            Guest::Extracted(lines) => match self.validate(&mut text, lines) {
                Ok(lines) => InputResult::Extracted(lines),
                Err(violations) => Fault::invalid(&violations).result(),
            },
            Guest::Skipped(reason) => InputResult::Skipped(reason),
            Guest::Failed(failure) => Fault::from(*failure).result(),
        });
        let results = results.collect();
        (text, results)
    }

    /// What the guest is told about where the inputs in `span` came from.
    fn context(&self, batch: &Batch, span: Range<usize>) -> String {
        let (first, urls) = (batch.url(span.start), || span.clone().map(|index| batch.url(index)));
        let mut context = json!({ "kind": self.0.kind, "url": first });
        if urls().any(|url| url != first) {
            context["urls"] = urls().collect();
        }
        let kind = self.0.kind;
        let listings = || span.clone().map(|index| split_listing(batch.text(index)).1);
        if kind.is_page() && listings().any(|entry| entry.is_some()) {
            context["listings"] = listings().collect();
        }
        if !kind.is_rows() {
            let bases: Vec<_> = span.clone().map(|index| batch.link_base(index, kind)).collect();
            let encodings: Vec<_> = span.map(|index| batch.link_encoding(index)).collect();
            if bases.iter().any(Option::is_some) || encodings.iter().any(Option::is_some) {
                (context["bases"], context["encodings"]) = (json!(bases), json!(encodings));
            }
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

impl BatchResult {
    /// Quarantines block, login and error pages. A page that gave much is given the benefit of the
    /// doubt, unless all `are_suspect`.
    pub(crate) fn set_aside_obstacles(&mut self, are_suspect: bool) {
        if !self.kind.is_page() {
            return;
        }
        let found = self.rows().filter(Row::is_readable).filter_map(|row| {
            let obstacle = match full_record(row).filter(|_| !are_suspect) {
                Some(_) if row.lines().lines().nth(1).is_some() => None,
                Some(record) => trommel_vet::obstacle_despite(row.text(), &record),
                None => trommel_vet::obstacle(row.text()),
            };
            Some((row.index, obstacle?))
        });
        for (index, obstacle) in found.collect::<Vec<_>>() {
            self.results[index] = Fault::obstacle(obstacle).result();
        }
    }
}

/// An input's first record, unless that is at least half empty.
fn full_record(row: Row<'_>) -> Option<Value> {
    let record: Map<String, Value> = serde_json::from_str(row.lines().lines().next()?).ok()?;
    let empty = record.values().filter(|value| !has_value(value)).count();
    (empty * 2 < record.len()).then_some(record.into())
}

pub(crate) fn has_value(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Bool(_) | Value::Number(_) | Value::Object(_) => true,
    }
}

/// Starts `work` at once, on whichever core is free. Dropping the result stops it.
pub(crate) fn spawn(
    work: impl Future<Output = BatchResult> + Send + 'static,
) -> RemoteHandle<BatchResult> {
    let (task, result) = work.remote_handle();
    tokio::spawn(task);
    result
}
