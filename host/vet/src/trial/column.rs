//! One field's values over all inputs, and where in the inputs they usually stand.

use std::collections::HashSet;

use serde_json::Value;

use super::field::Field;
use super::source::{Anchor, Source, key, keys};
use crate::input::Case;
use crate::text::{at_least, normal, outline, plain, tally};

/// Values looked at per input. A table of thousands of rows says no more than its start.
pub(super) const CELLS_PER_INPUT: usize = 200;

/// What people and code write for "no value".
const PLACEHOLDERS: &[&str] = &[
    " ",
    " n a ",
    " na ",
    " none ",
    " null ",
    " nil ",
    " unknown ",
    " undefined ",
    " tbd ",
    " missing ",
    " not available ",
    " not found ",
    " not specified ",
    " untitled ",
];

pub(super) fn is_placeholder(text: &str) -> bool {
    PLACEHOLDERS.contains(&normal(text).as_str())
}

pub(super) struct Cell<'a> {
    pub(super) case: usize,
    pub(super) record: usize,
    pub(super) value: &'a Value,
    /// Empty for null.
    pub(super) text: String,
    pub(super) key: u64,
}

impl Cell<'_> {
    pub(super) fn is_empty(&self) -> bool {
        self.text.trim().is_empty()
    }
}

pub(super) struct Column<'a> {
    pub(super) field: Field,
    /// In the order of the cases.
    pub(super) cells: Vec<Cell<'a>>,
    /// The anchors at which most values stand, and more than at any other.
    pub(super) homes: Vec<Anchor>,
    /// The same, among anchors that hold little else; only labels and keys, if there are any.
    pub(super) sole_homes: Vec<Anchor>,
}

impl<'a> Column<'a> {
    pub(super) fn new(field: Field, cases: &'a [Case], sources: &[Source]) -> Self {
        let mut cells = Vec::new();
        for (case, Case { outcome, .. }) in cases.iter().enumerate() {
            let values = outcome.records().iter().enumerate().flat_map(|(record, fields)| {
                field.values(fields).into_iter().map(move |value| (record, value))
            });
            cells.extend(values.take(CELLS_PER_INPUT).map(|(record, value)| {
                let text = if value.is_null() { String::new() } else { plain(value) };
                Cell { case, record, value, text, key: key(value) }
            }));
        }
        let mut column = Self { field, cells, homes: Vec::new(), sole_homes: Vec::new() };
        let mut support =
            tally(column.filled().flat_map(|cell| sources[cell.case].anchors_of(cell.key)));
        // Zero is too often a stand-in to count against a home.
        let filled = column.filled().filter(|cell| cell.value.as_f64() != Some(0.0)).count();
        support.retain(|(_, count)| *count >= 2 && at_least(*count, 55, filled));
        column.homes = best(&support);
        support.retain(|(anchor, _)| column.has_to_itself(anchor, sources));
        column.sole_homes = best(&support);
        if column.sole_homes.iter().any(|home| home.name().is_some()) {
            column.sole_homes.retain(|home| home.name().is_some());
        }
        column
    }

    fn has_to_itself(&self, anchor: &Anchor, sources: &[Source]) -> bool {
        let (mut foreign, mut all) = (0, 0);
        for cells in self.by_case().filter(|cells| cells.iter().any(|cell| !cell.is_empty())) {
            let source = &sources[cells[0].case];
            foreign += unclaimed(source, anchor, cells).len();
            all += source.at(anchor).len();
        }
        !at_least(foreign, 46, all)
    }

    pub(super) fn filled(&self) -> impl Iterator<Item = &Cell<'a>> {
        self.cells.iter().filter(|cell| !cell.is_empty())
    }

    pub(super) fn strings(&self) -> impl Iterator<Item = &Cell<'a>> {
        self.filled().filter(|cell| cell.value.is_string())
    }

    /// The cells of each input that has records.
    pub(super) fn by_case(&self) -> impl Iterator<Item = &[Cell<'a>]> {
        self.cells.chunk_by(|a, b| a.case == b.case)
    }

    pub(super) fn of_case(&self, case: usize) -> &[Cell<'a>] {
        &self.cells[self.cells.partition_point(|it| it.case < case)
            ..self.cells.partition_point(|it| it.case <= case)]
    }

    pub(super) fn distinct(&self) -> usize {
        self.filled().map(|cell| &cell.text).collect::<HashSet<_>>().len()
    }

    /// The outline of most values, if they are numbers in a fixed pattern such as `9/9-9`.
    pub(super) fn pattern(&self) -> Option<String> {
        let (usual, count) =
            tally(self.strings().map(|cell| outline(&cell.text))).into_iter().next()?;
        let is_usual = count >= 3 && at_least(count, 60, self.strings().count());
        (is_usual && usual.contains('9') && !usual.contains('x')).then_some(usual)
    }
}

/// The anchors that lead a [`tally`].
fn best(support: &[(&Anchor, usize)]) -> Vec<Anchor> {
    let leaders = support.iter().take_while(|(_, count)| *count == support[0].1);
    leaders.map(|(anchor, _)| (*anchor).clone()).collect()
}

/// The texts at `anchor` that none of one input's `cells` was read from.
pub(super) fn unclaimed<'s>(source: &'s Source, anchor: &Anchor, cells: &[Cell]) -> Vec<&'s str> {
    if cells.len() >= CELLS_PER_INPUT {
        return Vec::new();
    }
    let is_claimed = |text: &str| keys(text).iter().any(|key| cells.iter().any(|c| c.key == *key));
    let texts = source.at(anchor).iter().map(String::as_str);
    texts.filter(|text| !is_claimed(text) && !is_placeholder(text)).collect()
}
