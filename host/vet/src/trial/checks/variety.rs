//! Columns that vary too little, and values that differ too much from the rest.

use std::collections::HashSet;
use std::net::IpAddr;

use super::{ask, value};
use crate::input::Format;
use crate::text::{
    at_least, brief, has_digit, has_letter, name_words, normal, outline, pattern, tally,
};
use crate::trial::column::{Cell, Column};
use crate::trial::source::Anchor;
use crate::trial::{Finding, Trial};

/// Fewer inputs than this agree by chance. A yes or no, or one of a few choices, needs more.
const CONSTANT_FROM: usize = 3;
const CONSTANT_CHOICE_FROM: usize = 8;

pub(super) fn empty(trial: &Trial, column: &Column) -> Option<Finding> {
    if column.filled().next().is_some() || column.field.is_fixed || inputs_lack_it(trial, column) {
        return None;
    }
    let claim = "is empty in every record. If some inputs do have it, the code misses it.";
    ask("empty", column, claim, column.cells.iter().map(value))
}

/// Whether JSON inputs have a key for the field, and nothing in it.
fn inputs_lack_it(trial: &Trial, column: &Column) -> bool {
    let is_for_field = |anchor: &&Anchor| match anchor {
        // What a feed entry calls its tags.
        Anchor::Key(key) if &**key == "categories" => {
            column.field.mentions(&["categories", "tags", "keywords", "topics"])
        }
        Anchor::Key(key) => column.field.mentions(&[&name_words(key)]),
        _ => false,
    };
    let mut slots = trial.sources.iter().flat_map(|source| {
        source.slots.iter().filter(|(anchor, _)| is_for_field(anchor)).map(|(_, texts)| texts)
    });
    slots.next().is_some_and(Vec::is_empty) && slots.all(Vec::is_empty)
}

pub(super) fn constant(trial: &Trial, column: &Column) -> Option<Finding> {
    let first = column.filled().next()?;
    let inputs: HashSet<&str> =
        column.cells.iter().map(|c| trial.cases[c.case].input.text).collect();
    let is_choice = first.value.is_boolean() || column.field.supplies(first.value);
    let needed = if is_choice { CONSTANT_CHOICE_FROM } else { CONSTANT_FROM };
    let is_constant = column.cells.iter().all(|cell| cell.value == first.value);
    if !is_constant || column.field.is_fixed || inputs.len().max(column.cells.len() / 4) < needed {
        return None;
    }
    // A log can be all of one day and one host. On a page, much is the same everywhere, so only
    // a label or the schema vouches for a value.
    // Of a date that was normalised, only the day is sure to be written the same.
    let day =
        pattern!(r"^\d{4}-\d\d-(0?(\d+))$").captures(&first.text).map(|date| date.extract().1);
    let spellings = day.unwrap_or([&first.text, &first.text]).map(normal);
    let has_it =
        |cell: &Cell| spellings.iter().any(|words| trial.sources[cell.case].words.contains(words));
    let is_in_every_input = column.cells.iter().all(has_it);
    let is_vouched_for = !trial.is_all(Format::Html)
        || (is_choice && !first.value.is_boolean())
        || column
            .homes
            .iter()
            .filter_map(Anchor::name)
            .any(|label| column.field.mentions(&[label]));
    if is_in_every_input && is_vouched_for {
        return None;
    }
    let claim =
        "is the same in every record, though the inputs differ. Is it read from the right place?";
    ask("constant", column, claim, column.cells.iter().map(value))
}

pub(super) fn duplicate(trial: &Trial, column: &Column) -> Option<Finding> {
    let is_twin = |other: &&Column| {
        other.cells.len() == column.cells.len()
            && other.cells.iter().zip(&column.cells).all(|(a, b)| a.value == b.value)
    };
    let mut earlier =
        trial.columns.iter().take_while(|other| other.field.name != column.field.name);
    let twin = earlier.find(is_twin).filter(|_| column.distinct() >= 3)?;
    let is_said_twice = |cell: &Cell| {
        let source = &trial.sources[cell.case];
        match trial.format(cell.case) {
            Format::Html => source.anchors_of(cell.key).iter().filter_map(Anchor::name).count() > 1,
            Format::Text | Format::Json => source.shown.matches(&cell.text).count() > 1,
        }
    };
    if column.filled().all(is_said_twice) || column.field.mentions(&[&twin.field.own_name()]) {
        return None;
    }
    let claim = format!(
        "equals `{}` in every record. Is one read from the other's place?",
        twin.field.name
    );
    ask("duplicate", column, claim, column.filled().map(value))
}

