//! Values that their input does not bear out.

use serde_json::Value;

use super::{ask, value};
use crate::input::Format;
use crate::text::{at_least, normal, pattern, quote, tally};
use crate::trial::column::{Cell, Column, is_placeholder};
use crate::trial::source::{Source, key};
use crate::trial::{Finding, Trial};

/// Words by which a schema asks for a number in other units than the input's.
pub(in crate::trial) const CONVERSIONS: &[&str] = &[
    "cents",
    "pence",
    "minor",
    "ms",
    "milliseconds",
    "microseconds",
    "seconds",
    "bytes",
    "grams",
    "metres",
    "meters",
    "fraction",
    "rounded",
    "converted",
];

/// Stand-ins that get a record past validation.
pub(super) fn defaulted(trial: &Trial, column: &Column) -> Option<Finding> {
    let field = &column.field;
    let may_be_blank = field.mentions(&["empty", "blank"]);
    let is_stand_in = |cell: &&Cell| {
        let source = &trial.sources[cell.case];
        let Some(text) = cell.value.as_str() else {
            let is_round = matches!(cell.value.as_f64(), Some(0.0 | -1.0));
            let is_read =
                || column.homes.iter().any(|home| source.anchors_of(cell.key).contains(home));
            return is_round
                && !column.homes.is_empty()
                && !is_read()
                && !field.mentions(&["zero"]);
        };
        if cell.is_empty() {
            let is_blank_there = |home| source.slots.get(home).is_some_and(Vec::is_empty);
            return !may_be_blank
                && (field.is_nullable || !column.homes.iter().any(is_blank_there));
        }
        let is_epoch = pattern!("^(?:1970|1900|0001|0000)-01-01").is_match(text);
        let is_read = || source.shown.to_lowercase().contains(&text.to_lowercase());
        let is_dash =
            field.is_nullable && !text.contains(char::is_alphanumeric) && text.contains('-');
        is_dash || ((is_placeholder(text) || is_epoch) && !is_read())
    };
    let stand_ins =
        column.cells.iter().filter(is_stand_in).filter(|cell| !field.supplies(cell.value));
    let claim = "looks like a stand-in for a value that was not found. Find the value; if the input has \
                 none, give null where the schema allows it, and otherwise fail.";
    ask("defaulted", column, claim, stand_ins.map(value))
}

/// Whether `value` can have been read from `source`.
pub(in crate::trial) fn is_in(source: &Source, value: &Value) -> bool {
    let has_words = |text: &str| source.words.contains(&normal(text));
    match value {
        Value::Number(number) => {
            number.as_f64().is_some_and(|it| source.has_number(it))
                || has_words(&number.to_string())
        }
        Value::String(_) if !source.anchors_of(key(value)).is_empty() => true,
        // The part of an address before its last step may come from the page's own.
        Value::String(text) if is_address(text) => {
            let last = text.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            last.contains('%') || has_words(last)
        }
        // Parts of the input may be joined.
        Value::String(text) => {
            has_words(text)
                || is_normalised(text)
                || normal(text).split_whitespace().take(40).all(has_words)
        }
        _ => true,
    }
}

pub(super) fn invented(trial: &Trial, column: &Column) -> Option<Finding> {
    let absent: Vec<&Cell> =
        column.filled().filter(|it| !is_in(&trial.sources[it.case], it.value)).collect();
    let filled = column.filled().count();
    let first = absent.first()?;
    // Counts are worked out, and a page need not state its own address.
    let is_derived = match first.value.is_number() {
        true if trial.is_all(Format::Text) => at_least(absent.len(), 30, filled),
        true => column.homes.is_empty(),
        false => is_address(&first.text) && absent.len() == filled,
    };
    if is_derived
        || column.field.mentions(&["iso", "code", "else", "otherwise", "decode", "decoded"])
    {
        return None;
    }
    let claim = "has values that appear nowhere in their input.";
    let unexplained = absent.into_iter().filter(|cell| !column.field.supplies(cell.value));
    ask("invented", column, claim, unexplained.map(value))
}

fn is_address(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}

