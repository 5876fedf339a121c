//! Every kind of source, read by an extractor that emits each input as it arrives.

mod archives;
mod crawls;
mod feeds;
mod files;
mod growing;
mod items;
mod library;
mod lines;
mod links;
mod listings;
mod logins;
mod mail;
mod pages;
mod paging;
mod pdf;
mod plugins;
mod rendering;
mod rows;
mod tables;
mod word;
mod workbooks;

use std::io::Write;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{CommandExt, ECHO, Project, Ran};

static ECHO_WASM: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let project = Project::new();
    project.write("echo.rs", ECHO).run("build echo.rs -o echo.wasm").exits(0);
    std::fs::read(project.path("echo.wasm")).unwrap()
});

fn project() -> Project {
    let project = Project::new();
    let schema = json!({
        "title": "Echo",
        "type": "object",
        "properties": { "text": { "type": "string" } },
        "required": ["text"],
    });
    project.write("echo.wasm", &*ECHO_WASM).write("echo.json", schema.to_string());
    project
}

/// `extract` with `arguments`. It writes `report.json`.
fn command(project: &Project, arguments: &str) -> Command {
    let echo = "--extractor echo.wasm --schema echo.json --frozen --origin --report report.json";
    project.command(&format!("extract {echo} {arguments}"))
}

fn echo(project: &Project, arguments: &str) -> Ran {
    command(project, arguments).ran()
}

/// Reads one file in a project of its own.
fn echo_file(name: &str, contents: impl AsRef<[u8]>, flags: &str) -> Ran {
    echo(project().write(name, contents), &format!("{name} {flags}"))
}

#[track_caller]
fn column(ran: &Ran, name: &str) -> Vec<String> {
    ran.records().iter().map(|record| record[name].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn texts(ran: &Ran) -> Vec<String> {
    column(ran, "text")
}

#[track_caller]
fn origins(ran: &Ran) -> Vec<String> {
    column(ran, "_origin")
}

/// The inputs, which are JSON.
#[track_caller]
fn values(ran: &Ran) -> Vec<Value> {
    texts(ran).iter().map(|text| serde_json::from_str(text).unwrap()).collect()
}

/// Each source's status and count in the report, as `ok 3`.
#[track_caller]
fn statuses(project: &Project) -> Vec<String> {
    let status = |it: &Value| format!("{} {}", it["status"].as_str().unwrap(), it["inputs"]);
    project.read_json("report.json")["sources"].as_array().unwrap().iter().map(status).collect()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// With a byte order mark, as PowerShell and Excel write it.
fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn html(body: &str) -> String {
    format!("<!doctype html><html><body>{body}</body></html>")
}
