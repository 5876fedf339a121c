//! The providers, as `trommel extract --direct` meets them.

mod servers;

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::provider::{Answer, Api, KEY, Provider};
use crate::support::{CommandExt, Project};

const EXTRACT: &str =
    "extract in.txt --as lines --direct --schema schema.json --report report.json";

/// A project with `lines` inputs, and a schema that no provider takes as it is.
fn project(lines: usize) -> Project {
    let schema = json!({
        "type": "object",
        "properties": {
            "name": { "$ref": "#/$defs/Name" },
            "age": { "oneOf": [{ "type": "integer", "minimum": 0 }, { "const": "unknown" }] },
        },
        "required": ["name"],
        "$defs": { "Name": { "type": "string", "minLength": 1 } },
    });
    let project = Project::new();
    project.write("schema.json", schema.to_string());
    project.write("in.txt", (0..lines).map(|n| format!("Zoë number {n}\n")).collect::<String>());
    project
}

fn record() -> Answer {
    Answer::text(json!({ "name": "Zoë", "age": null }))
}

fn configure(project: &Project, provider: &str, settings: &str) {
    let config = format!("[providers.{provider}]\n{settings}");
    std::fs::write(project.home().join("config.toml"), config).unwrap();
}

pub(crate) fn assert_no_key_in_journal(project: &Project) {
    let entries = std::fs::read_dir(project.path(".trommel")).unwrap();
    let files: Vec<_> = entries.map(|it| it.unwrap().path()).filter(|it| it.is_file()).collect();
    let bytes: Vec<_> = files.iter().flat_map(|file| std::fs::read(file).unwrap()).collect();
    let text = String::from_utf8_lossy(&bytes);
    assert!(text.contains("test-model") && !text.contains(KEY));
}

#[test]
fn a_schema_is_made_strict_and_tokens_are_counted_as_reported() {
    for api in Api::ALL {
        let (project, provider) = (project(1), Provider::start(api, [record()]));

        let ran = provider.run(&project, EXTRACT).exits(0);

        assert_eq!(ran.records(), [json!({ "name": "Zoë" })]);
        let (asked, report) = (&provider.asked()[0], project.read_json("report.json"));
        assert_eq!(asked.schema.as_ref().unwrap()["required"], json!(["name", "age"]));
        assert_eq!([&report["model_calls"], &report["input_tokens"]], [1, asked.tokens]);
    }
}

#[test]
fn a_rate_limit_is_waited_out() {
    for api in Api::ALL {
        let (project, provider) =
            (project(1), Provider::start(api, [Answer::rate_limited(1), record()]));

        provider.run(&project, EXTRACT).exits(0);

        let asked = provider.asked();
        assert!(asked[1].at - asked[0].at >= Duration::from_secs(1));
        assert_eq!(project.read_json("report.json")["model_calls"], 1);
    }
}

#[test]
fn a_broken_stream_is_discarded_even_if_it_looks_whole() {
    for api in Api::ALL {
        let wrong = || Answer::text(json!({ "name": "Wrong" }));
        let provider = Provider::start(api, [wrong().cut(), wrong().overloaded(), record()]);

        let ran = provider.run(&project(1), EXTRACT).exits(0);

        assert_eq!(ran.records(), [json!({ "name": "Zoë" })]);
    }
}

#[test]
fn a_truncated_reply_is_feedback_and_a_refusal_quarantines_one_input() {
    for api in Api::ALL {
        let provider = Provider::start(api, [record().truncated(), record()]);
        provider.run(&project(1), EXTRACT).exits(0);
        assert!(provider.asked()[1].last().contains("cut off"));

        let (project, provider) =
            (project(2), Provider::start(api, [Answer::refusal("too sad"), record()]));
        assert_eq!(provider.run(&project, EXTRACT).exits(3).records().len(), 1);
        project.run("review").prints("too sad");
    }
}

