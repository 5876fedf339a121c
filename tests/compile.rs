//! `new`, `build` and `doctor`, and what the compiler may and may not do.

use std::fs;
use std::time::Duration;

use serde_json::json;
use trommel_compile::{Confined, Ending, Language, Role, files_are_confined};

use crate::support::{CommandExt, ECHO, Project, Ran, repository};

const WIT: &str = "package shop:pricing@1.2.0;

interface units {
  enum currency { euro, us-dollar }
}

interface price-list {
  use units.{currency};
  record line-item { unit-price: f64, count: s32 }
  flags extras { gift-wrap, express }
  /// Add up an order.
  total: func(items: list<line-item>, %type: currency, extras: option<extras>) -> result<f64, string>;
}

world shop {
  export price-list;
  export swap: func(pair: tuple<u8, char>) -> tuple<char, u8>;
}
";

fn build(source: &str) -> Ran {
    Project::new().write("code/mine.rs", source).run("build code/mine.rs")
}

/// An extractor with `statement` on line 4.
fn with_statement(statement: &str) -> String {
    ECHO.replace("    out.emit", &format!("    {statement}\n    out.emit"))
}

#[test]
fn a_new_extractor_runs_as_it_is() {
    let project = Project::new();
    project.run("new extractor stock").exits(0).says("--extractor ./stock");
    let mut extract = project.command("extract - --as lines --extractor ./stock");
    let ran = extract.input("# fruit\napples 3\n").ran().exits(0);
    assert_eq!(ran.records(), [json!({"name": "apples", "count": 3})]);
}

