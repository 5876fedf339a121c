//! Finds each value of a record in the input that it came from.

use std::cmp::Reverse;
use std::ops::Range;

use regex::Regex;
use serde::Serialize;
use serde_json::Value;
use trommel_error::clip;
use trommel_journal::Sample;

const MAX_RECORDS: usize = 3;
const MAX_VALUES_PER_FIELD: usize = 20;
const MAX_VALUE_CHARS: usize = 300;
/// As many as the style sheet has.
const COLOURS: usize = 8;
/// An input up to this many bytes is shown whole, and a longer one only around its values.
const SHORT_INPUT: usize = 1200;
const CONTEXT_BYTES: usize = 70;

#[derive(Serialize)]
pub(super) struct Highlighted<'a> {
    origin: &'a str,
    pieces: Vec<Piece<'a>>,
    records: Vec<Vec<Row<'a>>>,
    more_records: usize,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Piece<'a> {
    Text { text: &'a str },
    Mark { text: &'a str, field: &'a str, colour: usize },
    Gap,
}

#[derive(Serialize)]
struct Row<'a> {
    field: &'a str,
    colour: usize,
    values: Vec<Shown>,
    more_values: usize,
}

#[derive(Serialize)]
struct Shown {
    text: String,
    /// Null, a boolean or something empty, which no input is expected to spell out.
    is_literal: bool,
    is_number: bool,
    is_found: bool,
}

struct Mark<'a> {
    range: Range<usize>,
    field: &'a str,
    colour: usize,
}

pub(super) fn sample(sample: &Sample) -> Highlighted<'_> {
    let mut records: Vec<_> = sample.records.iter().take(MAX_RECORDS).map(rows).collect();
    let marks = mark(&sample.input, &mut records);
    Highlighted {
        origin: &sample.origin,
        pieces: pieces(&sample.input, &marks),
        more_records: sample.records.len() - records.len(),
        records,
    }
}

fn rows(record: &Value) -> Vec<Row<'_>> {
    let members = record.as_object().into_iter().flatten().enumerate();
    let rows = members.map(|(index, (field, value))| {
        let mut values = leaves(value);
        let more_values = values.len().saturating_sub(MAX_VALUES_PER_FIELD);
        values.truncate(MAX_VALUES_PER_FIELD);
        Row { field, colour: index % COLOURS, values, more_values }
    });
    rows.collect()
}

fn leaves(value: &Value) -> Vec<Shown> {
    let shown = |text: &str, is_literal| {
        vec![Shown {
            text: clip(text, MAX_VALUE_CHARS).into_owned(),
            is_literal,
            is_number: value.is_number(),
            is_found: false,
        }]
    };
    match value {
        Value::Array(items) if !items.is_empty() => items.iter().flat_map(leaves).collect(),
        Value::Object(members) if !members.is_empty() => {
            members.values().flat_map(leaves).collect()
        }
        Value::String(text) if !text.trim().is_empty() => shown(text, false),
        _ => shown(&value.to_string(), !value.is_number()),
    }
}

/// Gives each value a place in `input`, in order of position, and notes which values have one.
fn mark<'a>(input: &str, records: &mut [Vec<Row<'a>>]) -> Vec<Mark<'a>> {
    let mut values = Vec::new();
    for row in records.iter_mut().flatten() {
        let searched = row.values.iter_mut().filter(|value| !value.is_literal);
        values.extend(searched.map(|value| (row.field, row.colour, value)));
    }
    // Long values go first, so that a short one does not claim a piece of them.
    values.sort_by_key(|(_, _, value)| Reverse(value.text.len()));
    let mut marks: Vec<Mark> = Vec::new();
    for (field, colour, value) in values {
        let places = occurrences(input, value);
        value.is_found = !places.is_empty();
        let is_free = |range: &Range<usize>| {
            marks.iter().all(|mark| mark.range.end <= range.start || range.end <= mark.range.start)
        };
        let best = places.into_iter().filter(is_free).min_by_key(|at| is_in_tag(input, at.start));
        marks.extend(best.map(|range| Mark { range, field, colour }));
    }
    marks.sort_by_key(|mark| mark.range.start);
    marks
}