/// Whether `text` is a date, a time, a duration or a number in a standard spelling.
fn is_normalised(text: &str) -> bool {
    pattern!(r"^P?[-+]?[0-9TZ][0-9TZHMS:.,/ +-]*$").is_match(text)
}

/// Values that stop, or start, in the middle of a word or number.
pub(super) fn cut(trial: &Trial, column: &Column) -> Option<Finding> {
    if column.field.mentions(&["characters", "prefix", "digits", "abbreviation", "letter"]) {
        return None;
    }
    let evidence = column.strings().filter_map(|cell| {
        let source = &trial.sources[cell.case];
        let text = cell.text.trim_end_matches(['…', '.']);
        let is_whole =
            || source.words.contains(&normal(text)) || !source.anchors_of(cell.key).is_empty();
        if text.len() < 4 || column.field.supplies(cell.value) || is_whole() {
            return None;
        }
        let start = source.shown.find(text)?;
        let before = source.shown[..start].trim_end_matches(char::is_alphanumeric).len();
        let after =
            source.shown[start + text.len()..].trim_start_matches(char::is_alphanumeric).len();
        let whole = &source.shown[before..source.shown.len() - after];
        Some((cell.case, format!("{} is cut from {}", quote(&cell.text), quote(whole))))
    });
    ask("cut", column, "stops or starts in the middle of a word or number.", evidence)
}

/// Numbers that are the input's but for a power of ten, or for their decimals.
pub(super) fn scale(trial: &Trial, column: &Column) -> Option<Finding> {
    let numbers = || column.filled().filter_map(|cell| Some((cell, cell.value.as_f64()?.abs())));
    let absent: Vec<_> =
        numbers().filter(|(c, number)| !trial.sources[c.case].has_number(*number)).collect();
    if tally(absent.iter().map(|(cell, _)| cell.key)).len() < 2
        || column.field.mentions(CONVERSIONS)
    {
        return None;
    }
    // Some values are in the input by chance, so the explanation has to hold for those too.
    let explains = |claim: String, holds: &dyn Fn(&Source, f64) -> bool| {
        let holds = |(cell, number): &(&Cell, f64)| holds(&trial.sources[cell.case], *number);
        let evidence = absent.iter().filter(|it| holds(it)).map(|(cell, _)| value(cell));
        let is_rule = at_least(numbers().filter(holds).count(), 80, numbers().count())
            && at_least(evidence.clone().count(), 80, absent.len());
        ask("scale", column, claim, evidence).filter(|_| is_rule)
    };
    let by_factor = [100.0, 1000.0, 10.0, 0.01, 0.001, 0.1].into_iter().find_map(|factor| {
        let claim =
            format!("is {factor} times the number in the input. Check decimal marks and units.");
        explains(claim, &|source, number| source.has_number(number / factor))
    });
    let is_mostly_absent = at_least(absent.len(), 40, numbers().count());
    by_factor.or_else(|| {
        explains("lacks the decimals of the number in the input.".into(), &|source, number| {
            is_mostly_absent
                && number.fract() == 0.0
                && source.has_number_in(number - 0.5, number + 1.0)
        })
    })
}

/// Dates in a year that their inputs do not mention, though they mention another.
pub(super) fn year(trial: &Trial, column: &Column) -> Option<Finding> {
    let is_foreign = |cell: &&Cell| {
        let source = &trial.sources[cell.case];
        let year = pattern!(r"^([0-9]{4})-[0-9]{2}-[0-9]{2}").captures(&cell.text);
        year.is_some_and(|year| !source.words.contains(&year[1]))
            && pattern!(r"[ /.-](?:19|20)[0-9]{2}\b|\b(?:19|20)[0-9]{2}[/.-]")
                .is_match(&source.shown)
    };
    let foreign: Vec<&Cell> = column.strings().filter(is_foreign).collect();
    let is_rule = at_least(foreign.len(), 60, column.strings().count());
    let claim = "is in a year that the input does not mention.";
    ask("year", column, claim, foreign.into_iter().map(value)).filter(|_| is_rule)
}
