//! What the agent remembers, and how little of it is sent.

use serde_json::{Value, json};

use super::read;
use crate::support::provider::{Answer, Api, Provider};
use crate::support::{CommandExt, Project};

#[test]
fn a_conversation_is_continued_even_with_another_provider() {
    let project = Project::new();
    let provider = Provider::start(Api::Anthropic, [Answer::text("Noted."), Answer::text("Ada.")]);
    provider.run(&project, "agent 'I am Ada'").exits(0);
    provider.run(&project, "agent --continue 'Who am I?'").exits(0).prints("Ada.");
    let texts: Vec<_> = provider.asked()[1].messages.iter().map(|it| it.1.clone()).collect();
    assert_eq!(texts, ["I am Ada", "Noted.", "Who am I?"]);

    for (api, flags) in [(Api::OpenAi, ""), (Api::Anthropic, ""), (Api::Anthropic, "--write-tools")]
    {
        let provider = Provider::start(api, [Answer::text("Still Ada.")]);
        provider.run(&project, &format!("agent --continue again {flags}")).exits(0);
        assert!(provider.asked()[0].text().contains("I am Ada"));
    }
}

#[test]
fn two_hundred_turns_stay_within_the_budget_and_keep_the_task_and_what_failed() {
    for api in Api::ALL {
        let project = Project::new();
        project.write("long.txt", "A line of the ledger, 12345.\n".repeat(400));
        let provider =
            Provider::start(api, [read("missing.txt")]).then(|asked| match asked.last() {
                // A summary that keeps nothing, and is far too long.
                _ if asked.tools.is_empty() => Answer::text("They talked. ".repeat(2000)),
                last if last.ends_with("0 please") => read("long.txt"),
                _ => Answer::text("Some words in reply. ".repeat(10)),
            });
        let turns = (2..=200).map(|turn| format!("turn {turn} please\n"));
        let input: String = ["Audit the ledger\n".into()].into_iter().chain(turns).collect();

        let mut command = provider.command(&project, "agent --allow-read . --context-tokens 6000");
        let ran = command.input(input).ran().exits(0).says("summarising");

        assert_eq!(ran.stdout.lines().count(), 200);
        let asked = provider.asked();
        let largest = asked.iter().map(|asked| asked.tokens).max().unwrap();
        assert!(largest <= 6000, "{largest}");
        let summaries = asked.iter().filter(|asked| asked.tools.is_empty()).count();
        assert!((2..40).contains(&summaries), "{summaries}");
        let last = asked.last().unwrap().text();
        for kept in ["Audit the ledger", "missing.txt", "turn 200 please"] {
            assert!(last.contains(kept), "{kept} is not in {last}");
        }
    }
}

#[test]
fn a_big_observation_is_read_whole_in_pages() {
    let project = Project::new();
    let text = "\"Zoë\" 語\n".repeat(700);
    project.write("big.txt", &text);
    let provider = Provider::start(Api::Anthropic, [read("big.txt")]).then(|asked| {
        match &asked.observations()[0]["data"]["read_observation"] {
            Value::Null => Answer::text("Read."),
            next => Answer::call("read_observation", next.clone()),
        }
    });

    provider.run(&project, "agent read --allow-read . --context-tokens 16000").exits(0);

    let pages: Vec<_> =
        provider.asked()[1..].iter().map(|it| it.observations().remove(0)).collect();
    assert!(pages.len() > 1);
    let whole: String = pages.iter().map(|page| page["data"]["page"].as_str().unwrap()).collect();
    let direct =
        project.run(&format!("call read_file '{}' --allow-read .", json!({ "path": "big.txt" })));
    assert_eq!(serde_json::from_str::<Value>(&whole).unwrap(), direct.json());
}

#[test]
fn a_model_with_a_smaller_context_gets_a_summary() {
    let project = Project::new();
    let overflow = Answer::error(400, "context_length_exceeded", "too long");
    let script =
        [Answer::text("word ".repeat(8000)), overflow, Answer::text("Gist."), Answer::text("Yes.")];
    let provider = Provider::start(Api::OpenAi, script);

    provider.command(&project, "agent").input("one\ntwo\n").ran().exits(0).prints("Yes.");

    let asked = provider.asked();
    assert!(asked[3].last().contains("Gist.") && asked[3].tokens < asked[1].tokens / 2);
}
