//! Inputs that have something at a field's home which the record does not reflect.

use super::ask;
use crate::text::{at_least, brief, normal, outline, quote};
use crate::trial::column::{Cell, Column};
use crate::trial::source::Anchor;
use crate::trial::{Finding, Trial};

/// Null, though the place where the value stands in other inputs is filled.
pub(super) fn missed(trial: &Trial, column: &Column) -> Option<Finding> {
    let homes = &column.sole_homes;
    let evidence =
        column.by_case().filter(|cells| cells.iter().any(Cell::is_empty)).filter_map(|cells| {
            let (home, text) = overlooked(trial, column, homes, cells)?;
            Some((cells[0].case, format!("has {} {home}", quote(text))))
        });
    ask(
        "missed",
        column,
        "is empty, though these inputs have something where others have the value.",
        evidence,
    )
}

/// A value other than the one at the place where it stands in most inputs.
pub(super) fn elsewhere(trial: &Trial, column: &Column) -> Option<Finding> {
    let homes = &column.sole_homes;
    let pattern = column.pattern();
    let evidence = column.by_case().filter_map(|cells| {
        let source = &trial.sources[cells[0].case];
        let is_away = |cell: &&Cell| {
            !cell.is_empty() && !homes.iter().any(|home| source.anchors_of(cell.key).contains(home))
        };
        let cell = cells.iter().find(is_away)?;
        let (home, text) = overlooked(trial, column, homes, cells)?;
        let is_cleaned = text.contains(&cell.text)
            && pattern
                .as_ref()
                .is_some_and(|usual| *usual == outline(&cell.text) && *usual != outline(text));
        (!is_cleaned && !column.field.supplies(cell.value)).then(|| {
            (cell.case, format!("got {}, but {} stands {home}", brief(cell.value), quote(text)))
        })
    });
    ask(
        "elsewhere",
        column,
        "differs here from what stands where most inputs have the value.",
        evidence,
    )
}

/// All records of an input have one value, though each entry has its own.
pub(super) fn first_for_all(trial: &Trial, column: &Column) -> Option<Finding> {
    let is_uniform =
        |cells: &&[Cell]| cells.len() >= 3 && cells.iter().all(|cell| cell.key == cells[0].key);
    let evidence = column.by_case().filter(is_uniform).filter_map(|cells| {
        let (home, text) = overlooked(trial, column, &column.homes, cells)?;
        let example =
            format!("always {}, but {} also stands {home}", brief(cells[0].value), quote(text));
        (trial.sources[cells[0].case].at(home).len() >= cells.len())
            .then_some((cells[0].case, example))
    });
    let claim = "is the same in all records of an input. Is it read from the page instead of from the entry?";
    ask("shared", column, claim, evidence)
        .filter(|_| column.by_case().filter(|c| c.len() >= 3).all(|c| is_uniform(&c)))
}

/// A list that leaves out items like the ones it has.
pub(super) fn short_list(trial: &Trial, column: &Column) -> Option<Finding> {
    if !column.field.is_list {
        return None;
    }
    let homes = &column.homes;
    let short: Vec<_> = column
        .by_case()
        .filter(|cells| cells.iter().all(|cell| !cell.is_empty()))
        .filter_map(|cells| Some((cells, overlooked(trial, column, homes, cells)?)))
        // In nested lists, the outer item is the inner ones again.
        .filter(|(cells, (_, text))| !cells.iter().any(|cell| text.contains(&cell.text)))
        .filter(|(cells, (_, text))| {
            !text.ends_with(':') && !cells.iter().any(|cell| is_part_of(text, &cell.text))
        })
        .collect();
    // An element that holds other things too has more texts in every input; so does a list that
    // is cut short, but then no list is longer than the cut.
    let longest = column.by_case().map(<[Cell]>::len).max()?;
    let is_capped = short.iter().all(|(cells, _)| cells.len() == longest);
    let is_exact_elsewhere = !at_least(short.len(), 70, column.by_case().count());
    let holds_only_items = homes.iter().all(Anchor::is_specific);
    let evidence = short.iter().map(|(cells, (home, text))| {
        (cells[0].case, format!("has {} of them, but not {} {home}", cells.len(), quote(text)))
    });
    ask("short", column, "leaves out items that stand beside those it has.", evidence)
        .filter(|_| is_capped || is_exact_elsewhere || holds_only_items)
}

/// Whether `item` has the words of `text`, which is then that item in part or in another spelling.
fn is_part_of(text: &str, item: &str) -> bool {
    let item = normal(item);
    normal(text).split_whitespace().all(|word| item.contains(&format!(" {word} ")))
}

/// A text of one input that no cell was read from, if each of `homes` has one.
fn overlooked<'t>(
    trial: &'t Trial,
    column: &Column,
    homes: &'t [Anchor],
    cells: &[Cell],
) -> Option<(&'t Anchor, &'t str)> {
    let texts =
        homes.iter().map(|home| Some((home, *trial.unclaimed(column, home, cells).first()?)));
    texts.collect::<Option<Vec<_>>>()?.into_iter().next()
}
