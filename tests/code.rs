//! `trommel code` and `agent --check`, against a scripted provider.

use serde_json::json;

use crate::support::Project;
use crate::support::provider::{Answer, Api, Provider};
use crate::support::site::{Reply, Site};

const WRONG: &str = "fn main() { let _: u8 = \"one\"; }";
const RIGHT: &str = "fn main() { let _: u8 = 1; }";

fn answers(codes: &[&str]) -> Provider {
    Provider::start(Api::Anthropic, codes.iter().map(|code| Answer::code("rust", code)))
}

#[test]
fn findings_go_back_and_only_the_mended_answer_is_shown() {
    for command in ["code 'Count' --out a.rs", "agent 'Count' --check"] {
        let (project, provider) = (Project::new(), answers(&[WRONG, RIGHT]));

        let ran = provider.run(&project, command).exits(0).prints(RIGHT).says("attempt 1: failed");

        assert!(!ran.stdout.contains(WRONG) && !ran.stderr.contains(WRONG), "{ran}");
        assert!(provider.asked()[1].last().contains("mismatched types"));
        let journal = project.run("runs show last --json").exits(0).prints("mismatched types");
        assert_eq!(journal.stdout.matches("\"event\": \"attempt\"").count(), 2, "{journal}");
        if command.contains("--out") {
            assert_eq!(project.read("a.rs"), format!("{RIGHT}\n"));
        }
    }
}

#[test]
fn an_answer_that_is_clean_or_has_no_code_passes_straight_through() {
    let project = Project::new();
    answers(&[RIGHT]).run(&project, "code 'Count'").exits(0).prints(RIGHT).says("1 model call");
    let provider = Provider::start(Api::OpenAi, [Answer::text("Run:\n```sh\ncargo new\n```")]);
    let ran = provider.run(&project, "code 'How?' --judge --out a.rs").exits(0);
    ran.prints("cargo new").says("1 model call").says("`a.rs` is not written");
    assert!(!project.path("a.rs").exists());
}

#[test]
fn an_answer_that_still_fails_is_shown_as_a_failure_and_replaces_no_file() {
    let (project, provider) = (Project::new(), answers(&[WRONG, WRONG]));
    project.write("a.rs", "kept");
    let ran = provider.run(&project, "code 'Count' --tries 2 --out a.rs").exits(1);
    ran.prints(WRONG).says("after 2 attempts").says("mismatched types");
    assert_eq!(project.read("a.rs"), "kept");
}

#[test]
fn the_run_and_the_judge_send_an_answer_back_too() {
    let verdict = |passed| Answer::text(json!({ "reason": "It must count.", "passed": passed }));
    let python = |code| Answer::code("python", code);
    let script = [python("print(1 // 0)"), verdict(false), python("print(1)"), verdict(true)];
    let provider = Provider::start(Api::Anthropic, script);

    provider.run(&crate::check::project(), "code 'Say one' --out a.py --run --judge").exits(0);

    let asked = provider.asked();
    assert!(asked[0].system.contains("code in python") && asked[1].last().contains("Say one"));
    assert!(["ZeroDivisionError", "It must count."].iter().all(|it| asked[2].last().contains(it)));
}

#[test]
fn the_docs_are_in_the_prompt_and_only_their_own_host_may_be_fetched() {
    let (project, docs, other) = (Project::new(), Site::start(), Site::start());
    docs.serve("/llms.txt", Reply::ok("text/plain", "# Widgets")).page("/api", "<p>Call spin.</p>");
    project.write("notes.md", format!("See {}", other.url("/")));
    let fetch = Answer::call("fetch_page", json!({ "url": docs.url("/api") }))
        .and_call("fetch_page", json!({ "url": other.url("/") }));
    let provider = Provider::start(Api::Anthropic, [fetch, Answer::code("rust", RIGHT)]);

    let command = format!("code 'Spin' --docs {} --docs notes.md", docs.url("/llms.txt"));
    provider.run(&project, &command).exits(0);

    let asked = provider.asked();
    assert!(asked[0].system.contains("# Widgets") && asked[0].system.contains("See http"));
    let seen = asked[1].observations();
    assert_eq!(
        (&seen[0]["data"]["text"], &seen[1]["status"]),
        (&json!("Call spin."), &json!("error"))
    );
    assert!(other.visits().is_empty());
}

#[test]
fn what_cannot_work_is_refused_before_any_tokens_are_spent() {
    let (project, provider, site) = (Project::new(), answers(&[]), Site::start());
    project.write("long.txt", "word ".repeat(100_000));
    provider.run(&project, "code ' '").exits(2).says("the task is empty");
    provider.run(&project, "code x --out gone/a.rs").exits(2).says("folder does not exist");
    provider.run(&project, "code x --docs gone.txt").exits(1).says("cannot read `gone.txt`");
    provider.run(&project, "code x --docs long.txt").exits(1).says("--context-tokens");
    provider.run(&project, &format!("code x --docs {}", site.url("/gone"))).exits(1).says("404");
    assert!(provider.asked().is_empty());
}
