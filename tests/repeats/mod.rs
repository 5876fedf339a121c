//! Jobs that are run again after their sources, code or schema have changed.

mod code;
mod feeds;
mod gaps;
mod logs;
mod pages;
mod rows;

use std::fs;
use std::io::Write;
use std::sync::LazyLock;

use serde_json::Value;

use crate::sinks::query;
use crate::support::script::extractor;
use crate::support::{Project, Ran};

/// A name for each line, feed entry or `<li>`, and a row as it is. The first refuses `bad` names,
/// the second reads them, and the third adds their `length`.
static EXTRACTORS: LazyLock<[Vec<u8>; 3]> = LazyLock::new(|| {
    [(true, ""), (false, ""), (false, r#", "length": name.len()"#)].map(|(refuses, more)| {
        let code = extractor(&format!(
            r#"
    let text = input.text();
    let names: Vec<String> = match text.chars().next() {{
        Some('<') => input.html().texts("li").iter().map(|it| it.replace("URL", input.url().unwrap_or(""))).collect(),
        Some('{{') => {{
            let row: serde_json::Value = serde_json::from_str(text)?;
            match row["title"].as_str() {{
                Some(title) => vec![title.into()],
                None if {refuses} && text.contains("bad") => bail!("a bad row"),
                None => return out.emit(row),
            }}
        }}
        _ => vec![text.into()],
    }};
    for name in names {{
        if {refuses} && name.starts_with("bad") {{
            bail!("a bad name");
        }}
        out.emit(record! {{ "name": &name{more} }})?;
    }}
    Ok(())"#
        ));
        let project = Project::new();
        project.write("code.rs", code).run("build code.rs -o code.wasm").exits(0);
        fs::read(project.path("code.wasm")).unwrap()
    })
});

pub(crate) const STRICT: &str = "--extractor strict.wasm --fields name";
const MENDED: &str = "--extractor mended.wasm --fields name";
const WIDER: &str = "--extractor wider.wasm --fields name,length:int";
const OUTPUTS: [&str; 3] = ["o.jsonl", "o.csv", "o.db"];

pub(crate) fn project() -> Project {
    let project = Project::new();
    for (name, component) in ["strict.wasm", "mended.wasm", "wider.wasm"].iter().zip(&*EXTRACTORS) {
        project.write(name, component);
    }
    project
}

/// An incremental run.
fn night(project: &Project, out: &str, arguments: &str) -> Ran {
    project.run(&format!("extract {arguments} --incremental --out {out} --report report.json"))
}

/// One column of an output, in the order of its rows. Null is `-`.
#[track_caller]
fn column(project: &Project, out: &str, name: &str) -> Vec<String> {
    let cells: Vec<Value> = match out.rsplit('.').next() {
        Some("db") => {
            let rows = query(project, out, &format!("SELECT {name} FROM records ORDER BY rowid"));
            rows.as_array().unwrap().iter().map(|row| row[0].clone()).collect()
        }
        Some("csv") => {
            let mut reader = csv::Reader::from_path(project.path(out)).unwrap();
            let at = reader.headers().unwrap().iter().position(|it| it == name).unwrap();
            reader
                .records()
                .map(|row| Some(&row.unwrap()[at]).filter(|it| !it.is_empty()).into())
                .collect()
        }
        _ => {
            project.read(out).lines().map(|it| it.parse::<Value>().unwrap()[name].take()).collect()
        }
    };
    let text = |cell| match cell {
        Value::Null => "-".into(),
        Value::String(text) => text,
        other => other.to_string(),
    };
    cells.into_iter().map(text).collect()
}

/// The names in an output, sorted.
#[track_caller]
fn names(project: &Project, out: &str) -> String {
    let mut names = column(project, out, "name");
    names.sort();
    names.join(" ")
}

/// The last run's `rows_added`, `rows_updated` and `rows_removed`.
fn changes(project: &Project) -> [u64; 3] {
    let report = project.read_json("report.json");
    ["rows_added", "rows_updated", "rows_removed"].map(|key| report[key].as_u64().unwrap())
}

fn append(project: &Project, name: &str, text: &str) {
    let mut file = fs::File::options().append(true).create(true).open(project.path(name)).unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

fn list(items: impl IntoIterator<Item = impl ToString>, more: &str) -> String {
    let items: String =
        items.into_iter().map(|it| format!("<li>{}</li>", it.to_string())).collect();
    format!("<html><body><ul>{items}</ul>{more}</body></html>")
}
