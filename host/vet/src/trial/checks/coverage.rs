//! Inputs, or parts of them, that no record accounts for.

use std::collections::{BTreeMap, HashSet};

use crate::input::{Format, Outcome};
use crate::obstacle::obstacle;
use crate::text::{at_least, brief, normal, pattern, quote, shape, tally};
use crate::trial::column::Column;
use crate::trial::source::Anchor;
use crate::trial::{Finding, Trial};

pub(super) fn skipped(trial: &Trial) -> Option<Finding> {
    let is_noise = |case: usize| match trial.cases[case].input {
        input if input.format == Format::Html => obstacle(input.text).is_some(),
        input => pattern!(r"^\s*(?:#|//|[\W_]*$)").is_match(input.text),
    };
    let skips: Vec<(usize, &String)> = (trial.cases.iter().enumerate())
        .filter_map(|(index, case)| match &case.outcome {
            Outcome::Skipped(reason) if !is_noise(index) => Some((index, reason)),
            _ => None,
        })
        .collect();
    let extracted = trial.cases.iter().filter(|case| !case.outcome.records().is_empty());
    let known: HashSet<String> = extracted.flat_map(|case| openings(case.input.text)).collect();
    let looks_like_data = |case: usize| match trial.format(case) {
        Format::Text => openings(trial.cases[case].input.text).iter().any(|it| known.contains(it)),
        Format::Json => true,
        Format::Html => {
            let has_home =
                |c: &&Column| c.homes.iter().any(|h| !trial.sources[case].at(h).is_empty());
            at_least(trial.columns.iter().filter(has_home).count(), 50, trial.columns.len())
        }
    };
    let are_many = at_least(skips.len(), 25, trial.cases.len());
    let evidence = skips.iter().filter(|(case, _)| are_many || looks_like_data(*case)).map(
        |(case, reason)| {
            (*case, format!("{} skipped as {}", quote(&trial.sources[*case].shown), quote(reason)))
        },
    );
    let claim = "Inputs that seem to hold data are skipped. Skip only what has no record in it by \
                 nature; extract the rest, or fail so that they are kept.";
    let finding = Finding::question("skipped", claim, evidence)?;
    Some(if skips.len() == trial.cases.len() { finding.into_error() } else { finding })
}

/// The shape of how a line starts, and of how it goes on. Plain words could be anything.
fn openings(line: &str) -> Vec<String> {
    let tokens: Vec<&str> = line.split_whitespace().take(5).collect();
    let part = |from, count| {
        shape(&tokens.iter().copied().skip(from).take(count).collect::<Vec<_>>().join(" "))
    };
    let start = Some(part(0, 1)).filter(|first| first != "a").unwrap_or_else(|| part(0, 2));
    let rest = Some(part(1, 4)).filter(|rest| rest.len() > 4).map(|rest| format!("… {rest}"));
    rest.into_iter().chain([start]).collect()
}

