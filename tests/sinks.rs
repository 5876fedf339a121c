//! What `--out` writes.

mod checkpoints;
mod files;
mod postgres;
mod sqlite;
mod whole_files;

use rusqlite::Connection;
use rusqlite::types::Value as Sql;
use serde_json::{Value, json};

use crate::support::{Project, Ran};

/// An extractor whose record is its input.
pub(crate) const COPY: &str = "use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    out.emit(input.json()?)
}
";

const EXTRACT: &str = "extract in.jsonl --schema schema.json --extractor copy.rs";

fn project() -> Project {
    let schema = json!({"title": "Thing", "type": "object", "required": ["name"], "additionalProperties": true, "properties": {
        "name": {"type": "string"},
        "count": {"type": ["integer", "null"]},
        "price": {"type": "number"},
        "ok": {"type": "boolean"},
        "tags": {"type": "array"},
    }});
    let project = Project::new();
    project.write("schema.json", schema.to_string()).write("copy.rs", COPY);
    project
}

/// Passes `records` through trommel.
fn extract(project: &Project, records: &Value, flags: &str) -> Ran {
    let lines: String =
        records.as_array().unwrap().iter().map(|record| format!("{record}\n")).collect();
    project.write("in.jsonl", lines).run(&format!("{EXTRACT} {flags}"))
}

/// The rows that `sql` finds, each a list.
pub(crate) fn query(project: &Project, database: &str, sql: &str) -> Value {
    let db = Connection::open(project.path(database)).unwrap();
    let mut statement = db.prepare(sql).unwrap();
    let columns = 0..statement.column_count();
    let cell = |value| match value {
        Sql::Null => Value::Null,
        Sql::Integer(integer) => json!(integer),
        Sql::Real(number) => json!(number),
        Sql::Text(text) => json!(text),
        Sql::Blob(digits) => json!(String::from_utf8(digits).unwrap()),
    };
    let rows = statement.query_map([], |row| {
        columns.clone().map(|at| row.get(at).map(cell)).collect::<Result<Value, _>>()
    });
    rows.unwrap().map(Result::unwrap).collect()
}
