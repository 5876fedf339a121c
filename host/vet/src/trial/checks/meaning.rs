//! Values that are in the input, but are not what the field's name says.

use std::collections::BTreeMap;

use super::{ask, value};
use crate::input::Format;
use crate::text::{at_least, brief, has_digit, name_words, normal, pattern, quote, tally};
use crate::trial::column::{Cell, Column, is_placeholder};
use crate::trial::source::Anchor;
use crate::trial::{Finding, Trial};

/// Fewer fields than this are in the order of the line by chance.
const ORDERED_FROM: usize = 5;

/// The input has a label or key of the field's name, and the value comes from somewhere else.
pub(super) fn misplaced(trial: &Trial, column: &Column) -> Option<Finding> {
    let home = column.homes.iter().min()?;
    let name = column.field.own_name();
    let is_namesake = |anchor: &Anchor| anchor.name().is_some_and(|own| name_words(own) == name);
    let is_described = |home: &Anchor| {
        let own = home.name().map(name_words);
        own.is_some_and(|own| column.field.mentions(&[&own]))
    };
    if column.homes.iter().any(is_described) || column.field.mentions(&["heading", "headline"]) {
        return None;
    }
    let (mut agreeing, mut evidence) = (0, Vec::new());
    for cells in column.by_case().filter(|cells| !cells[0].is_empty()) {
        let (cell, source) = (&cells[0], &trial.sources[cells[0].case]);
        let Some((anchor, texts)) =
            source.slots.iter().find(|(a, t)| !t.is_empty() && is_namesake(a))
        else {
            continue;
        };
        let words = normal(&cell.text);
        if source.anchors_of(cell.key).contains(anchor)
            || texts.iter().any(|t| normal(t).contains(&words))
        {
            agreeing += 1;
        } else {
            evidence.push((
                cell.case,
                format!("got {}, but {} stands {anchor}", brief(cell.value), quote(&texts[0])),
            ));
        }
    }
    let is_rule = evidence.len() >= 2 && evidence.len() >= agreeing;
    let claim =
        format!("is read {home}, though the input has something under the field's own name.");
    ask("misplaced", column, claim, evidence).filter(|_| is_rule)
}

/// Most values cannot be what a field of this name holds.
pub(super) fn wrong_kind(_: &Trial, column: &Column) -> Option<Finding> {
    let name = column.field.own_name();
    let (wanted, fits): (&str, fn(&str) -> bool) = match name.split_whitespace().last()? {
        "date" | "time" | "timestamp" | "year" | "price" | "phone" | "isbn" | "zip" => {
            ("something with digits", has_digit)
        }
        "email" => ("an email address", |text| text.contains('@')),
        _ if column.field.mentions(&["absolute url", "absolute address", "absolute link"]) => {
            ("an absolute address", |text| text.contains("://"))
        }
        "url" | "link" => ("an address", |text| text.contains(['/', '.']) && !text.contains(' ')),
        "name" | "title" | "author" | "company" | "city" => {
            ("words", |text| text.contains(char::is_alphabetic))
        }
        _ => return None,
    };
    let unfit: Vec<&Cell> =
        column.strings().filter(|c| !fits(&c.text) && !is_placeholder(&c.text)).collect();
    let is_rule = at_least(unfit.len(), 60, column.strings().count());
    let claim = format!("should hold {wanted}, going by the schema, but mostly does not.");
    ask("kind", column, claim, unfit.into_iter().map(value)).filter(|_| is_rule)
}

/// Dates read day first in some inputs and month first in others.
pub(super) fn day_and_month(trial: &Trial, column: &Column) -> Option<Finding> {
    let mut by_order: BTreeMap<bool, Vec<(usize, String)>> = BTreeMap::new();
    for cell in column.strings() {
        let Some(date) = pattern!(r"^(\d{4})-(\d\d)-(\d\d)").captures(&cell.text) else { continue };
        let (_, [year, month, day]) = date.extract();
        let written = |first: &str, second: &str| {
            let same = |a: &str, b: &str| a.trim_start_matches('0') == b.trim_start_matches('0');
            let dates = pattern!(r"\b(\d\d?)[./-](\d\d?)[./-](\d{4}|\d\d)\b");
            let mut found = dates.captures_iter(&trial.sources[cell.case].shown);
            found.find(|d| same(&d[1], first) && same(&d[2], second) && year.ends_with(&d[3]))
        };
        let (is_day_first, source) = match (written(day, month), written(month, day)) {
            (Some(source), None) => (true, source),
            (None, Some(source)) => (false, source),
            _ => continue,
        };
        let example = format!("{} from {}", brief(cell.value), quote(&source[0]));
        by_order.entry(is_day_first).or_default().push((cell.case, example));
    }
    let claim =
        "is read day first in some inputs and month first in others. A source keeps to one order.";
    let is_mixed = by_order.len() == 2;
    let evidence = by_order.into_values().flat_map(|examples| examples.into_iter().take(2));
    ask("date-order", column, claim, evidence).filter(|_| is_mixed)
}

/// The fields of a line come in the schema's order, but for two that have changed places.
pub(super) fn transposed(trial: &Trial) -> Option<Finding> {
    if !trial.is_all(Format::Text) || trial.columns.len() < ORDERED_FROM {
        return None;
    }
    let mut lines: BTreeMap<usize, Vec<&Cell>> = BTreeMap::new();
    for column in &trial.columns {
        column.by_case().for_each(|cells| lines.entry(cells[0].case).or_default().push(&cells[0]));
    }
    let is_in_order = |case: usize, cells: &[&Cell]| {
        let line = trial.sources[case].shown.as_str();
        // A value that was normalised has no place in the line.
        let mut written = cells.iter().filter(|cell| line.contains(&cell.text));
        written.try_fold(line, |rest, cell| Some(rest.split_once(&cell.text)?.1)).is_some()
    };
    let swaps: Vec<_> = lines
        .iter()
        .filter(|(case, cells)| !is_in_order(**case, cells))
        .filter_map(|(&case, cells)| {
            let mut pairs = (0..cells.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
            let mends = |&(a, b): &(usize, usize)| {
                let mut swapped = cells.clone();
                swapped.swap(a, b);
                is_in_order(case, &swapped)
            };
            Some((case, pairs.find(mends)?))
        })
        .collect();
    let ((a, b), count) = tally(swaps.iter().map(|(_, pair)| *pair)).into_iter().next()?;
    let (first, second) = (&trial.columns[a].field.name, &trial.columns[b].field.name);
    let evidence = swaps.iter().filter(|(_, pair)| *pair == (a, b)).map(|(case, _)| {
        let [one, other] = [a, b].map(|index| brief(lines[case][index].value));
        (*case, format!("`{first}` is {one}, `{second}` is {other}"))
    });
    let claim = format!(
        "and `{second}` are the only fields that are not in the order of the line. Are they swapped?"
    );
    ask("swapped", &trial.columns[a], claim, evidence).filter(|_| at_least(count, 50, lines.len()))
}
