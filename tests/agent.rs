//! `trommel agent`, against a scripted provider.

mod input;
mod memory;
mod tools;

use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use crate::support::provider::{Answer, Api, KEY, Provider};
use crate::support::site::{Reply, Site};
use crate::support::{CommandExt, Project};

fn feed(titles: &[&str]) -> Reply {
    let items: String =
        titles.iter().map(|it| format!("<item><title>{it}</title></item>")).collect();
    let feed = format!("<rss version=\"2.0\"><channel><title>News</title>{items}</channel></rss>");
    Reply::ok("application/rss+xml", feed)
}

fn fetch(site: &Site, path: &str) -> Answer {
    Answer::call("fetch_rss_feed", json!({ "url": site.url(path) }))
}

fn read(path: &str) -> Answer {
    Answer::call("read_file", json!({ "path": path }))
}

#[test]
fn the_model_sees_what_went_wrong_and_corrects_itself() {
    for api in Api::ALL {
        let (project, site) = (Project::new(), Site::start());
        site.serve("/empty", feed(&[])).serve("/good", feed(&["Rain at last"]));
        let mistakes = Answer::text("Looking.")
            .and_call("fetch_rss_feed", json!({ "address": "x" }))
            .and_call("fetch_rss_feed", json!("{\"url\": "))
            .and_call("fetch_weather", json!({}));
        let script =
            [mistakes, fetch(&site, "/empty"), fetch(&site, "/good"), Answer::text("It rains.")];
        let provider = Provider::start(api, script);

        let ran = provider.run(&project, &format!("agent 'News?' --allow-http {}", site.host()));

        let ran = ran
            .exits(0)
            .says("Looking.\n")
            .says("/good\"} -> fetched 1 of 1")
            .says("4 model calls");
        assert_eq!(ran.stdout, "It rains.\n");
        let asked = provider.asked();
        let seen: Vec<_> = asked[1..].iter().flat_map(|asked| asked.observations()).collect();
        for (seen, expected) in
            seen.iter().zip(["url", "valid JSON", "no tool called", "no entries"])
        {
            assert_eq!(seen["status"], "error");
            assert!(seen["message"].as_str().unwrap().contains(expected), "{seen}");
        }
        assert_eq!(seen[4]["data"][0]["title"], "Rain at last");
        project
            .run("runs show last --json")
            .exits(0)
            .prints("\"tool_call\"")
            .prints("Rain at last");
    }
}

#[test]
fn calls_of_one_reply_run_together_and_answer_in_order() {
    let (project, site) = (Project::new(), Site::start());
    site.serve("/a", feed(&["A"]).once_open(2)).serve("/b", feed(&["B"]).once_open(2));
    let both = fetch(&site, "/a").and_call("fetch_rss_feed", json!({ "url": site.url("/b") }));
    let provider = Provider::start(Api::Anthropic, [both, Answer::text("Done.")]);

    provider.run(&project, &format!("agent go --allow-http {}", site.host())).exits(0);

    let seen = provider.asked()[1].observations();
    assert_eq!([&seen[0]["data"][0]["title"], &seen[1]["data"][0]["title"]], ["A", "B"]);
}

#[test]
fn text_shows_before_the_reply_has_ended() {
    let project = Project::new();
    let provider = Provider::start(Api::OpenAi, [Answer::text("So far\u{1b}[2J").stalled()]);
    let mut child = provider.command(&project, "agent go").stderr(Stdio::piped()).spawn().unwrap();

    let expected = r"So far\u{1b}[2J";
    let mut shown = vec![0; expected.len()];
    let read = child.stderr.as_mut().unwrap().read_exact(&mut shown);
    child.kill().and_then(|()| child.wait()).and(read).unwrap();

    assert_eq!(String::from_utf8(shown).unwrap(), expected);
}

#[test]
fn a_reply_that_breaks_off_is_not_acted_on() {
    let project = Project::new();
    let script =
        [Answer::text("It is fi").cut(), read("a.txt").truncated(), Answer::text("It is four.")];

    let ran = Provider::start(Api::Anthropic, script).run(&project, "agent sum").exits(0);

    assert_eq!(ran.stdout, "It is four.\n");
    assert!(!ran.stderr.contains("read_file"), "{ran}");
}

#[test]
fn a_failing_call_is_made_twice_then_refused_then_ends_the_run() {
    let (project, site) = (Project::new(), Site::start());
    let call = fetch(&site, "/gone");
    let provider = Provider::start(Api::OpenAi, []).then(move |_| call.clone());

    let ran = provider.run(&project, &format!("agent go --allow-http {}", site.host()));

    ran.exits(1).says("kept repeating a call that fails").says("404");
    assert_eq!((site.visits().len(), provider.asked().len()), (2, 4));
    assert!(provider.asked()[3].last().contains("already failed twice"));
}