pub(super) fn outlier(trial: &Trial, column: &Column) -> Option<Finding> {
    let usual = column.pattern();
    let mut lengths: Vec<usize> = column.strings().map(|cell| cell.text.len()).collect();
    lengths.sort_unstable();
    let ordinary = *lengths.get(lengths.len() * 3 / 4)?;
    let is_odd = |cell: &&Cell| {
        let source = &trial.sources[cell.case];
        let is_swollen =
            trial.format(cell.case) == Format::Html && cell.text.len() > 80 + 5 * ordinary;
        let breaks_pattern = usual.as_ref().is_some_and(|usual| {
            let anchors = source.anchors_of(cell.key);
            let is_home = |is_named: bool| {
                column.homes.iter().any(|h| h.name().is_some() >= is_named && anchors.contains(h))
            };
            match deviation(usual, &outline(&cell.text)) {
                Deviation::None => false,
                // Names with a number in them have no pattern to keep to.
                _ if is_wordy(usual) && is_home(false) => false,
                Deviation::Words => trial.format(cell.case) != Format::Json || !is_home(true),
                Deviation::Punctuation => !is_home(false),
                Deviation::Kind => !is_home(true),
            }
        });
        // The messages of a log have no pattern to break, however alike most are.
        let is_message = trial.format(cell.case) == Format::Text
            && source.shown.trim_end().ends_with(&cell.text)
            && usual.as_ref().is_some_and(|usual| has_letter(usual));
        let is_host = column.field.mentions(&["host", "hostname"]) && !cell.text.contains(' ');
        let is_address = is_host || cell.text.parse::<IpAddr>().is_ok();
        (is_swollen || breaks_pattern)
            && !is_message
            && !is_address
            && !column.field.supplies(cell.value)
    };
    let is_usual = |cell: &&Cell| usual.as_ref().is_none_or(|usual| *usual == outline(&cell.text));
    let example = column.strings().filter(is_usual).find(|cell| cell.text.len() <= ordinary)?;
    let odd: Vec<&Cell> = column.strings().filter(is_odd).collect();
    // Items of a list, such as ingredients, are free text even when most are alike.
    if column.field.is_list && usual.as_ref().is_some_and(|usual| has_letter(usual)) {
        return None;
    }
    let claim = format!(
        "mostly looks like {}, but not here. Is something else caught with the value, or in its place?",
        brief(example.value)
    );
    ask("outlier", column, claim, odd.into_iter().map(value))
}

/// Whether an outline starts with words that punctuation or a number follows, as a name does.
fn is_wordy(outline: &str) -> bool {
    outline.starts_with('a') && outline.matches('a').count() >= 2
}

/// How an outline departs from the usual one.
enum Deviation {
    None,
    /// The usual value with words before or after it.
    Words,
    /// Still a code or a number, but written another way.
    Punctuation,
    /// Not a number at all.
    Kind,
}

fn deviation(usual: &str, outline: &str) -> Deviation {
    let rest = outline.replace(usual, "");
    let is_affixed = outline.starts_with(usual) || outline.ends_with(usual);
    match () {
        () if rest.len() < outline.len() && !has_letter(&rest) && !has_digit(&rest) => {
            Deviation::None
        }
        () if is_affixed
            && outline.split(' ').count() > usual.split(' ').count()
            && has_letter(&rest) =>
        {
            Deviation::Words
        }
        () if outline.contains(['9', 'x']) => Deviation::Punctuation,
        () => Deviation::Kind,
    }
}

pub(super) fn repeated_list(_: &Trial, column: &Column) -> Option<Finding> {
    let lists = column.cells.chunk_by(|a, b| (a.case, a.record) == (b.case, b.record));
    let doubled = lists.filter(|items| {
        let counts = tally(items.iter().map(|item| &item.text));
        let repeated: usize =
            counts.iter().map(|(_, count)| count).filter(|&&count| count > 1).sum();
        items[0].value.is_string() && !items[0].is_empty() && at_least(repeated, 90, items.len())
    });
    let claim = "has its items twice or more. Does the input repeat the list for another layout?";
    let evidence = doubled.map(|items| {
        (items[0].case, format!("{} items, from {}", items.len(), brief(items[0].value)))
    });
    // One property of a list's objects, such as a currency, may well repeat.
    ask("repeated", column, claim, evidence).filter(|_| !column.field.name.contains('.'))
}

pub(super) fn unsplit_list(_: &Trial, column: &Column) -> Option<Finding> {
    let has_several =
        column.cells.windows(2).any(|p| (p[0].case, p[0].record) == (p[1].case, p[1].record));
    if !column.field.is_list || has_several || column.field.name.contains('.') {
        return None;
    }
    let joined =
        column.strings().filter(|cell| pattern!(r"\w ?[;|] ?\w|, .*, ").is_match(&cell.text));
    ask(
        "unsplit",
        column,
        "never has more than one item, and some look like several joined.",
        joined.map(value),
    )
}
