//! What a record is known by, however an output spells it.

use std::borrow::Cow;

use serde_json::value::RawValue;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::csv::without_guard;
use crate::record::{Cell, each_field};

/// Says where a record was found, which is no part of what it is.
pub const ORIGIN: &str = "_origin";

/// A hash of the values of `record`, or of those among the fields `only`. It is never 0.
///
/// It is stored, so it must not change. It leaves out all that CSV or SQLite cannot give back: the
/// order of fields, their types, how a number is spelt, and whether an empty field is null.
pub fn fingerprint(record: &str, only: Option<&[String]>) -> u64 {
    let hash = |name: &str, json: &str| {
        let counts = name != ORIGIN && only.is_none_or(|only| only.iter().any(|it| it == name));
        counts.then(|| field_hash(name, json)).flatten().unwrap_or(0)
    };
    // What is not a record, in someone else's file, is known by its text.
    let sum = sum_if_flat(record, hash).or_else(|| sum_of_fields(record, hash));
    sum.unwrap_or_else(|| xxh3_64(record.as_bytes())).max(1)
}

fn sum_of_fields(record: &str, hash: impl Fn(&str, &str) -> u64) -> Option<u64> {
    let mut sum = 0_u64;
    each_field(record, |name, value| sum = sum.wrapping_add(hash(&name, value.get()))).ok()?;
    Some(sum)
}

/// The same, sooner, for a record with no escape, nesting or space between its fields.
fn sum_if_flat(record: &str, hash: impl Fn(&str, &str) -> u64) -> Option<u64> {
    let bytes = record.trim_ascii_end().as_bytes();
    if !bytes.starts_with(b"{") || memchr::memchr(b'\\', bytes).is_some() {
        return None;
    }
    let end_of_text = |start: usize| {
        let text = bytes.get(start..)?.strip_prefix(b"\"")?;
        Some(start + text.iter().position(|byte| *byte == b'"')? + 2)
    };
    let (mut sum, mut start) = (0_u64, 1);
    loop {
        let colon = end_of_text(start).filter(|at| bytes.get(*at) == Some(&b':'))?;
        let is_scalar = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let scalar = bytes[colon + 1..].iter().take_while(is_scalar).count();
        let end = if scalar > 0 { colon + 1 + scalar } else { end_of_text(colon + 1)? };
        sum = sum.wrapping_add(hash(&record[start + 1..colon - 1], &record[colon + 1..end]));
        match &bytes[end..] {
            [b',', ..] => start = end + 1,
            b"}" => return Some(sum),
            _ => return None,
        }
    }
}

/// A hash of the field `key` of `record`, unless that is empty.
pub fn key_hash(record: &str, key: &str) -> Option<u64> {
    let mut hash = None;
    let found = |name: Cow<'_, str>, value: &RawValue| {
        if name == key {
            hash = field_hash(key, value.get());
        }
    };
    each_field(record, found).ok().and(hash)
}

/// The names of the fields that count towards the fingerprint of `record`.
pub fn filled_fields(record: &str) -> Vec<Cow<'_, str>> {
    let mut names = Vec::new();
    let _ = each_field(record, |name, value| {
        if name != ORIGIN && field_hash(&name, value.get()).is_some() {
            names.push(name);
        }
    });
    names
}

fn field_hash(name: &str, json: &str) -> Option<u64> {
    let hash = |text: &str| xxh3_64_with_seed(text.as_bytes(), xxh3_64(name.as_bytes()));
    match Cell::of_json(json).ok()? {
        Cell::Null => None,
        Cell::Text(text) => (!text.is_empty()).then(|| hash(without_guard(&text))),
        Cell::Number(digits) if digits.contains(['.', 'e', 'E']) => {
            Some(hash(&digits.parse::<f64>().ok()?.to_string()))
        }
        _ => Some(hash(json)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_way_gives_the_sum_that_the_parser_gives() {
        let names = [r#""a""#, r#""""#, r#""é:,""#, r#""\"""#, r#" "a" "#];
        let values = [
            r#""x""#,
            r#""}, é""#,
            r#""\n""#,
            "1",
            "-2.5e+3",
            "null",
            "true",
            "[1]",
            r#"{"a":1}"#,
            " 1",
            "1 ",
        ];
        let hash = |name: &str, json: &str| xxh3_64(format!("{name}={json}").as_bytes());
        let (mut random, mut quick) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..5000 {
            let fields = (0..random.usize(..4)).map(|_| {
                [random.choice(names), random.choice(values)].map(Option::unwrap).join(":")
            });
            let mut record = format!("{{{}}}\n", fields.collect::<Vec<_>>().join(","));
            record.truncate(record.floor_char_boundary(random.usize(..100)));
            if let Some(sum) = sum_if_flat(&record, hash) {
                assert_eq!(Some(sum), sum_of_fields(&record, hash), "{record}");
                quick += 1;
            }
        }
        assert!(quick > 300, "{quick}");
    }

    /// Journals hold these numbers.
    #[test]
    fn a_fingerprint_never_changes() {
        assert_eq!(
            fingerprint(r#"{"a":"x","b":2.50,"c":null,"d":[1]}"#, None),
            9785007579781069667
        );
    }
}