/// Lines of which more ends up in no field than is usual, where one field takes free text.
pub(super) fn leftover(trial: &Trial) -> Option<Finding> {
    let takes_free_text = |column: &&Column| {
        let words: usize = column.strings().map(|cell| cell.text.split(' ').count()).sum();
        let least = if column.field.mentions(&["message", "rest of"]) { 1 } else { 3 };
        column.pattern().is_none() && words > least * column.cells.len()
    };
    let free: Vec<_> = trial.columns.iter().filter(takes_free_text).collect();
    if !trial.is_all(Format::Text) || free.is_empty() {
        return None;
    }
    let mut taken: BTreeMap<usize, String> = BTreeMap::new();
    for cell in trial.columns.iter().flat_map(|column| &column.cells) {
        taken.entry(cell.case).or_default().push_str(&normal(&cell.text));
    }
    taken.retain(|&case, _| trial.sources[case].shown.trim().lines().count() == 1);
    // Neither a time, which may be normalised or unwanted, nor a key is a value that was missed.
    let no_value = pattern!(
        r"\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +)?(?:[A-Z][a-z]{2} +\d\d? +|\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}[T :])\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[-+]\d\d:?\d\d)?|\b[A-Za-z_][\w.-]*="
    );
    let words: Vec<_> = taken
        .keys()
        .map(|&case| normal(&no_value.replace_all(&trial.sources[case].shown, " ")))
        .collect();
    let left: Vec<(usize, Vec<&str>)> = taken
        .iter()
        .zip(&words)
        .map(|((&case, taken), words)| (case, without(words, taken)))
        .collect();
    // Labels, and dates that were normalised, leave the same number of words in every line.
    let counts = tally(left.iter().map(|(_, words)| words.len()));
    let frequent = counts.iter().filter(|(_, lines)| at_least(*lines, 15, left.len()));
    let usual = frequent.min().or(counts.iter().min())?.0;
    let allowed = if usual == 0 { 0 } else { usual + 1 };
    let evidence = left.iter().filter(|(_, words)| words.len() > allowed).map(|(case, words)| {
        (*case, format!("{} loses {}", quote(&trial.sources[*case].shown), quote(&words.join(" "))))
    });
    Finding::question(
        "leftover",
        "Part of these lines ends up in no field. Is a value cut short or missed?",
        evidence,
    )
}

/// The [`normal`] `words` that remain when each of `taken` is struck out once.
fn without<'w>(words: &'w str, taken: &str) -> Vec<&'w str> {
    let bare = |word| str::trim_start_matches(word, '0');
    let mut taken: BTreeMap<&str, usize> =
        tally(taken.split_whitespace().map(bare)).into_iter().collect();
    let is_left = |word: &&str| match taken.get_mut(word.trim_start_matches('0')) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    };
    words.split_whitespace().filter(is_left).collect()
}

/// Inputs with more entries than records: several fields' homes hold values that no record has.
pub(super) fn missing_records(trial: &Trial) -> Option<Finding> {
    let mut spare: BTreeMap<usize, Vec<(&Anchor, &str, usize)>> = BTreeMap::new();
    let placed: Vec<&Column> = trial
        .columns
        .iter()
        .filter(|column| !column.field.is_list && !column.homes.is_empty())
        .collect();
    for column in &placed {
        for cells in column.by_case() {
            let source = &trial.sources[cells[0].case];
            let at_each = column.homes.iter().map(|home| {
                let text = *trial.unclaimed(column, home, cells).first()?;
                Some((home, text, source.at(home).len())).filter(|(_, _, all)| *all > cells.len())
            });
            let fewest = at_each
                .collect::<Option<Vec<_>>>()
                .and_then(|all| all.into_iter().min_by_key(|a| a.2));
            spare.entry(cells[0].case).or_default().extend(fewest);
        }
    }
    let evidence = spare.iter().filter_map(|(&case, homes)| {
        let records = trial.cases[case].outcome.records().len();
        let places = tally(homes.iter().map(|(home, ..)| *home)).len();
        let is_enough = places >= 2 || (places == 1 && placed.len() == 1 && records > 1);
        let (home, text, all) =
            homes.first().filter(|_| is_enough && at_least(places, 60, placed.len()))?;
        Some((case, format!("{records} of {all} entries {home}; none has {}", quote(text))))
    });
    Finding::question(
        "missing-records",
        "These inputs seem to list more entries than they gave records.",
        evidence,
    )
}

pub(super) fn repeated_records(trial: &Trial) -> Option<Finding> {
    let evidence = trial.cases.iter().enumerate().filter_map(|(index, case)| {
        let (record, count) = tally(case.outcome.records()).into_iter().next()?;
        (count > 1).then(|| (index, format!("{count} times {}", brief(record))))
    });
    Finding::question(
        "repeated-records",
        "These inputs give the same record more than once.",
        evidence,
    )
}
