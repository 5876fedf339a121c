//! The Rust SDK and the bundled plugins, as their users meet them.

mod extractors;
mod fast_paths;
mod pages;
mod tools;

use serde_json::Value;

use crate::support::{Project, Ran};

/// Runs an extractor whose function has `body` from line 3 on, over `inputs` as JSON Lines.
fn extract(project: &Project, body: &str, inputs: &[Value]) -> Ran {
    let source = format!(
        "use trommel_sdk::prelude::*;\n\
         fn extract(input: &Input, out: &mut Output) -> Result<()> {{\n{body}\n}}"
    );
    project
        .write("mine.rs", source)
        .write("schema.json", r#"{"title": "Any", "type": "object", "additionalProperties": true}"#)
        .write("in.jsonl", inputs.iter().map(|input| format!("{input}\n")).collect::<String>())
        .run("extract in.jsonl --schema schema.json --extractor mine.rs --frozen")
}
