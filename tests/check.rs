//! `trommel check`: finding code, type-checking it and judging it.

mod install;
mod run;

use std::sync::Once;

use serde_json::{Value, json};

use crate::support::provider::{Answer, Api, Provider};
use crate::support::{CommandExt, Project, Ran};

/// A project on a machine that has the type checkers.
pub(crate) fn project() -> Project {
    static INSTALLED: Once = Once::new();
    let project = Project::new();
    INSTALLED.call_once(|| {
        project.run("doctor --fix --lang python").exits(0);
        project.run("doctor --fix --lang typescript").exits(0);
    });
    project
}

fn check(file: &str, text: &str, flags: &str) -> Ran {
    project().write(file, text).run(&format!("check {file} {flags}"))
}

#[track_caller]
fn verdict(ran: &Ran, evaluator: &str) -> Value {
    let all = ran.json()["evaluators"].as_array().unwrap().clone();
    let found = all.into_iter().find(|it| it["evaluator"] == evaluator);
    found.unwrap_or_else(|| panic!("{evaluator} did not run\n{ran}"))
}

#[test]
fn each_type_checker_points_at_its_line_of_the_markdown() {
    let text = "\
Install it:\n```console\n$ pip install nothing\n```\n\
~~~py\ndef double(n: int) -> int:\n    return n * 2\n~~~\n\
It prints:\n```\ntotal = 4 apples\n```\n\
1. Then:\n   ```\n   print(double('2'))\n   ```\n\n\
````markdown\n```TS\nconst n: number = 'one';\n```\n````\n\
```rs\nlet n: u8 = \"one\";\n```\n";

    let ran = check("answer.md", text, "--json").exits(1);

    assert_eq!(ran.json()["passed"], false);
    for (evaluator, line) in [("pyright", 15), ("mypy", 15), ("tsc", 20), ("rustc", 24)] {
        let verdict = verdict(&ran, evaluator);
        assert_eq!(verdict["score"], 0, "{ran}");
        assert_eq!(verdict["findings"].as_array().unwrap().len(), 1, "{ran}");
        assert!(
            verdict["comment"].as_str().unwrap().contains(&format!("answer.md:{line}:")),
            "{ran}"
        );
    }
}

#[test]
fn an_import_that_is_not_installed_is_unchecked_and_not_wrong() {
    let rust =
        "use serde::Serialize;\n#[derive(Serialize)]\n#[serde(default)]\nstruct A;\nfn main() {}\n";
    let typescript = "import ky from 'ky';\nimport fs from 'node:fs';\n\
                      ky.get(process.argv[2]).then((reply) => fs.writeFileSync('a', reply));\n";
    for (file, text, evaluator, unchecked) in [
        ("a.py", "import httpx\nfrom . import sibling\nhttpx.get(sibling)\n", "mypy", "httpx"),
        ("a.ts", typescript, "tsc", "ky"),
        ("a.rs", rust, "rustc", "serde"),
    ] {
        let ran = check(file, text, "--json").exits(0);
        let verdict = verdict(&ran, evaluator);
        assert!(verdict["unchecked"].as_array().unwrap().contains(&json!(unchecked)), "{ran}");
        assert!(verdict["comment"].as_str().unwrap().contains("unchecked"), "{ran}");
    }
}

#[test]
fn a_mistake_about_the_standard_library_is_not_excused_as_an_import() {
    check("a.py", "import json.nothing\n", "")
        .exits(1)
        .prints("failed  pyright")
        .prints("failed  mypy");
    check("a.rs", "fn main() { io::stdin(); }\n", "").exits(1).prints("use std::io");
}

#[test]
fn a_syntax_error_is_a_finding() {
    check("a.py", "x = 1\ndef f(:\n", "").exits(1).prints("failed  mypy").prints("a.py:2:");
    check("a.ts", "const a = 1;\nconst = ;\n", "").exits(1).prints("a.ts:2:");
}

#[test]
fn separate_examples_are_checked_apart() {
    let example = |body| format!("```rust\nfn main() {{ {body} }}\n```\n");
    check("a.md", &(example("") + &example("let _ = 1;")), "").exits(0);
    check("a.md", &(example("") + &example("let _: () = 1;")), "").exits(1).prints("a.md:5:");
}

