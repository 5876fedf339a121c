//! Small views of a string that the other modules compare by.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use trommel_error::clip;

/// A regex that is compiled once.
macro_rules! pattern {
    ($source:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*COMPILED
    }};
}
pub(crate) use pattern;

/// Tags of HTML itself: `List<String>` and `<user@host>` are not markup.
pub(crate) static TAG: LazyLock<&Regex> = LazyLock::new(|| {
    pattern!(
        r"(?i)</[a-z][a-z0-9]*>|<(?:br|hr|p|li|b|i|em|strong|div|span) ?/?>|<[a-z][a-z0-9]* [a-z-]+=[^<>]*>"
    )
});

/// `text` trimmed, with each run of whitespace as one space.
pub(crate) fn collapse(text: &str) -> String {
    let text = text.trim();
    let is_odd = |byte: u8| !(b' '..=b'~').contains(&byte);
    // Most need no change, and this loop is vectorised.
    if !text.bytes().fold(false, |found, byte| found | is_odd(byte)) && !text.contains("  ") {
        return text.into();
    }
    let mut collapsed = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        collapsed.extend([if collapsed.is_empty() { "" } else { " " }, word]);
    }
    collapsed
}

pub(crate) fn has_letter(text: &str) -> bool {
    text.contains(char::is_alphabetic)
}

pub(crate) fn has_digit(text: &str) -> bool {
    text.contains(char::is_numeric)
}

/// `text` with each run of digits as `9`, of letters as `a`, of both as `x`, and each run of
/// plain words as one: `27 City / 36 Hwy` is `9 a / 9 a`.
pub(crate) fn shape(text: &str) -> String {
    let mut shape = String::with_capacity(text.len().min(64));
    let mut run = None;
    let end_run = |run: Option<char>, shape: &mut String| match run {
        Some('a') if shape.ends_with("a ") => shape.truncate(shape.len() - 1),
        Some(class) => shape.push(class),
        None => {}
    };
    for c in text.chars() {
        if c.is_alphanumeric() {
            let class = if c.is_numeric() { '9' } else { 'a' };
            run = Some(if run.is_none_or(|run| run == class) { class } else { 'x' });
            continue;
        }
        end_run(run.take(), &mut shape);
        if !c.is_whitespace() {
            shape.push(c);
        } else if !shape.ends_with(' ') {
            shape.push(' ');
        }
    }
    end_run(run, &mut shape);
    shape
}

/// A string as it is, and anything else as JSON.
pub(crate) fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// `value` as JSON, short enough for a message.
pub(crate) fn brief(value: &Value) -> String {
    match value {
        Value::String(text) => quote(text),
        other => clip(&other.to_string(), 200).into_owned(),
    }
}

/// `text` in quotes, short enough for a message. Both ends stay, as that is where slips show.
pub(crate) fn quote(text: &str) -> String {
    Value::from(shorten(text, 160)).to_string()
}

/// The start and end of `text`, `limit` characters in all, around a note of what was left out.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    const NOTE: usize = 24;
    let length = text.chars().count();
    if length <= limit {
        return text.to_owned();
    }
    let Some(kept) = limit.checked_sub(NOTE) else { return fit(text, limit) };
    let head: String = text.chars().take(kept - kept / 4).collect();
    let tail: String = text.chars().skip(length - kept / 4).collect();
    format!("{head}…[{} chars cut]…{tail}", length - kept)
}

/// The start of `text` in at most `limit` characters, the `…` included.
pub(crate) fn fit(text: &str, limit: usize) -> String {
    match limit {
        _ if text.chars().nth(limit).is_none() => text.to_owned(),
        0 => String::new(),
        _ => clip(text, limit - 1).into_owned(),
    }
}

/// FNV-1a with a final mix. Unlike the standard hasher, it is the same in every release.
pub(crate) fn hash(seed: u64, text: &str) -> u64 {
    let start = seed ^ 0xcbf2_9ce4_8422_2325;
    let folded = text.bytes().fold(start, |h, b| (h ^ u64::from(b)).wrapping_mul(0x100_0000_01b3));
    let mixed = (folded ^ (folded >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ (mixed >> 29)
}

/// `text` as lower-case words and numbers, each between spaces, so that one such string contains
/// another only on whole words. Scripts written without spaces get a word for each character.
pub(crate) fn normal(text: &str) -> String {
    let mut normal = String::with_capacity(text.len() + 2);
    // Whether the word being written is a number; none between words.
    let mut in_number = None;
    for c in text.chars() {
        let is_number = c.is_alphanumeric().then(|| c.is_numeric());
        if is_number.is_some() && is_number != in_number {
            normal.push(' ');
        }
        in_number = is_number;
        if c.is_ascii_alphanumeric() {
            normal.push(c.to_ascii_lowercase());
        } else if matches!(c, '\u{e00}'..='\u{eff}' | '\u{2e80}'..) && in_number.take().is_some() {
            normal.extend((!normal.ends_with(' ')).then_some(' ').into_iter().chain([c]));
        } else if is_number.is_some() {
            normal.extend(c.to_lowercase());
        }
    }
    normal + " "
}

/// An identifier as [`normal`] words: `listPrice` and `list_price` are the same.
pub(crate) fn name_words(name: &str) -> String {
    normal(&pattern!("([a-z])([A-Z])").replace_all(name, "$1 $2"))
}

/// [`shape`], with a number as one `9` however it is grouped: `$9,970.50` is `$9`.
pub(crate) fn outline(text: &str) -> String {
    pattern!(r"-?9(?:[.,]9)+|^-9").replace_all(&shape(text), "9").into_owned()
}

/// How often each item occurs, the most frequent first and equals in the order met.
pub(crate) fn tally<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<(T, usize)> {
    let mut places = HashMap::new();
    let mut counts: Vec<(T, usize)> = Vec::new();
    for item in items {
        let place = *places.entry(item.clone()).or_insert(counts.len());
        if place == counts.len() {
            counts.push((item, 0));
        }
        counts[place].1 += 1;
    }
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts
}

/// Whether `part` is at least `percent` of `whole`.
pub(crate) fn at_least(part: usize, percent: usize, whole: usize) -> bool {
    part * 100 >= whole * percent
}