#[test]
fn a_permanent_error_is_not_retried() {
    for (api, code) in
        [(Api::Anthropic, "enforced_spend_limit_reached"), (Api::OpenAi, "insufficient_quota")]
    {
        for (answer, said) in [
            (Answer::error(429, code, "out of credit"), "out of credit"),
            (Answer::error(404, "not_found_error", "no such model"), "check the name in `--model`"),
            (Answer::rate_limited(3600), "asked to wait 3600 s"),
        ] {
            let provider = Provider::start(api, [answer]);
            let ran = provider.run(&project(1), EXTRACT).says(said);
            assert!(ran.code != Some(0) && provider.asked().len() == 1, "{ran}");
        }
    }
}

#[test]
fn a_silent_server_is_given_up_on() {
    let (project, provider) = (project(1), Provider::start(Api::OpenAi, [record().stalled()]));
    configure(&project, "openai", "timeout_seconds = 1\nretries = 0");

    assert_eq!(provider.run(&project, EXTRACT).says("timed out after 1s").stdout, "");
}

#[test]
fn a_key_that_the_provider_quotes_is_shown_nowhere() {
    for api in Api::ALL {
        let project = project(1);
        let answer = Answer::error(401, "authentication_error", &format!("bad key {KEY}"));

        let ran = Provider::start(api, [answer]).run(&project, EXTRACT);

        ran.says("bad key ***").says("_API_KEY`");
        assert_no_key_in_journal(&project);
    }
}

#[test]
fn the_key_that_is_set_chooses_the_provider() {
    for (api, model) in [(Api::Anthropic, "claude-sonnet"), (Api::OpenAi, "gpt-")] {
        let provider = Provider::start(api, []);
        let ran = provider.command(&project(1), EXTRACT).env_remove("TROMMEL_MODEL").ran();
        ran.says(&format!("no such model: \"{model}"));
    }
}

#[test]
fn concurrent_calls_stop_at_the_budget() {
    let project = project(40);
    configure(&project, "anthropic", "max_output_tokens = 300");
    let provider = Provider::start(Api::Anthropic, []).then(|_| record());

    provider.run(&project, &format!("{EXTRACT} --token-budget 3000")).exits(3).says("budget");

    let report = project.read_json("report.json");
    let count = |name: &str| report[name].as_u64().unwrap();
    assert!(count("input_tokens") + count("output_tokens") <= 3000, "{report}");
    assert!((1..40).contains(&count("extracted")), "{report}");
    assert_eq!(count("extracted") + count("quarantined"), count("inputs"));
}

#[test]
fn calls_run_together_and_no_faster_than_configured() {
    let provider = Provider::start(Api::OpenAi, []).then(|_| record().once_asked(3));
    let project = project(3);
    configure(&project, "openai", "requests_per_minute = 60");
    let started = std::time::Instant::now();

    provider.run(&project, EXTRACT).exits(0);

    assert!(provider.asked()[2].at - started >= Duration::from_secs(2));
}