#[test]
fn steps_and_tokens_are_bounded_and_the_work_can_go_on() {
    let project = Project::new();
    project.write("a.txt", "apples");
    let busy = || Provider::start(Api::Anthropic, []).then(|_| read("a.txt"));

    let provider = busy();
    provider.run(&project, "agent go --allow-read . --steps 3").exits(1).says("after 3 steps");
    assert_eq!(provider.asked().len(), 3);

    let provider = busy();
    let ran = provider.run(&project, "agent go --allow-read . --token-budget 9000");
    ran.exits(3).says("token budget is spent").says("--token-budget");
    let spent: usize = provider.asked().iter().map(|asked| asked.tokens).sum();
    assert!((1..=9000).contains(&spent), "{spent}");

    let provider = Provider::start(Api::Anthropic, [Answer::text("Fruit.")]);
    provider.run(&project, "agent --continue 'And?'").exits(0).prints("Fruit.");
    assert!(provider.asked()[0].text().contains("apples"));
}

#[test]
fn an_answer_is_repaired_until_the_schema_accepts_it() {
    for api in Api::ALL {
        let project = Project::new();
        let wrong = || Answer::text(r#"{"count": "many"}"#);
        let provider =
            Provider::start(api, [wrong(), wrong(), Answer::code("json", r#"{"count": 3}"#)]);

        let ran = provider.run(&project, "agent count --fields count:number").exits(0);

        assert_eq!(ran.json(), json!({ "count": 3 }));
        let asked = provider.asked();
        assert!(asked[0].system.contains("\"count\"") && asked[1].last().contains("$.count"));
        assert_eq!(asked[2].messages.len(), 1, "the same error twice starts afresh");

        let ran = Provider::start(api, [wrong()])
            .run(&project, "agent count --fields count:number --tries 1");
        assert_eq!(ran.exits(1).says("$.count").stdout, "");
    }
}

#[test]
fn a_run_with_tool_calls_can_be_replayed() {
    let project = Project::new();
    project.write("a.txt", "apples");
    let provider = Provider::start(Api::Anthropic, [read("a.txt"), Answer::text("Fruit.")]);
    provider.run(&project, "agent look --allow-read .").exits(0);
    project.write("replay.json", project.run("runs export last").exits(0).stdout);

    let ran = project.run("agent look --allow-read . --model replay:replay.json");

    ran.exits(0).says("read_file").prints("Fruit.");
}

#[test]
fn a_key_in_a_file_reaches_neither_the_model_nor_the_journal() {
    let project = Project::new();
    project.write("settings.txt", format!("key={KEY}"));
    let provider = Provider::start(Api::OpenAi, [read("settings.txt"), Answer::text("Seen.")]);

    provider.run(&project, "agent look --allow-read .").exits(0);

    assert!(provider.asked()[1].last().contains("key=***"));
    crate::providers::assert_no_key_in_journal(&project);
}

#[test]
fn a_refused_message_is_forgotten_and_the_conversation_goes_on() {
    let project = Project::new();
    let provider =
        Provider::start(Api::Anthropic, [Answer::refusal("not that"), Answer::text("Hello.")]);

    let ran = provider.command(&project, "agent").input("\u{feff}one\r\n\r\ntwo").ran();

    assert_eq!(ran.exits(1).says("the model refused: not that").stdout, "Hello.\n");
    let asked = provider.asked();
    assert_eq!([asked[0].last(), asked[1].last()], ["one", "two"]);
}

#[test]
fn what_is_missing_is_named() {
    let project = Project::new();
    project.run("agent hello").exits(1).says("no model is configured").says("ollama:NAME");
    let provider = Provider::start(Api::OpenAi, []);
    provider.run(&project, "agent ' '").exits(2).says("the task is empty");
    provider.run(&project, "agent --continue hi").exits(1).says("no conversation to continue");
    let silent = provider.run(&project, "agent --instructions rules.md").exits(0);
    silent.says("nothing was asked").says("there is no file `rules.md`");
    provider
        .run(&project, "agent hi --context-tokens 100")
        .exits(1)
        .says("raise `--context-tokens` to");
    let long = format!("agent --context-tokens 6000 '{}'", "word ".repeat(5000));
    provider.run(&project, &long).exits(1).says("the message has about");
    project
        .run("agent hi --model 'exec:echo Hello'")
        .exits(0)
        .says("cannot call tools")
        .prints("Hello");
}
