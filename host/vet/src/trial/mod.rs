//! Judges a trial run whose records are all valid.
//!
//! Each field's values form a column. Where a column's values stand in most inputs (after one
//! label, under one key, in one kind of element) is its home, and tells what to expect of the rest.

mod checks;
mod column;
mod field;
mod finding;
mod grounded;
mod places;
mod source;
mod summary;

use serde_json::Value;

use self::column::{Cell, Column, unclaimed};
use self::field::Field;
pub use self::finding::{Finding, Severity};
pub use self::grounded::ungrounded;
pub use self::places::number_places;
use self::source::{Anchor, Source, keys};
use crate::compare::differences;
use crate::input::{Case, Format, Outcome};
use crate::text::has_digit;

/// The kinds of finding that hold one input against the others.
const BY_COMPARISON: &[&str] = &[
    "outlier",
    "elsewhere",
    "missed",
    "short",
    "shared",
    "misplaced",
    "date-order",
    "missing-records",
];

/// An extractor's run over some inputs, ready to be questioned.
pub struct Trial<'a> {
    cases: &'a [Case<'a>],
    sources: Vec<Source>,
    columns: Vec<Column<'a>>,
    is_across_sites: bool,
}

impl<'a> Trial<'a> {
    /// Fields of `schema` that are marked `"x-by": "model"` are left alone.
    pub fn new(schema: &Value, cases: &'a [Case<'a>]) -> Self {
        let sources: Vec<Source> = cases.iter().map(|case| Source::new(case.input)).collect();
        let columns = Field::all(schema)
            .into_iter()
            .map(|field| Column::new(field, cases, &sources))
            .collect();
        Self { cases, sources, columns, is_across_sites: false }
    }

    /// Its inputs are of several sites, so what is usual in some says nothing of the others.
    #[must_use]
    pub fn across_sites(self, is_across_sites: bool) -> Self {
        Self { is_across_sites, ..self }
    }

    /// What looks wrong with the records and with the `code` that made them, errors first.
    pub fn findings(&self, code: &str) -> Vec<Finding> {
        let mut findings = checks::run(self, code);
        let kind = |finding: &Finding| {
            finding.id.split(':').next().is_some_and(|it| BY_COMPARISON.contains(&it))
        };
        findings.retain(|finding| !(self.is_across_sites && kind(finding)));
        findings.sort_by_key(|finding| finding.severity);
        findings
    }

    /// Compares with a run in another order. `again` has its outcomes in the order of the cases.
    pub fn order_dependence(&self, again: &[Outcome]) -> Option<Finding> {
        let changes =
            self.cases.iter().zip(again).enumerate().filter_map(|(index, (case, again))| {
                let difference =
                    differences(case.outcome.records(), again.records()).into_iter().next()?;
                Some((index, difference.to_string()))
            });
        let claim = "The same input gives other records when the inputs come in another order \
                     (\"expected\" is the first run). Keep no state between inputs, and do not \
                     depend on the order of a hash map.";
        Finding::question("order", claim, changes).map(Finding::into_error)
    }

    /// The texts at `anchor` that `column` could have taken from the input of `cells`, and did not.
    fn unclaimed(&self, column: &Column, anchor: &Anchor, cells: &[Cell]) -> Vec<&str> {
        let case = cells[0].case;
        let needs_digit = column.filled().all(|cell| has_digit(&cell.text));
        // One table may hold a list and, in its first row, a field that stands alone.
        let others = self.columns.iter().filter(|it| it.field.is_list != column.field.is_list);
        let taken: Vec<u64> = others.flat_map(|it| it.of_case(case)).map(|cell| cell.key).collect();
        let mut texts = unclaimed(&self.sources[case], anchor, cells);
        texts.retain(|text| {
            (has_digit(text) || !needs_digit) && !keys(text).iter().any(|it| taken.contains(it))
        });
        texts
    }

    fn format(&self, case: usize) -> Format {
        self.cases[case].input.format
    }

    fn is_all(&self, format: Format) -> bool {
        self.cases.iter().all(|case| case.input.format == format)
    }
}
