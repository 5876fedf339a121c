//! Schemas as people write them, and the records that they let through.

use serde_json::json;

use crate::support::script::{Script, Task};
use crate::support::{Project, Ran};

/// Emits each line as the JSON that it is.
const RELAY: &str = r#"use trommel_sdk::prelude::*;

fn extract(input: &Input, out: &mut Output) -> Result<()> {
    let record: serde_json::Value = serde_json::from_str(input.text())?;
    out.emit(record)
}
"#;

const JSON: &str = r#"{
  "title": "Stock",
  "type": "object",
  "properties": {
    "name": {"type": "string"},
    "sold": {"enum": ["yes", "no", "später"], "default": "später"}
  },
  "required": ["name"]
}
"#;

const YAML: &str = "\
title: Stock
type: object
properties:
  name: {type: string}
  sold:  # Not booleans.
    enum: [yes, no, später]
    default: später
required: [name]
";

fn project(lines: &[&str]) -> Project {
    let project = Project::new();
    project.write("relay.rs", RELAY).write("in.txt", lines.join("\n"));
    project
}

fn extract(project: &Project, schema: &str) -> Ran {
    project.run(&format!("extract in.txt --as lines --extractor relay.rs {schema}"))
}

#[test]
fn json_and_yaml_give_the_same_records_however_they_were_saved() {
    let project = project(&[r#"{"name":"a"}"#, r#"{"name":"b","sold":"no"}"#]);
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |text: &str| windows(text).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [(&str, Vec<u8>); 6] = [
        ("plain.json", JSON.into()),
        ("notepad.JSON", windows(JSON).into()),
        ("powershell.json", utf16(JSON)),
        ("no-extension", JSON.into()),
        ("plain.yaml", YAML.into()),
        ("notepad.yml", windows(YAML).into()),
    ];
    for (name, bytes) in files {
        project.write(name, bytes);
        assert_eq!(
            extract(&project, &format!("--schema {name}")).exits(0).records(),
            [json!({ "name": "a", "sold": "später" }), json!({ "name": "b", "sold": "no" })],
            "{name}"
        );
    }
}

#[test]
fn a_bad_schema_is_refused_with_its_cause_before_any_output() {
    let project = project(&["{}"]);
    project.write("out.jsonl", "earlier\n");
    let huge = " ".repeat(5 << 20);
    let cases: [(&str, &[u8], &str); 10] = [
        ("comma.json", b"{\n\"type\": \"object\",\n}", "trailing comma at line 3"),
        ("twice.json", br#"{"properties": {"a": {}, "a": {}}}"#, "the key \"a\" is repeated"),
        ("indent.yaml", b"properties:\n  a: {}\n b: {}\n", "line 3"),
        ("type.yaml", b"properties: {a: {type: float}}", "at `/properties/a/type`: \"float\""),
        ("by.yaml", b"properties: {a: {x-by: llm}}", "at `/properties/a/x-by`"),
        ("ref.yaml", b"properties: {a: {$ref: type.yaml}}", "trommel fetches nothing"),
        ("sample.json", br#"{"name": "string"}"#, "it declares no properties"),
        ("latin1.yaml", b"title: sp\xe4ter", "it is not UTF-8"),
        ("empty.json", b"", "it is empty"),
        ("huge.json", huge.as_bytes(), "larger than 4 MiB"),
    ];
    for (name, bytes, cause) in cases {
        project.write(name, bytes);
        extract(&project, &format!("--schema {name} --out out.jsonl"))
            .exits(1)
            .says(name)
            .says(cause);
    }
    assert_eq!(project.read("out.jsonl"), "earlier\n");
}

#[test]
fn the_shorthand_admits_only_what_it_names() {
    let good = r#"{"title":"a","price":1.5,"in_stock":true,"tags":["x"]}"#;
    let (mistyped, extra) = (good.replace("1.5", "\"1.5\""), good.replace('{', "{\"more\":1,"));
    let mut lines = vec![good; 8];
    lines.extend([&*mistyped, &*extra]);
    let project = project(&lines);

    let fields = "--fields 'title, price:number, in_stock:bool, tags:list, note?'";
    let expected =
        json!({ "title": "a", "price": 1.5, "in_stock": true, "tags": ["x"], "note": null });
    assert_eq!(extract(&project, fields).exits(3).records(), vec![expected; 8]);
    project
        .run("runs show last")
        .prints("type at $.price")
        .prints("additionalProperties at $.more");
}

#[test]
fn the_shorthand_has_descriptions_choices_typed_lists_and_addresses() {
    let good = r#"{"state":"like new","sizes":[1,2],"from":"::1","grade":null}"#;
    let changes =
        [("::1", "10.0.0.1"), ("null", "\"A\""), ("like ", ""), ("2]", "2.5]"), ("::1", "banana")];
    let lines = changes.map(|(from, to)| good.replace(from, to));
    let mut lines: Vec<_> = lines.iter().map(String::as_str).collect();
    lines.extend([good; 30]);
    let fields = r#"--fields 'state:like new|used "as listed: new, or not", sizes:list[int], from:ip, grade:A|B?'"#;
    let project = project(&lines);
    assert_eq!(extract(&project, fields).exits(3).says("3 quarantined").records().len(), 32);

    let script = Script::new(&project);
    script.on(Task::Write, &["no code"]);
    project.run(&format!("extract in.txt --as lines --tries 1 {fields}")).exits(1);
    script.was_told(Task::Write, 1, &["as listed: new, or not"]);
}

#[test]
fn a_mistake_in_the_shorthand_is_wrong_usage() {
    let project = project(&["{}"]);
    for (fields, cause) in [
        ("price:money", "hint: the types are text, integer"),
        ("a, b, a?", "`a` is named twice"),
        ("a:int b:int", "lacks a comma"),
        ("a; b", "is not a name"),
        (" , ", "names no field"),
        ("a \"open, b", "lacks its closing quote"),
        ("a:list[money]", "hint: the types are"),
        ("a:new||used", "hint: the types are"),
    ] {
        extract(&project, &format!("--fields '{fields}'")).exits(2).says(cause);
    }
}

#[test]
fn a_format_is_asserted_or_else_said_to_be_ignored() {
    let formats = json!({ "ip": { "format": "ipvanyaddress" }, "id": { "format": "uuid" }, "file": { "format": "path" } });
    let project = Project::new();
    project.write("s.json", json!({ "type": "object", "properties": formats }).to_string());
    project.write("relay.rs", RELAY).write("in.jsonl", "{\"ip\":\"::1\"}\n{\"ip\":\"banana\"}\n");
    let ran = project.run("extract in.jsonl --schema s.json --extractor relay.rs").exits(3);
    assert_eq!(ran.records(), [json!({ "ip": "::1" })]);
    assert_eq!(ran.says("the format `path` is not known").stderr.matches("not known").count(), 1);
}

#[test]
fn a_union_of_types_is_not_taken_for_choices() {
    let project = Project::new();
    project.write("a.log", "a\n");
    for kind in ["number|null", "float | None", "int|float", "enum(new|used)"] {
        project.run(&format!("extract a.log --fields 'a:{kind}'")).exits(2).says("A `?` after any");
    }
    project
        .run("extract a.log --fields 'a:text|image|none' --frozen")
        .exits(1)
        .says("no extractor");
}
