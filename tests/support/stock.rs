//! A small job for tests of the authoring loop: lines such as `bolt 12`.

use serde_json::{Value, json};

use super::Project;
use super::script::extractor;

pub(crate) const SCHEMA: &str = r#"{
  "title": "Stock",
  "type": "object",
  "properties": { "item": { "type": "string" }, "count": { "type": "integer", "minimum": 0 } },
  "required": ["item", "count"]
}"#;
pub(crate) const FOLDER: &str = "extractors/stock-lines";
pub(crate) const EXTRACT: &str =
    "extract stock.log --schema stock.json --cross-check 0 --report report.json";

const ITEMS: [&str; 7] = ["bolt", "washer", "hinge", "rivet", "spring", "dowel", "clamp"];

pub(crate) fn record(number: usize) -> Value {
    json!({ "item": ITEMS[number % ITEMS.len()], "count": 10 + number * 7 % 90 })
}

pub(crate) fn records(count: usize) -> Vec<Value> {
    (0..count).map(record).collect()
}

/// The line of record `number`, with `separator` in its middle.
pub(crate) fn line(number: usize, separator: char) -> String {
    let record = record(number);
    format!("{}{separator}{}\n", record["item"].as_str().unwrap(), record["count"])
}

pub(crate) fn lines(count: usize) -> String {
    (0..count).map(|number| line(number, ' ')).collect()
}

/// A project with the schema and a log of 60 lines.
pub(crate) fn project() -> Project {
    let project = Project::new();
    project.write("stock.json", SCHEMA).write("stock.log", lines(60));
    project
}

/// Reads lines that are split by `separators`, a Rust pattern.
pub(crate) fn code(separators: &str) -> String {
    extractor(&format!(
        r#"    let Some((item, count)) = input.text().split_once({separators}) else {{
        bail!("expected an item and a count");
    }};
    out.emit(record! {{ "item": item, "count": count.parse::<i64>()? }})"#
    ))
}

/// The report of the last run, whose counts must add up.
#[track_caller]
pub(crate) fn report(project: &Project) -> Value {
    let report = project.read_json("report.json");
    let count = |name: &str| report[name].as_u64().unwrap();
    assert_eq!(count("inputs"), count("extracted") + count("skipped") + count("quarantined"));
    report
}
