//! Inputs together with what became of each.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;
use trommel_read::{Batch, Item, Kind, Origin, Syntax};
use trommel_schema::{Schema, Violations};
use trommel_vet::{Format, Input, Outcome};

use super::Fault;

/// What became of one input. The ranges point into [`BatchResult::text`].
pub(crate) type InputResult = trommel_sandbox::InputResult<Fault>;

/// A batch that has been through an extractor and validation.
pub(crate) struct BatchResult {
    pub(crate) batch: Arc<Batch>,
    pub(crate) kind: Kind,
    /// The guest's own output, so that good records are never copied, and then any rewritten ones.
    pub(crate) text: String,
    /// One for each input.
    pub(crate) results: Vec<InputResult>,
}

impl BatchResult {
    /// Where the valid records are, with neighbours joined so that they are taken at once.
    pub(crate) fn stretches(&self) -> impl Iterator<Item = Range<usize>> {
        let ranges = self.results.iter().filter_map(|result| match result {
            InputResult::Extracted(range) => Some(range.clone()),
            InputResult::Skipped(_) | InputResult::Failed(_) => None,
        });
        let mut ranges = ranges.peekable();
        std::iter::from_fn(move || {
            let mut stretch = ranges.next()?;
            while let Some(next) = ranges.next_if(|next| next.start == stretch.end) {
                stretch.end = next.end;
            }
            Some(stretch)
        })
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        (0..self.results.len()).map(|index| Row { batch_result: self, index })
    }

    /// Gives an input the records that a model has found in it, which may be none.
    pub(crate) fn set_lines(&mut self, index: usize, lines: &str) {
        self.results[index] = match lines {
            "" => InputResult::Skipped(self.append("the model found no record")),
            _ => InputResult::Extracted(self.append(lines)),
        };
    }

    /// The result of `row`, as one of this batch.
    fn adopt(&mut self, row: Row<'_>) -> InputResult {
        let text = &row.batch_result.text;
        match row.result() {
            InputResult::Extracted(lines) => {
                InputResult::Extracted(self.append(&text[lines.clone()]))
            }
            InputResult::Skipped(reason) => {
                InputResult::Skipped(self.append(&text[reason.clone()]))
            }
            InputResult::Failed(fault) => InputResult::Failed(fault.clone()),
        }
    }

    /// Adds `text` and says where it is.
    pub(crate) fn append(&mut self, text: &str) -> Range<usize> {
        let start = self.text.len();
        self.text.push_str(text);
        start..self.text.len()
    }
}

/// The batches that get one verdict and one commit.
#[derive(Default)]
pub(crate) struct Window(pub(crate) Vec<BatchResult>);

impl Window {
    pub(crate) fn len(&self) -> usize {
        self.0.iter().map(|batch_result| batch_result.results.len()).sum()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.iter().map(|batch_result| batch_result.batch.data().len()).sum()
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        self.0.iter().flat_map(BatchResult::rows)
    }

    pub(crate) fn faults(&self) -> impl Iterator<Item = (Row<'_>, &Fault)> + Clone {
        self.rows().filter_map(|row| Some((row, row.fault()?)))
    }

    pub(crate) fn batches(self) -> Vec<Arc<Batch>> {
        self.0.into_iter().map(|batch_result| batch_result.batch).collect()
    }

    /// The position, URL and text of each input that code could read.
    pub(crate) fn readable(&self) -> impl Iterator<Item = (usize, Option<&str>, &str)> {
        let rows = self.rows().enumerate().filter(|(_, row)| row.is_readable());
        rows.map(|(position, row)| (position, row.batch_result.batch.url(row.index), row.text()))
    }

