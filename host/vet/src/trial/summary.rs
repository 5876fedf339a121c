//! A trial at a glance, and the inputs that deserve a second reader.

use std::collections::HashMap;
use std::fmt::Write as _;

use serde_json::Value;
use trommel_error::counted;

use super::Trial;
use super::column::{Cell, Column};
use crate::input::Outcome;
use crate::text::{brief, outline, quote, tally};

const COMMON_SHAPES: usize = 3;
const RARE_SHAPES: usize = 2;
/// A field with no more values than this has them listed.
const FEW_VALUES: usize = 6;

impl Trial<'_> {
    /// A few lines for each field: how often it is filled, and its common and rare kinds of value.
    pub fn summary(&self) -> String {
        let records: usize = self.cases.iter().map(|case| case.outcome.records().len()).sum();
        let inputs = counted(self.cases.len(), "input");
        let mut out = format!("{inputs} gave {}.", counted(records, "record"));
        let reasons = tally(self.cases.iter().filter_map(|case| match &case.outcome {
            Outcome::Skipped(reason) => Some(reason),
            _ => None,
        }));
        for (reason, count) in reasons.iter().take(COMMON_SHAPES) {
            let _ = write!(out, " {count} skipped as {}.", quote(reason));
        }
        self.columns.iter().for_each(|column| describe(column, &mut out));
        out
    }

    /// Up to `n` inputs for a model to read for itself: the doubted, the odd and the empty first.
    pub fn worth_checking(&self, n: usize) -> Vec<usize> {
        // Each oddity counts once, so the second pick is odd in another way than the first.
        let mut worth: HashMap<String, f64> = HashMap::new();
        let mut oddities: Vec<Vec<String>> = vec![Vec::new(); self.cases.len()];
        let mut note = |case: usize, oddity: String, weight: f64| {
            if !oddities[case].contains(&oddity) {
                oddities[case].push(oddity.clone());
            }
            worth.insert(oddity, weight);
        };
        for finding in self.findings("") {
            finding.inputs.iter().for_each(|&case| note(case, finding.id.clone(), 20.0));
        }
        for column in &self.columns {
            let kinds = kinds(column);
            for (index, cells) in kinds.iter().enumerate() {
                // Where every value has a shape of its own, none stands out.
                let rarity =
                    (column.cells.len() as f64 / cells.len() as f64).ln() / kinds.len() as f64;
                let weight = if cells[0].is_empty() { 3.0 + rarity } else { rarity };
                cells
                    .iter()
                    .for_each(|c| note(c.case, format!("{} {index}", column.field.name), weight));
            }
        }
        let mut left: Vec<usize> = (0..self.cases.len()).rev().collect();
        left.retain(|&case| self.cases[case].outcome != Outcome::Failed);
        let mut chosen = Vec::new();
        while chosen.len() < n {
            let score = |case: usize| {
                let unseen = if self.cases[case].shown { 0.0 } else { 0.5 };
                unseen + oddities[case].iter().filter_map(|oddity| worth.get(oddity)).sum::<f64>()
            };
            let Some(&best) = left.iter().max_by(|a, b| score(**a).total_cmp(&score(**b))) else {
                break;
            };
            left.retain(|&case| case != best);
            worth.retain(|oddity, _| !oddities[best].contains(oddity));
            chosen.push(best);
        }
        chosen
    }
}

/// The cells grouped by outline, or by value if there are few; the largest group first.
fn kinds<'c, 'a>(column: &'c Column<'a>) -> Vec<Vec<&'c Cell<'a>>> {
    let by_value = column.distinct() <= FEW_VALUES;
    let kind = |cell: &Cell| if by_value { cell.text.clone() } else { outline(&cell.text) };
    let mut groups: HashMap<String, Vec<&Cell>> = HashMap::new();
    column.cells.iter().for_each(|cell| groups.entry(kind(cell)).or_default().push(cell));
    tally(column.cells.iter().map(kind))
        .iter()
        .filter_map(|(kind, _)| groups.remove(kind))
        .collect()
}

fn describe(column: &Column, out: &mut String) {
    let (filled, distinct) = (column.filled().count(), column.distinct());
    let name = &column.field.name;
    let _ =
        write!(out, "\n`{name}`: {filled} of {} filled, {distinct} distinct", column.cells.len());
    let size = |cell: &&Cell| cell.value.as_f64().unwrap_or(cell.text.chars().count() as f64);
    let order = |a: &&Cell, b: &&Cell| size(a).total_cmp(&size(b));
    let extremes = column.filled().min_by(order).zip(column.filled().max_by(order));
    let extremes = extremes.filter(|(least, _)| !matches!(least.value, Value::Bool(_)));
    if let Some((least, most)) = extremes {
        let unit = if least.value.is_number() { "" } else { " characters" };
        let _ = write!(out, ", {} to {}{unit}", size(&least), size(&most));
    }
    let kinds = kinds(column);
    let common = if distinct <= FEW_VALUES { FEW_VALUES + 1 } else { COMMON_SHAPES };
    let rare_from = kinds.len().saturating_sub(RARE_SHAPES).max(common);
    let mut shown = Vec::new();
    for cells in kinds.iter().take(common).chain(kinds.iter().skip(rare_from)) {
        let _ = write!(
            out,
            "\n  {} like {} (input {})",
            cells.len(),
            brief(cells[0].value),
            cells[0].case
        );
        shown.push(size(&cells[0]));
    }
    if let Some((least, most)) = extremes.filter(|(least, most)| size(most) > 3.0 * size(least)) {
        for (word, cell) in [("least", least), ("most", most)] {
            if !shown.contains(&size(&cell)) {
                let _ = write!(out, "\n  {word}: {} (input {})", brief(cell.value), cell.case);
            }
        }
    }
}
