//! Valid records, as a sink takes them.

use std::ops::Range;

use serde_json::{Value, json};
use trommel_sink::ORIGIN;

use crate::pipeline::{BatchResult, InputResult, Row};

/// Where the valid records are, with neighbours joined so that they are written at once.
pub(super) fn stretches(batch_result: &BatchResult) -> impl Iterator<Item = Range<usize>> {
    let ranges = batch_result.results.iter().filter_map(|result| match result {
        InputResult::Extracted(range) => Some(range.clone()),
        InputResult::Skipped(_) | InputResult::Failed(_) => None,
    });
    let mut ranges = ranges.peekable();
    std::iter::from_fn(move || {
        let mut stretch = ranges.next()?;
        while let Some(next) = ranges.next_if(|next| next.start == stretch.end) {
            stretch.end = next.end;
        }
        Some(stretch)
    })
}

pub(super) fn with_origin<'a>(row: Row<'_>, buffer: &'a mut String) -> &'a str {
    let origin = json!(row.origin()).to_string();
    buffer.clear();
    for record in row.lines().lines() {
        if record.contains(ORIGIN) {
            // The record may have one of its own, which must not be doubled.
            let mut record: Value = serde_json::from_str(record).expect("a valid record is JSON");
            record[ORIGIN] = json!(row.origin());
            buffer.extend([&record.to_string(), "\n"]);
            continue;
        }
        let open = record.trim_end().strip_suffix('}').expect("a valid record is an object");
        let comma = if open.trim() == "{" { "" } else { "," };
        buffer.extend([open, comma, "\"", ORIGIN, "\":", &origin, "}\n"]);
    }
    buffer
}