#[test]
fn a_file_is_read_however_it_was_saved() {
    let text = "\u{feff}```rust\r\nfn f() -> u8 { \"é\" }\r\n```\r\n";
    let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let project = Project::new();
    project.write("a.md", text).run("check a.md").exits(1).prints("a.md:2:");
    project.write("a.md", wide).run("check a.md").exits(1).prints("a.md:2:");
    project.command("check -").input(text).ran().exits(1).prints("mismatched types");
    project.write("a.md", b"caf\xe9").run("check a.md").exits(1).says("not text in UTF-8");
    project.write("a.md", vec![b'a'; 2 << 20]).run("check a.md").exits(1).says("limit of 1 MiB");
    project.run("check gone.py").exits(1).says("cannot read `gone.py`");
    assert!(!project.path(".trommel").exists());
}

#[test]
fn finding_no_code_is_not_a_pass() {
    let project = Project::new();
    project.write("a.txt", "fn main() {}\n").write("b.txt", "Hello.\n");
    project.run("check a.txt").exits(1).prints("failed  find").says("--find whole");
    project.run("check a.txt --find whole").exits(0).prints("passed  rustc");
    project.run("check b.txt --find whole").exits(2).says("--lang");
}

#[test]
fn a_missing_type_checker_gets_a_hint() {
    let project = Project::new();
    let mut command = project.write("a.py", "x = 1\n").command("check a.py");
    command
        .env("TROMMEL_CACHE", project.path("empty"))
        .ran()
        .exits(1)
        .says("doctor --fix --lang python");
}

#[test]
fn a_model_finds_the_code_but_may_not_mend_it() {
    let project = Project::new();
    project.write("a.txt", "Well.\nTry fn f() -> u8 { true } and see.\n");
    let copies = ["fn f() -> u8 { 1 }", "fn f() -> u8 { true }"].map(|it| Answer::code("rust", it));
    let provider = Provider::start(Api::OpenAi, copies);

    provider.run(&project, "check a.txt --find model").exits(1).prints("a.txt:2:");

    assert!(provider.asked()[1].last().contains("not in the text"));
}

#[test]
fn the_judge_gives_a_valid_verdict_with_its_reason() {
    let project = Project::new();
    project.write("a.rs", "fn main() {}\n").write("rubric.md", "It greets.");
    let verdicts = [
        json!({ "passed": "maybe" }),
        json!({ "reason": "It is silent.", "passed": false }),
        json!({ "reason": "It is fine.", "passed": true }),
        json!({ "reason": " ", "passed": true }),
    ];
    let provider = Provider::start(Api::Anthropic, verdicts.map(Answer::text));

    let ran = provider.run(&project, "check a.rs --rubric rubric.md --json").exits(1);
    let judge = verdict(&ran, "judge");
    assert_eq!((&judge["score"], &judge["comment"]), (&json!(0), &json!("It is silent.")));
    assert!(provider.asked()[0].last().contains("It greets."));

    provider.run(&project, "check a.rs --judge").exits(0).prints("passed  judge: It is fine.");
    provider.run(&project, "check a.rs --judge --tries 1").exits(1).says("no valid verdict");
    project.run("check a.rs --judge").exits(1).says("--model");
}

/// A layer that does not handle `REFER` refuses what Landlock's first ABI does.
#[cfg(target_os = "linux")]
#[test]
fn rust_is_checked_where_no_file_may_move_to_another_folder() {
    use landlock::{AccessFs, Ruleset, RulesetAttr};

    let project = project();
    project.write("a.rs", "pub fn one() -> u8 { 1 }");
    let confined = std::thread::spawn(move || {
        let layer = Ruleset::default().handle_access(AccessFs::MakeBlock).unwrap();
        layer.create().unwrap().restrict_self().unwrap();
        project.run("check a.rs")
    });
    confined.join().unwrap().exits(0);
}

#[test]
fn doctor_tries_bubblewrap_before_it_calls_it_fine() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::new();
    project.write("bin/bwrap", "#!/bin/sh\necho 'no user namespaces' >&2; exit 1");
    std::fs::set_permissions(project.path("bin/bwrap"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    let ran = project.command("doctor --lang rust").env("PATH", path).ran();
    ran.prints("missing  bubblewrap").prints("no user namespaces");
}