    /// The input that has `position` inputs before it.
    pub(crate) fn row(&self, position: usize) -> Row<'_> {
        let (batch, index) = self.locate(position);
        Row { batch_result: &self.0[batch], index }
    }

    fn locate(&self, mut position: usize) -> (usize, usize) {
        for (batch, batch_result) in self.0.iter().enumerate() {
            match position.checked_sub(batch_result.results.len()) {
                Some(further) => position = further,
                None => return (batch, position),
            }
        }
        panic!("the window has no such input")
    }

    /// A copy of the inputs at `positions`, with their results.
    pub(crate) fn subset(&self, positions: &[usize]) -> Self {
        let places: Vec<_> = positions.iter().map(|&position| self.locate(position)).collect();
        let copy = |places: &[(usize, usize)]| {
            let (whole, indices) = (&self.0[places[0].0], places.iter().map(|(_, index)| *index));
            let batch = whole.batch.subset(indices.clone()).into();
            let mut part =
                BatchResult { batch, kind: whole.kind, text: String::new(), results: Vec::new() };
            part.results =
                indices.map(|index| part.adopt(Row { batch_result: whole, index })).collect();
            part
        };
        Self(places.chunk_by(|a, b| a.0 == b.0).map(copy).collect())
    }

    /// Gives the inputs at `positions` the results of those in `subset`.
    pub(crate) fn take_results(&mut self, positions: &[usize], subset: &Self) {
        for (&position, row) in positions.iter().zip(subset.rows()) {
            let (batch, index) = self.locate(position);
            self.0[batch].results[index] = self.0[batch].adopt(row);
        }
    }

    /// Gives an input `records` in place of its result, if they are valid.
    pub(crate) fn set_records(
        &mut self,
        position: usize,
        records: &[Value],
        schema: &Schema,
    ) -> Result<(), Violations> {
        let lines =
            records.iter().map(|it| schema.check_value(it.clone()).map(|it| format!("{it}\n")));
        let (batch, index) = self.locate(position);
        self.0[batch].set_lines(index, &lines.collect::<Result<String, _>>()?);
        Ok(())
    }

    /// Up to `count` inputs from all over the window, leaving out those that no code could read.
    pub(crate) fn spread(&self, count: usize) -> Vec<Row<'_>> {
        spread(self.len(), count).map(|at| self.row(at)).filter(Row::is_readable).collect()
    }
}

/// Up to `count` ascending positions below `len`, one from each equal stretch.
pub(crate) fn spread(len: usize, count: usize) -> impl Iterator<Item = usize> {
    let count = count.min(len);
    // A fixed stride could fall in step with a source that repeats itself.
    let mut random = fastrand::Rng::with_seed(0);
    (0..count).map(move |nth| random.usize(nth * len / count..(nth + 1) * len / count))
}

/// One input of a window.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub(crate) batch_result: &'a BatchResult,
    pub(crate) index: usize,
}

impl<'a> Row<'a> {
    pub(crate) fn text(&self) -> &'a str {
        self.batch_result.batch.text(self.index)
    }

    pub(crate) fn input(&self) -> Input<'a> {
        input(self.batch_result.kind, self.text())
    }

    pub(crate) fn item(&self) -> Item {
        self.batch_result.batch.item(self.index)
    }

    pub(crate) fn origin(&self) -> Origin {
        self.batch_result.batch.origin(self.index)
    }

    pub(crate) fn key(&self) -> String {
        self.batch_result.batch.key(self.index)
    }

    pub(crate) fn result(&self) -> &'a InputResult {
        &self.batch_result.results[self.index]
    }

    pub(crate) fn fault(&self) -> Option<&'a Fault> {
        match self.result() {
            InputResult::Failed(fault) => Some(fault),
            InputResult::Extracted(_) | InputResult::Skipped(_) => None,
        }
    }

    /// Whether an extractor can be expected to handle it.
    pub(crate) fn is_readable(&self) -> bool {
        self.fault().is_none_or(Fault::blames_code)
    }

    /// Its records as JSON Lines. Empty unless it was extracted.
    pub(crate) fn lines(&self) -> &'a str {
        match self.result() {
            InputResult::Extracted(range) => &self.batch_result.text[range.clone()],
            InputResult::Skipped(_) | InputResult::Failed(_) => "",
        }
    }

    pub(crate) fn records(&self) -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).expect("a valid record is JSON");
        self.lines().lines().map(parse).collect()
    }

    pub(crate) fn outcome(&self) -> Outcome {
        match self.result() {
            InputResult::Extracted(_) => Outcome::Extracted(self.records()),
            InputResult::Skipped(reason) => {
                Outcome::Skipped(self.batch_result.text[reason.clone()].to_owned())
            }
            InputResult::Failed(_) => Outcome::Failed,
        }
    }
}

/// `text`, as vetting takes an input of this kind.
pub(crate) fn input(kind: Kind, text: &str) -> Input<'_> {
    let format = match kind.syntax() {
        Syntax::Html => Format::Html,
        Syntax::Text => Format::Text,
        Syntax::Json => Format::Json,
    };
    Input { format, text }
}

/// What names an input in replays: its text as the first release gave it.
pub(crate) fn stable_text(kind: Kind, text: &str) -> Cow<'_, str> {
    let former = (kind == Kind::Feed).then(|| trommel_read::feed::without_extra(text)).flatten();
    former.map_or(Cow::Borrowed(text), Cow::Owned)
}