#[test]
#[cfg(unix)]
fn a_command_gets_the_conversation_and_its_failure_is_explained() {
    let with = |project: &Project, script: &str| {
        project.write("model.sh", script).run(&format!("{EXTRACT} --model 'exec:sh model.sh'"))
    };
    let answering = project(1);
    let ran = with(&answering, r#"cat > prompt.txt; echo 'Here: {"name": "Zoë"}'"#).exits(0);
    assert_eq!(ran.records(), [json!({ "name": "Zoë" })]);
    assert!(
        ["Zoë number 0", "minLength"].iter().all(|it| answering.read("prompt.txt").contains(it))
    );
    assert!(answering.read_json("report.json")["output_tokens"].as_u64() > Some(0));

    with(&project(1), "echo not logged in >&2; exit 7").says("not logged in").says("7");
}

#[test]
fn a_replay_gives_each_input_its_own_reply() {
    let recorded = project(5);
    let provider = Provider::start(Api::Anthropic, []).then(|asked| {
        let number = (0..5).find(|n| asked.last().contains(&format!("number {n}"))).unwrap();
        Answer::text(json!({ "name": "Zoë", "age": number }))
    });
    let original = provider.run(&recorded, EXTRACT).exits(0);
    let mut replay: Value = recorded.run("runs export last").exits(0).json();
    replay["entries"].as_array_mut().unwrap().reverse();
    let replayed = |lines, replay: &Value| {
        project(lines)
            .write("replay.json", replay.to_string())
            .run(&format!("{EXTRACT} --model replay:replay.json"))
    };

    assert_eq!(replayed(5, &replay).exits(0).stdout, original.stdout);
    replayed(6, &replay).says("`replay.json` has no reply for");
    replayed(5, &json!({ "version": 2 })).says("needs a newer trommel");
    project(1)
        .run(&format!("{EXTRACT} --model replay:absent.json"))
        .says("cannot read the replay file");
}

#[test]
fn a_filtered_or_oversized_input_fails_alone() {
    for (api, code, message) in [
        (Api::OpenAi, "content_filter", "The response was filtered"),
        (Api::OpenAi, "invalid_prompt", "Your prompt was flagged"),
        (Api::OpenAi, "api_error", "the input length exceeds the context length"),
        (Api::Anthropic, "invalid_request_error", "Output blocked by content filtering policy"),
    ] {
        let provider = Provider::start(api, [Answer::error(400, code, message)]).then(|_| record());
        assert_eq!(provider.run(&project(9), EXTRACT).exits(3).says(message).records().len(), 8);
    }
}

#[test]
fn a_grammar_that_is_too_large_is_left_to_validation() {
    let refusal = Answer::error(400, "invalid_request_error", "The compiled grammar is too large");
    let (project, provider) =
        (project(2), Provider::start(Api::Anthropic, [refusal]).then(|_| record()));
    configure(&project, "anthropic", "concurrency = 1");
    provider.run(&project, EXTRACT).exits(0).says("only validated");
    assert_eq!(
        provider.asked().iter().map(|it| it.schema.is_some()).collect::<Vec<_>>(),
        [true, false, false]
    );
}

#[test]
fn a_turn_of_nothing_but_thinking_is_not_sent_back_as_it_is() {
    let provider = Provider::start(Api::Anthropic, [Answer::text(""), record()]);
    provider.run(&project(1), EXTRACT).exits(0);
    assert_eq!(provider.asked()[1].body["messages"][1]["content"][1]["type"], "text");
}

#[test]
fn a_cheaper_model_does_the_reading_and_its_price_is_counted() {
    let (project, provider) = (project(1), Provider::start(Api::OpenAi, [record()]));
    let config = "reading_model = 'openai:test-model'\nprices.'openai:test-model' = { input = 1000, output = 0 }";
    std::fs::write(project.home().join("config.toml"), config).unwrap();
    provider.run(&project, &format!("{EXTRACT} --model exec:false")).exits(0).says("costing 0.");
    assert_eq!(
        project.read_json("report.json")["cost"],
        provider.asked()[0].tokens as f64 / 1000.0
    );
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_terminal_too_a_command_ends_with_the_run() {
    let project = Project::new();
    project
        .write("a.log", "a\n")
        .write("model.sh", "cat >prompt; sleep 600 & echo $! >pid; kill -KILL $(cat run); wait");
    let trommel = project.command("");
    let program = shlex::try_quote(trommel.get_program().to_str().unwrap()).unwrap();
    // Without the hang-up that the end of the terminal would send.
    let line = format!(
        "trap '' HUP; echo $$ >run; exec {program} extract a.log --fields a --direct --model 'exec:sh model.sh'"
    );
    std::process::Command::new("script")
        .args(["--quiet", "--command", &line, "/dev/null"])
        .current_dir(project.path(""))
        .env_clear()
        .envs(trommel.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .output()
        .unwrap();
    let command_line = format!("/proc/{}/cmdline", project.read("pid").trim());
    let mut pauses = (0..600).map(|_| std::thread::sleep(std::time::Duration::from_millis(100)));
    assert!(pauses.any(|()| std::fs::read(&command_line).unwrap_or_default().is_empty()));
}
