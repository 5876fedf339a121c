//! Valid records, as a sink takes them.

use serde_json::{Value, json};
use trommel_sink::ORIGIN;

use crate::pipeline::Row;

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
