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
    let mut sum = 0_u64;
    // What is not a record, in someone else's file, is known by its text.
    let parsed = each_field(record, |name, value| {
        if name != ORIGIN && only.is_none_or(|only| only.iter().any(|field| *field == name)) {
            sum = sum.wrapping_add(field_hash(&name, value).unwrap_or(0));
        }
    });
    parsed.map_or_else(|_| xxh3_64(record.as_bytes()), |()| sum).max(1)
}

/// A hash of the field `key` of `record`, unless that is empty.
pub fn key_hash(record: &str, key: &str) -> Option<u64> {
    let mut hash = None;
    let found = |name: Cow<'_, str>, value| {
        if name == key {
            hash = field_hash(key, value);
        }
    };
    each_field(record, found).ok().and(hash)
}

/// The names of the fields that count towards the fingerprint of `record`.
pub fn filled_fields(record: &str) -> Vec<Cow<'_, str>> {
    let mut names = Vec::new();
    let _ = each_field(record, |name, value| {
        if name != ORIGIN && field_hash(&name, value).is_some() {
            names.push(name);
        }
    });
    names
}

fn field_hash(name: &str, value: &RawValue) -> Option<u64> {
    let hash = |text: &str| xxh3_64_with_seed(text.as_bytes(), xxh3_64(name.as_bytes()));
    match Cell::of(value).ok()? {
        Cell::Null => None,
        Cell::Text(text) => (!text.is_empty()).then(|| hash(without_guard(&text))),
        Cell::Number(digits) if digits.contains(['.', 'e', 'E']) => {
            Some(hash(&digits.parse::<f64>().ok()?.to_string()))
        }
        _ => Some(hash(value.get())),
    }
}
