//! Values of the samples that were written into the code.

use super::{ask, value};
use crate::text::{at_least, normal, pattern, tally};
use crate::trial::column::{Cell, Column, is_placeholder};
use crate::trial::{Finding, Trial};

/// The strings and numbers in Rust, Python or TypeScript `code`, leaving out its comments.
pub(super) fn literals(code: &str) -> Vec<String> {
    let tokens = pattern!(
        r##"(?xs)
        //[^\n]* | /\*.*?\*/ | \#\ [^\n]* | """.*?"""
        | r\#"(.*?)"\# | "((?:[^"\\]|\\.)*)" | '((?:[^'\\\n]|\\.)*)' | `([^`]*)`
        | \b([0-9][0-9_]*(?:\.[0-9]+)?)"##
    );
    let literal = |found: regex::Captures| match found.get(5) {
        Some(number) => Some(number.as_str().replace('_', "")),
        None => Some(found.iter().skip(1).flatten().next()?.as_str().replace('\\', "")),
    };
    tokens.captures_iter(code).filter_map(literal).collect()
}

pub(super) fn copied(trial: &Trial, column: &Column, literals: &[String]) -> Option<Finding> {
    let is_vocabulary = column.distinct() * 3 <= column.filled().count();
    let is_copied = |cell: &&Cell| {
        let text = cell.text.trim();
        let is_written = match cell.value.as_f64() {
            Some(number) => {
                text.trim_matches(['0', '.']).len() >= 3
                    && literals.iter().any(|literal| literal.parse() == Ok(number))
            }
            None if text.len() >= 12 => literals.iter().any(|literal| literal.contains(text)),
            None => text.len() >= 3 && literals.iter().any(|literal| literal == text),
        };
        // Code may well name the levels of a log, or a word that it maps another to.
        let is_term = is_vocabulary && !text.contains(|c: char| c == ' ' || c.is_numeric());
        is_written && !is_term && !column.field.supplies(cell.value) && !is_placeholder(text)
    };
    let shown =
        column.filled().filter(|cell| trial.cases[cell.case].shown && !cell.value.is_boolean());
    let mut copies: Vec<&Cell> = shown.filter(is_copied).collect();
    // What nearly every input says is the site's own wording, not one sample's value.
    copies.retain(|cell| {
        let words = normal(&cell.text);
        let saying = trial.sources.iter().filter(|source| source.words.contains(&words)).count();
        saying > 0 && (trial.cases.len() == 1 || !at_least(saying, 90, trial.cases.len()))
    });
    let claim = "has values from the samples written into the code. Read them from the input: \
                 the code will run on inputs that you have not seen.";
    let finding = ask("copied", column, claim, copies.iter().map(|cell| value(cell)))?;
    let is_table = tally(copies.iter().map(|cell| &cell.text)).len() >= 2 && !is_vocabulary;
    Some(if is_table { finding.into_error() } else { finding })
}
