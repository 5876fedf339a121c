//! Plugins with modules and real dependencies.

use std::process::Command;

use serde_json::json;

use super::{Observed, call};
use crate::support::{CommandExt, Project, Ran, cache};

fn edit(project: &Project, file: &str, from: &str, to: &str) {
    let text = project.read(file);
    assert!(text.contains(from), "{text}");
    project.write(file, text.replace(from, to));
}

/// The SDK's dependencies are compiled once for all projects.
fn with_cargo(project: &Project, arguments: &str) -> Ran {
    project.command(arguments).env("CARGO_TARGET_DIR", cache().join("tests/projects")).ran()
}

fn shell(project: &Project, script: &str) -> Ran {
    Command::new("sh").args(["-ec", script]).current_dir(project.path("")).ran().exits(0)
}

#[test]
fn a_cargo_package_has_crates_and_only_build_and_add_run_its_build_script() {
    let project = Project::new();
    project.run("new tool counter --project").exits(0);
    edit(
        &project,
        "counter/Cargo.toml",
        "[dependencies]",
        "[dependencies]\ngetrandom = '0.3'\nunicode-segmentation = '1'",
    );
    let words = "use unicode_segmentation::UnicodeSegmentation;
        pub fn split(text: &str) -> Vec<&str> {
            println!(\"{:?}\", getrandom::u64().unwrap());
            text.unicode_words().collect()
        }";
    project.write("counter/src/words.rs", words);
    project.write("counter/build.rs", r#"fn main() { std::fs::write("../ran", "").unwrap() }"#);
    let count = |tool| call(&project, tool, json!({ "text": "one,two" }), "");
    count("./counter").fails("trommel build ./counter");
    project.run("test counter").exits(1).says("is not built");
    assert!(!project.path("ran").exists());

    with_cargo(&project, "build counter").exits(0);
    assert!(project.path("ran").exists());
    project.run("test counter").exits(0);
    let [first, second] = [1, 2].map(|_| count("./counter").says("tool: "));
    assert_ne!(first.stderr, second.stderr);
    assert_eq!(first.data(), json!({ "words": 2 }));

    let script = r#"#[link(wasm_import_module = "__wbindgen_placeholder__")] unsafe extern "C" { safe fn now(); }"#;
    project.write(
        "counter/src/words.rs",
        format!("{script} pub fn split(_: &str) -> Vec<&str> {{ now(); vec![] }}"),
    );
    with_cargo(&project, "build counter").exits(1).says("calls JavaScript");

    project.write("counter/src/words.rs", "pub fn split(_: &str) -> Vec<&str> { 1 }");
    count("./counter").fails("has changed since it was built");
    with_cargo(&project, "tools add counter").exits(1).says("src/words.rs:1");
}

#[test]
fn a_world_may_have_deps() {
    let project = Project::new();
    project.write(
        "api/deps/units/units.wit",
        "package acme:units; interface units { record size { metres: u8 } }",
    );
    let world = "package acme:rooms;
        interface rooms {
          use acme:units/units.{size};
          /// Doubles a size.
          double: func(of: size) -> u8;
        }
        world house { export rooms; }";
    project
        .write("api/rooms.wit", world)
        .run("new tool rooms --wit api")
        .exits(2)
        .says("--project");
    project.run("new tool rooms --wit api --project").exits(0);
    edit(&project, "rooms/src/lib.rs", "unimplemented!()", "of.metres * 2");
    with_cargo(&project, "tools add rooms").exits(0);
    project.run("tools").prints("Doubles a size.");
    let double = |metres| call(&project, "double", json!({ "of": { "metres": metres } }), "");
    assert_eq!(double(4).data(), 8);
    double(200).fails("overflow");
}

#[test]
fn a_python_project_has_pure_wheels_even_if_it_imports_them_late() {
    let project = Project::new();
    project.run("new tool counter --project --lang python").exits(0);
    shell(
        &project,
        "cd counter; PYTHONPATH=src:.sdk:tests python3 -c 'import test_tool as t; t.test_two_words_are_counted()'",
    );
    edit(
        &project,
        "counter/pyproject.toml",
        "dependencies = []",
        "dependencies = ['humanize==4.12.3', 'python-dateutil==2.9.0.post0']",
    );
    let words = "import random\nfrom dateutil import tz\ndef split(text):\n    assert tz.gettz('Asia/Tokyo')\n    import humanize\n    print(humanize.intcomma(1234567), random.random())\n    return text.split()\n";
    project.write("counter/src/words.py", words).run("build counter").exits(0);
    let [first, second] =
        [1, 2].map(|_| project.run("test counter").exits(0).says("tool: 1,234,567 0."));
    assert_ne!(first.stderr, second.stderr);

    edit(&project, "counter/pyproject.toml", "humanize==4.12.3", "numpy");
    project.run("build counter").exits(1).says("pure Python");
}

#[test]
fn a_typescript_project_has_npm_packages_and_its_own_tests() {
    let project = Project::new();
    project.run("new tool counter --project --lang typescript").exits(0);
    edit(
        &project,
        "counter/package.json",
        r#""dependencies": {}"#,
        r#""dependencies": { "ms": "2.1.3" }"#,
    );
    let words = "import ms from 'ms';\nexport function split(text: string): string[] {
        if (!text) throw new Error('no text');
        console.log(ms(60000), Math.random());
        return text.split(' ');\n}";
    project.write("counter/src/words.ts", words).run("build counter").exits(0);
    shell(&project, "cd counter; npm test").prints("pass 1");
    let [first, second] = [1, 2].map(|_| project.run("test counter").exits(0).says("tool: 1m 0."));
    assert_ne!(first.stderr, second.stderr);
    call(&project, "./counter", json!({ "text": "" }), "").fails("no text (at words.ts:3)");

    project.write("counter/src/words.ts", "export const split = (_: string): string[] => 1;");
    project.run("build counter").exits(1).says("src/words.ts:1");
    project.write("counter/src/words.ts", "export { readFileSync as split } from 'node:fs';");
    project.run("build counter").exits(1).says("none of the modules of Node.js");
}

#[test]
fn a_run_uses_an_extractor_project_as_it_was_built_and_never_builds_it() {
    let project = Project::new();
    project.run("new extractor stock --project --lang typescript").exits(0);
    let extract =
        || project.command("extract - --as lines --extractor stock").input("apples 3").ran();
    extract().exits(1).says("is not built");
    assert!(!project.path("stock/node_modules").exists());
    project.run("build stock").exits(0);
    assert_eq!(extract().exits(0).records(), [json!({ "name": "apples", "count": 3 })]);
}
