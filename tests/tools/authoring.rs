//! What the author of a tool has to work with.

use serde_json::json;

use super::{Observed, call};
use crate::support::Project;

const DICE: &str = r#"use trommel_sdk::prelude::*;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    count: u32,
    #[serde(default)]
    salt: Vec<u8>,
}

pub fn roll(Arguments { count, salt }: Arguments) -> Result<Value> {
    println!("rolling {count}");
    Ok(json!({ "now": clock::now(), "bytes": random::bytes(count as usize), "salt": salt }))
}
"#;

#[test]
fn a_rust_tool_has_a_clock_randomness_and_somewhere_to_print() {
    let project = Project::new();
    project.write("dice.rs", DICE).run("tools add dice.rs").exits(0);
    let before = jiff::Timestamp::now();
    let [first, second] = [json!(16.0), json!("16")].map(|count| {
        call(&project, "roll", json!({ "count": count, "salt": "aGk=" }), "")
            .says("tool: rolling 16")
            .data()
    });
    let now: jiff::Timestamp = first["now"].as_str().unwrap().parse().unwrap();
    assert!((before..jiff::Timestamp::now()).contains(&now));
    assert_ne!(first["bytes"], second["bytes"]);
    assert_eq!(first["salt"], json!([104, 105]));
    call(&project, "roll", json!({ "count": "1.5" }), "").fails("integer");
    let listed = project.run("tools").exits(0);
    listed.prints("Call `roll(count, salt)` of `dice`.");
}

#[test]
fn examples_are_run_and_a_wrong_one_is_shown() {
    let project = Project::new();
    project.run("new tool counter").exits(0);
    project.run("test counter").exits(0).prints("1 of 1 example passed");
    let examples = [
        json!({ "arguments": { "text": "a" }, "data": { "words": 2 } }),
        json!({ "arguments": {}, "error": "text" }),
        json!({ "arguments": { "text": "a" }, "data": { "words": 1.0 } }),
    ];
    project.write("counter/examples.jsonl", examples.map(|it| format!("{it}\n")).concat());
    let wrong = r#"examples.jsonl:1: expected {"words":2}, got {"words":1}"#;
    project.run("test counter").exits(1).prints(wrong).prints("2 of 3");
    project.run("test counter --update").exits(0);
    project.run("test counter/tool.rs").exits(0).prints("3 of 3");
    project.run("build counter").exits(0);
    project.run("test counter/counter.wasm").exits(0).prints("3 of 3");
    project.write("counter/examples.jsonl", "").run("test counter").exits(1).says("no examples");
}

#[test]
fn write_file_writes_only_where_it_is_granted() {
    let project = Project::new();
    project.write("out/old.txt", "old");
    let write =
        |path, flags| call(&project, "write_file", json!({ "path": path, "content": "é" }), flags);
    write("out/old.txt", "").fails("--allow-write");
    write("out/old.txt", "--allow-read out").fails("--allow-write");
    write("out/../new/a.txt", "--allow-write out").fails("--allow-write");
    assert!(project.read("out/old.txt") == "old" && !project.path("new").exists());
    assert_eq!(write("out/a/b/new.txt", "--allow-write out").data(), json!({ "bytes": 2 }));
    assert_eq!(project.read("out/a/b/new.txt"), "é");
}
