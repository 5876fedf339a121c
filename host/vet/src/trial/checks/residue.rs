//! What was left in a value that is not part of it.

use super::{ask, value};
use crate::input::Format;
use crate::text::{TAG, at_least, collapse, pattern, quote, tally};
use crate::trial::column::{Cell, Column};
use crate::trial::{Finding, Trial};

pub(super) fn markup(trial: &Trial, column: &Column) -> Option<Finding> {
    if column.field.mentions(&["html", "markup", "xml", "raw", "verbatim"]) {
        return None;
    }
    let escape =
        pattern!(r"&(?:[a-zA-Z]{2,8}|#[0-9]{2,6}|#[xX][0-9a-fA-F]{2,5});|\\u[0-9a-f]{4}|<!\[CDATA");
    let has_markup = |cell: &&Cell| {
        let found = TAG.find(&cell.text).or_else(|| escape.find(&cell.text));
        // An article about HTML shows its tags, and a log line is only ever text.
        found.is_some_and(|found| !trial.sources[cell.case].shown.contains(found.as_str()))
    };
    let claim = "has tags or undecoded entities left in it. Take the text, not the markup.";
    ask("markup", column, claim, column.strings().filter(has_markup).map(value))
}

pub(super) fn label(trial: &Trial, column: &Column) -> Option<Finding> {
    let label = |cell: &Cell| {
        let found =
            pattern!(r"^(\p{L}[\p{L}0-9 .#_-]{0,30}?) ?(?::\s|=|:[^/\d:])").captures(&cell.text)?;
        Some(found[1].to_owned())
    };
    let (usual, count) = tally(column.strings().filter_map(label)).into_iter().next()?;
    let is_on_all = column.distinct() >= 2 && at_least(count, 90, column.strings().count());
    let names_field =
        crate::text::normal(&usual) == column.field.own_name() && !trial.is_all(Format::Text);
    if !(is_on_all || names_field) || column.field.format.is_some() {
        return None;
    }
    let labelled = column.strings().filter(|cell| label(cell).as_ref() == Some(&usual));
    let claim = format!("starts with the label {}. Keep only the value.", quote(&usual));
    ask("label", column, claim, labelled.filter(|cell| !is_whole_key(trial, cell)).map(value))
}

pub(super) fn suffix(trial: &Trial, column: &Column) -> Option<Finding> {
    let suffix = |cell: &Cell| {
        Some(pattern!(r" [-–—|·:] [^-–—|·:]+$").find(&cell.text)?.as_str().to_owned())
    };
    let (usual, count) = tally(column.strings().filter_map(suffix)).into_iter().next()?;
    let is_on_all = column.distinct() >= 2 && at_least(count, 90, column.strings().count());
    let claim = format!(
        "always ends in {}. Is that the site's name, not part of the value?",
        quote(&usual)
    );
    ask("suffix", column, claim, column.strings().map(value))
        .filter(|_| is_on_all && trial.is_all(Format::Html))
}

pub(super) fn separator(trial: &Trial, column: &Column) -> Option<Finding> {
    let stray = pattern!(r"^[:;,|•·»›]|^[-–/] |[:;,|•·»›]$|\w [-–/(]$");
    let wrapped = pattern!(r#"^\[[^\]]*\]$|^\([^)]*\)$|^"[^"]*"$|^<[^>]*>$|^\[[^\]]*$|^[^\[]*\]$"#);
    let count =
        |pattern: &regex::Regex| column.strings().filter(|c| pattern.is_match(&c.text)).count();
    let is_habit = |pattern| at_least(count(pattern), 80, column.strings().count());
    let is_wanted =
        column.field.mentions(&["including the", "with the brackets", "with its", "keeping"]);
    let (always_stray, always_wrapped) = (is_habit(stray), is_habit(wrapped) && !is_wanted);
    let is_code = column.field.mentions(&["sql", "query", "statement", "statements", "command"]);
    let has_separator = |cell: &&Cell| {
        // A paragraph may lead on to the next.
        let is_prose = cell.text.split(' ').count() > 2 && column.field.is_list && !always_stray;
        if is_prose || (is_code && cell.text.ends_with(';')) {
            return false;
        }
        // A message can end as it likes.
        let is_suspect = always_stray || trial.format(cell.case) != Format::Text;
        !is_whole_key(trial, cell)
            && ((is_suspect && stray.is_match(&cell.text))
                || (always_wrapped && wrapped.is_match(&cell.text)))
    };
    let claim = "starts or ends with a separator or bracket from around it.";
    ask("separator", column, claim, column.strings().filter(has_separator).map(value))
}

pub(super) fn spacing(trial: &Trial, column: &Column) -> Option<Finding> {
    if column.field.mentions(&[
        "whitespace kept",
        "raw",
        "verbatim",
        "html",
        "indentation",
        "without spaces",
        "no spaces",
        "spaces removed",
        "leading",
        "trailing",
        "untrimmed",
        "exactly as",
        "as written",
    ]) {
        return None;
    }
    let evidence = column.strings().filter_map(|cell| {
        let source = &trial.sources[cell.case];
        let is_page = trial.format(cell.case) == Format::Html;
        let is_indented = is_page && pattern!(r"\n[ \t]|\t\t| {3}").is_match(&cell.text);
        if cell.text.trim() != cell.text || is_indented {
            return Some(value(cell));
        }
        if !is_page
            || !cell.text.contains(char::is_lowercase)
            || source.shown.contains(&collapse(&cell.text))
        {
            return None;
        }
        let bare = |text: &str| text.replace(char::is_whitespace, "");
        let mut texts = source.anchors_of(cell.key).iter().flat_map(|anchor| source.at(anchor));
        let spaced =
            texts.find(|text| text.len() > cell.text.len() && bare(text) == bare(&cell.text))?;
        Some((cell.case, format!("{} is shown as {}", quote(&cell.text), quote(spaced))))
    });
    ask("spacing", column, "has stray whitespace, or words run together.", evidence)
}

/// Whether a JSON input has just this value, so that nothing was left in by cutting it out badly.
fn is_whole_key(trial: &Trial, cell: &Cell) -> bool {
    let source = &trial.sources[cell.case];
    trial.format(cell.case) == Format::Json
        && source
            .anchors_of(cell.key)
            .iter()
            .flat_map(|anchor| source.at(anchor))
            .any(|t| t.trim() == cell.text)
}
