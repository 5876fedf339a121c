//! Judges a trial run whose records are all valid.
//!
//! Each field's values form a column. Where a column's values stand in most inputs (after one
//! label, under one key, in one kind of element) is its home, and tells what to expect of the rest.

mod checks;
mod column;
mod field;
mod finding;
mod source;
mod summary;

use serde_json::Value;

use self::column::Column;
use self::field::Field;
pub use self::finding::{Finding, Severity};
use self::source::Source;
use crate::compare::differences;
use crate::input::{Case, Format, Outcome};

/// An extractor's run over some inputs, ready to be questioned.
pub struct Trial<'a> {
    cases: &'a [Case<'a>],
    sources: Vec<Source>,
    columns: Vec<Column<'a>>,
}

impl<'a> Trial<'a> {
    /// Fields of `schema` that are marked `"x-by": "model"` are left alone.
    pub fn new(schema: &Value, cases: &'a [Case<'a>]) -> Self {
        let sources: Vec<Source> = cases.iter().map(|case| Source::new(case.input)).collect();
        let columns = Field::all(schema)
            .into_iter()
            .map(|field| Column::new(field, cases, &sources))
            .collect();
        Self { cases, sources, columns }
    }

    /// What looks wrong with the records and with the `code` that made them, errors first.
    pub fn findings(&self, code: &str) -> Vec<Finding> {
        let mut findings = checks::run(self, code);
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

    fn format(&self, case: usize) -> Format {
        self.cases[case].input.format
    }

    fn is_all(&self, format: Format) -> bool {
        self.cases.iter().all(|case| case.input.format == format)
    }
}