#[test]
fn a_new_tool_is_called_after_four_commands() {
    let project = Project::new();
    project.run("new tool word-count").exits(0);
    project.run("build word-count").exits(0).says("built tool `word-count/word-count.wasm`");
    project.run("tools add word-count/word-count.wasm").exits(0);
    let observation = project.run(r#"call word_count '{"text": "one two"}'"#).exits(0).json();
    assert_eq!(observation["data"], json!({"words": 2}));
}

#[test]
fn a_tool_starts_from_the_authors_wit() {
    let project = Project::new();
    project.write("shop.wit", WIT).run("new tool shop --wit shop.wit").exits(0);
    let sum = "Ok(items.iter().map(|item| item.unit_price * f64::from(item.count)).sum())";
    let source = project.read("shop/tool.rs").replacen("unimplemented!()", sum, 1);
    let unwritten = 1 + source.lines().position(|line| line.contains("unimplemented")).unwrap();
    project.write("shop/tool.rs", source).run("build shop").exits(0);
    project.run("tools add shop/shop.wasm").exits(0);

    project.run("tools --json").exits(0).prints("Add up an order.");
    let order = json!({"items": [{"unit-price": 1.5, "count": 3}], "type": "euro"});
    assert_eq!(project.run(&format!("call total '{order}'")).exits(0).json()["data"], 4.5);
    project.run(r#"call swap '{"pair": [1, "a"]}'"#).prints(&format!("tool.rs:{unwritten}"));
}

#[test]
fn new_refuses_what_it_cannot_use_and_overwrites_nothing() {
    let project = Project::new();
    project
        .write("mine/extractor.rs", "precious")
        .write("bad.wit", "package a:b;\nworld w { export f: fn(); }");
    project.run("new extractor mine").exits(1).says("`mine` already exists");
    assert_eq!(project.read("mine/extractor.rs"), "precious");
    project.run("new tool '2 words'").exits(2).says("cannot name a tool");
    project.run("new tool other --wit bad.wit").exits(1).says("bad.wit:2:");
    assert!(!project.path("other").exists());
    project
        .run("build mine/extractor.rs -o mine/extractor.rs")
        .exits(2)
        .says("must end in `.wasm`");
}

#[test]
fn the_same_source_gives_the_same_bytes_wherever_it_lies() {
    let (one, other) = (Project::new(), Project::new());
    one.write("extractor.rs", ECHO).run("build extractor.rs").exits(0);
    let as_windows_saves_it = format!("\u{feff}{}", ECHO.replace('\n', "\r\n"));
    other
        .write("deep/er/extractor.rs", as_windows_saves_it)
        .run("build deep/er -o out.wasm")
        .exits(0);
    let component = fs::read(one.path("extractor.wasm")).unwrap();
    assert!(component == fs::read(other.path("out.wasm")).unwrap());

    let text = String::from_utf8_lossy(&component);
    let cargo_home = env!("CARGO_HOME");
    assert!(!text.contains(cargo_home) && !text.contains("wasi:"));
}

#[test]
fn only_code_that_cannot_keep_state_is_marked_for_reuse() {
    let is_marked = |statement| {
        let project = Project::new();
        project.write("extractor.rs", with_statement(statement)).run("build .").exits(0);
        let component = fs::read(project.path("extractor.wasm")).unwrap();
        String::from_utf8_lossy(&component).contains("trommel:stateless")
    };
    assert!(is_marked(r#"let _: &'static str = "static";"#));
    assert!(!is_marked("static SEEN: std::sync::Mutex<u8> = std::sync::Mutex::new(0);"));
    assert!(!is_marked("thread_local!(static SEEN: u8 = 0);"));
    assert!(!is_marked("std::collections::HashSet::<u8>::new();"));
}

#[test]
fn diagnostics_point_into_the_authors_file() {
    for (statement, place, message) in [
        ("let n: u8 = input.text();", "4:17", "mismatched types"),
        ("let _ = record! { \"a\": missing };", "4:28", "cannot find value `missing`"),
        ("let _ = chrono::Utc::now();", "4:13", "the only crates are `std`, `dom_query`"),
        ("let _ = (1, 2];", "4:13", "mismatched closing delimiter"),
    ] {
        build(&with_statement(statement))
            .exits(1)
            .says(&format!("code/mine.rs:{place}"))
            .says(message);
    }
}

#[test]
fn a_missing_or_wrong_entry_point_is_explained_without_generated_code() {
    for source in ["fn main() {}", "fn extract(line: &str) -> String { line.into() }", ""] {
        let ran = build(source).exits(1).says("must define `fn extract(input: &Input");
        assert!(!ran.stderr.contains("export_extractor"), "{ran}");
    }
    let project = Project::new();
    project.write("tool.rs", "fn private() {}").run("build .").exits(1).says("no `pub fn`");
}

#[test]
fn source_cannot_read_a_file_or_a_variable_at_compile_time() {
    let project = Project::new();
    project.write("secret.rs", "hunter2");
    let secret = project.path("secret.rs");
    for statement in [
        format!("include_str!({secret:?});"),
        format!("std::r#include_bytes! /* */ ({secret:?});"),
        format!("include!({secret:?});"),
        format!("use std::include as load; load!({secret:?});"),
        format!("macro_rules! via {{ ($m:ident) => {{ $m!({secret:?}) }} }} via!(include);"),
        format!("#[path = {secret:?}] mod secret {{}}"),
        "mod secret;".to_owned(),
        "env!(\"SECRET\");".to_owned(),
        "option_env!(\"SECRET\");".to_owned(),
    ] {
        project.write("mine.rs", with_statement(&statement));
        let ran = project.command("build mine.rs").env("SECRET", "hunter2").ran().exits(1);
        let ran =
            ran.says("mine.rs:4:").says("put everything that the code needs in this one file");
        assert!(!ran.stderr.contains("hunter2"), "{ran}");
    }
}

#[test]
fn words_that_only_look_like_file_access_compile() {
    let statement = r#"let (env, include, path) = (1, 2, "include_str!(x)"); // env!("A")
        mod inner { pub const N: usize = 1; }
        assert!(env != include && path.len() > inner::N);"#;
    build(&with_statement(statement)).exits(0);
}

#[test]
fn an_extractor_cannot_use_what_tools_are_granted() {
    build(&with_statement("fs::read(\"notes.txt\")?;")).exits(1).says("an extractor cannot use");
}

#[tokio::test]
async fn a_confined_program_sees_only_its_folder_and_stops_in_time() {
    let project = Project::new();
    project.write("scratch/inside", "in").write("outside", "out");
    let shell =
        |script: &str| Confined::new("/bin/sh", &project.path("scratch")).args(["-c", script]);
    let reads = |file: &str| shell(&format!("read text < {file}; echo $text$HOME")).run();

    assert_eq!(reads("inside").await.unwrap().stdout, "in\n");
    let expected = if files_are_confined() { "\n" } else { "out\n" };
    assert_eq!(reads("../outside").await.unwrap().stdout, expected);
    let endless = shell("while :; do :; done").timeout(Duration::from_millis(50));
    assert_eq!(endless.run().await.unwrap().ending, Ending::TimedOut);
    if cfg!(target_os = "linux") {
        assert_eq!(shell("ulimit -d").memory(64 << 20).run().await.unwrap().stdout, "65536\n");
    }
}

#[test]
fn a_missing_compiler_comes_with_the_way_to_get_one() {
    let project = Project::new();
    project.write("extractor.rs", ECHO);
    let bare = |arguments| {
        let mut command = project.command(arguments);
        command
            .env_remove("TROMMEL_RUSTC")
            .env("PATH", "")
            .env("TROMMEL_CACHE", project.path("cache"));
        command.ran()
    };
    bare("build .").exits(1).says("rustup target add wasm32-unknown-unknown").says("doctor --fix");
    bare("doctor").exits(0).prints("missing  rustc");
    bare("doctor --fix --lang rust").exits(1).says("needs micromamba or rustup");
    let mut wrong = project.command("build .");
    wrong
        .env("TROMMEL_RUSTC", "nowhere/rustc")
        .ran()
        .exits(1)
        .says("`TROMMEL_RUSTC` does not name");
}

#[test]
fn doctor_fix_leaves_the_sdk_built() {
    Project::new().run("doctor --fix --lang rust").exits(0).prints("ok       Rust SDK: built\n");
}

#[test]
fn a_new_sdk_build_leaves_only_the_two_that_were_used_last() {
    use std::os::unix::fs::PermissionsExt;

    // A toolchain that builds nothing, and has the version that the test gives it.
    let project = Project::new();
    let rustc = r#"case $1 in --version) echo "$VERSION" ;; *) dirname "$(dirname "$0")" ;; esac"#;
    for (name, script) in [("rust/bin/rustc", rustc), ("rust/bin/cargo", "")] {
        project.write(name, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(project.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    project.write("rust/lib/rustlib/wasm32-unknown-unknown/lib/std", "");
    let doctor = |flag: &str, version: &str| {
        let mut command = project.command(&format!("doctor --lang rust {flag}"));
        command.env("TROMMEL_RUSTC", project.path("rust/bin/rustc")).env("VERSION", version);
        command.env("TROMMEL_CACHE", project.path("cache")).ran().exits(0)
    };
    for version in ["1", "2", "3", "1", "4"] {
        doctor("--fix", version);
    }
    let built = ["1", "2", "3", "4"].map(|it| doctor("", it).stdout.contains("Rust SDK: built"));
    assert_eq!(built, [true, false, true, true]);
}

#[test]
fn the_guides_compile_and_the_manual_holds_them() {
    let manual = fs::read_to_string(repository("docs/sdk.md")).unwrap();
    for role in [Role::Extractor, Role::Tool] {
        let guide = Language::Rust.guide(role);
        assert!(manual.contains(guide), "docs/sdk.md lacks the {} guide as it is now", role.name());
        let example = guide.split("```").nth(1).unwrap().strip_prefix("rust").unwrap();
        build(example).exits(0).says(&format!("built {}", role.name()));
    }
}

#[test]
fn the_manual_holds_the_template_of_a_reader() {
    let manual = fs::read_to_string(repository("docs/formats.md")).unwrap();
    assert!(manual.contains(&Language::Rust.template(Role::Reader, "name")));
}
