//! The ways in which a valid extractor gives itself away as wrong.

mod copied;
mod coverage;
mod grounding;
mod meaning;
mod places;
mod residue;
mod variety;

use std::fmt::Display;

pub(super) use self::grounding::{CONVERSIONS, is_in};
use super::Trial;
use super::column::{Cell, Column};
use super::finding::Finding;
use crate::text::brief;

type FieldCheck = fn(&Trial, &Column) -> Option<Finding>;

/// Checks of one field. Within a group, one slip sets off several, so only the first counts.
const FIELD_CHECKS: &[&[FieldCheck]] = &[
    &[
        variety::empty,
        variety::constant,
        meaning::misplaced,
        variety::duplicate,
        meaning::wrong_kind,
    ],
    &[
        residue::markup,
        residue::label,
        residue::suffix,
        grounding::defaulted,
        grounding::scale,
        grounding::cut,
        residue::spacing,
        grounding::invented,
        residue::separator,
        variety::outlier,
        places::elsewhere,
        grounding::year,
        meaning::day_and_month,
    ],
    &[
        places::missed,
        places::short_list,
        variety::repeated_list,
        variety::unsplit_list,
        places::first_for_all,
    ],
];

const RUN_CHECKS: &[fn(&Trial) -> Option<Finding>] = &[
    coverage::skipped,
    coverage::leftover,
    coverage::missing_records,
    coverage::repeated_records,
    meaning::transposed,
];

pub(super) fn run(trial: &Trial, code: &str) -> Vec<Finding> {
    let literals = copied::literals(code);
    let mut findings = Vec::new();
    for column in &trial.columns {
        findings.extend(copied::copied(trial, column, &literals));
        let first = |group: &&[FieldCheck]| group.iter().find_map(|check| check(trial, column));
        findings.extend(FIELD_CHECKS.iter().filter_map(first));
    }
    findings.extend(RUN_CHECKS.iter().filter_map(|check| check(trial)));
    findings
}

/// A question about a field. The `claim` continues a sentence that starts with its name.
fn ask(
    kind: &str,
    column: &Column,
    claim: impl Display,
    evidence: impl IntoIterator<Item = (usize, String)>,
) -> Option<Finding> {
    let name = &column.field.name;
    Finding::question(format!("{kind}:{name}"), format_args!("`{name}` {claim}"), evidence)
}

/// A value as its own evidence.
fn value(cell: &Cell) -> (usize, String) {
    (cell.case, brief(cell.value))
}