/// Matches `value` however HTML or JSON spells its spaces and punctuation.
fn text_pattern(value: &str) -> String {
    const SPACE: &str = r"(?:\s|\\[nrt]|&nbsp;|&#160;|<[^<>]*>)+";
    let spell = |c: char| match c {
        _ if c.is_ascii_alphanumeric() => c.to_string(),
        _ => format!(r"(?:&#?[0-9A-Za-z]+;|\\u[0-9A-Fa-f]+|\\?{})", regex::escape(&c.to_string())),
    };
    let words = value.trim_end_matches('…').split_whitespace();
    words.map(|word| word.chars().map(spell).collect()).collect::<Vec<String>>().join(SPACE)
}

/// Matches `1234.5` as `1,234.50` or `1.234,5` too.
fn number_pattern(number: &str) -> String {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let mut pattern = String::new();
    for (index, digit) in whole.char_indices() {
        if index > 0 && (whole.len() - index) % 3 == 0 {
            pattern.push_str("[,. ]?");
        }
        pattern.push(digit);
    }
    match fraction.trim_end_matches('0') {
        "" => format!(r"{pattern}(?:[.,]00?\b)?"),
        fraction => format!("{pattern}[.,]{fraction}0*"),
    }
}

/// The first places where `value` stands as whole words.
fn occurrences(input: &str, value: &Shown) -> Vec<Range<usize>> {
    let pattern = if value.is_number { number_pattern } else { text_pattern };
    let Ok(pattern) = Regex::new(&pattern(&value.text)) else { return Vec::new() };
    let splits_word = |at: usize| {
        let both = |is: fn(&u8) -> bool| {
            at > 0 && input.as_bytes().get(at - 1..=at).is_some_and(|pair| pair.iter().all(is))
        };
        both(u8::is_ascii_digit) || both(u8::is_ascii_alphabetic)
    };
    let is_clipped = value.text.ends_with('…');
    let is_whole = |at: &Range<usize>| {
        !at.is_empty() && !splits_word(at.start) && (is_clipped || !splits_word(at.end))
    };
    pattern.find_iter(input).map(|found| found.range()).filter(is_whole).take(50).collect()
}

fn is_in_tag(input: &str, at: usize) -> bool {
    input[..at].bytes().rfind(|byte| matches!(byte, b'<' | b'>')) == Some(b'<')
}

fn pieces<'a>(input: &'a str, marks: &[Mark<'a>]) -> Vec<Piece<'a>> {
    if marks.is_empty() {
        return shorten(input, SHORT_INPUT, 0);
    }
    let context = if input.len() <= SHORT_INPUT { SHORT_INPUT } else { CONTEXT_BYTES };
    let (mut pieces, mut end) = (Vec::new(), 0);
    for Mark { range, field, colour } in marks {
        pieces.extend(shorten(
            &input[end..range.start],
            if end == 0 { 0 } else { context },
            context,
        ));
        pieces.push(Piece::Mark { text: &input[range.clone()], field, colour: *colour });
        end = range.end;
    }
    pieces.extend(shorten(&input[end..], context, 0));
    pieces
}

/// The first `head` and last `tail` bytes of `text`.
fn shorten(text: &str, head: usize, tail: usize) -> Vec<Piece<'_>> {
    if text.len() <= head + tail + CONTEXT_BYTES {
        return vec![Piece::Text { text }];
    }
    let head = &text[..text.floor_char_boundary(head)];
    let tail = &text[text.ceil_char_boundary(text.len() - tail)..];
    // Drop the word that was cut in two, unless it is all there is.
    let head = head.rsplit_once(char::is_whitespace).map_or(head, |(whole, _)| whole.trim_end());
    let tail = tail.split_once(char::is_whitespace).map_or(tail, |(_, whole)| whole.trim_start());
    vec![Piece::Text { text: head }, Piece::Gap, Piece::Text { text: tail }]
}
