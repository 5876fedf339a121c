//! Servers that follow OpenAI, each in its own way.

use serde_json::{Value, json};

use super::{EXTRACT, configure, project};
use crate::support::site::{Reply, Site, Visit};
use crate::support::{CommandExt, Project, Ran};

fn events(events: impl IntoIterator<Item = Value>) -> Reply {
    Reply::ok(
        "text/event-stream",
        events.into_iter().map(|it| format!("data: {it}\n\n")).collect::<String>(),
    )
}

fn chat(deltas: &[Value], reason: &str) -> Reply {
    let choices =
        deltas.iter().map(|it| json!({ "delta": it })).chain([json!({ "finish_reason": reason })]);
    events(choices.map(|it| json!({ "choices": [it] })))
}

fn said(text: &str) -> Reply {
    chat(&[json!({ "content": text })], "stop")
}

fn refusal(message: Value) -> Reply {
    Reply::json(json!({ "error": { "message": message } })).with_status(400)
}

fn body(visit: &Visit) -> Value {
    visit.body.as_ref().unwrap().parse().unwrap()
}

fn run(site: &Site, project: &Project, arguments: &str) -> Ran {
    let mut command = project.command(&format!("{arguments} --model openai:any"));
    command.env("OPENAI_BASE_URL", site.url("/v1/?api-version=7")).ran()
}

#[test]
fn a_refused_parameter_is_dropped_or_swapped_once() {
    for (parameter, message) in [
        ("response_format", json!("This response_format type is unavailable now")),
        (
            "max_completion_tokens",
            json!({ "message": "The valid range of max_tokens is [1, 8192]" }),
        ),
        (
            "max_completion_tokens",
            json!({ "detail": [{ "type": "extra_forbidden", "loc": ["body", "max_completion_tokens"] }] }),
        ),
        (
            "max_completion_tokens",
            json!(
                "This model's maximum context length is 8192 tokens. You requested 16050 (50 in the messages, 16000 in the completion)."
            ),
        ),
        ("stream_options", json!("Unknown parameter: stream_options")),
        ("reasoning_effort", json!("Unsupported parameter: 'reasoning_effort'")),
    ] {
        let (site, project) = (Site::start(), project(3));
        configure(&project, "openai", "concurrency = 1\neffort = 'low'");
        site.otherwise(move |visit| match body(visit).get(parameter) {
            Some(_) => refusal(message.clone()),
            None => said(r#"{"name": "Zoë"}"#),
        });
        let ran = run(&site, &project, EXTRACT).exits(0);
        assert_eq!(ran.stderr.matches("warning").count(), 1, "{ran}");
        assert_eq!(site.visits_to("/v1/chat/completions?api-version=7").len(), 4, "{parameter}");
    }
}

#[test]
fn an_unknown_finish_reason_is_no_success() {
    let site = Site::start();
    site.otherwise(|_| chat(&[json!({ "content": r#"{"name": "Zoë"}"# })], "recitation"));
    assert_eq!(run(&site, &project(1), EXTRACT).says("`recitation`").stdout, "");
}

#[test]
fn calls_with_one_index_stay_apart_and_what_the_server_needs_goes_back() {
    let call = |id: &str| json!({ "index": 0, "id": id, "function": { "name": "read_file", "arguments": json!({ "path": id }).to_string() } });
    let mut signed = call("a");
    signed["extra_content"] = json!({ "google": { "thought_signature": "c2ln" } });
    let deltas = [
        json!({ "reasoning_content": "Both " }),
        json!({ "reasoning_content": "files.", "tool_calls": [signed, call("b")] }),
    ];
    let site = Site::start();
    site.script("/v1/chat/completions?api-version=7", [chat(&deltas, "tool_calls"), said("Done.")]);

    run(&site, &Project::new(), "agent go").exits(0).prints("Done.");

    let sent = body(&site.visits()[1]);
    let turn = &sent["messages"][2];
    assert_eq!(turn["reasoning_content"], "Both files.");
    assert_eq!(turn["tool_calls"][0]["extra_content"], signed["extra_content"]);
    assert_eq!(turn["tool_calls"][1]["function"]["arguments"], r#"{"path":"b"}"#);
    assert_eq!(sent.get("reasoning_effort"), None);
}

#[test]
fn the_agent_moves_to_the_responses_api_when_the_server_names_it() {
    let response = |items: &[Value], text: &str| {
        let done =
            items.iter().map(|it| json!({ "type": "response.output_item.done", "item": it }));
        let usage = json!({ "usage": { "input_tokens": 70, "output_tokens": 7 } });
        let rest = [
            json!({ "type": "response.output_text.delta", "delta": text }),
            json!({ "type": "response.completed", "response": usage }),
        ];
        events(done.chain(rest))
    };
    let output = [
        json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2Vj" }),
        json!({ "type": "function_call", "call_id": "c1", "name": "read_file", "arguments": r#"{"path":"a.txt"}"# }),
    ];
    let (site, project) = (Site::start(), Project::new());
    site.otherwise(|_| {
        refusal(json!(
            "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
        ))
    });
    site.script(
        "/v1/responses?api-version=7",
        [response(&output, ""), response(&[], "It says hello.")],
    );

    run(&site, project.write("a.txt", "hello"), "agent go --allow-read .")
        .exits(0)
        .prints("It says hello.");

    let [_, first, second] = site.visits().try_into().unwrap();
    assert_eq!(
        (&body(&first)["store"], &body(&first)["tools"][0]["type"]),
        (&json!(false), &json!("function"))
    );
    let input = body(&second)["input"].as_array().unwrap().clone();
    assert_eq!(input[1..3], output);
    assert!(input[3]["call_id"] == "c1" && input[3]["output"].as_str().unwrap().contains("hello"));
}

#[test]
fn a_response_that_is_not_complete_gives_no_record() {
    let (site, project) = (Site::start(), project(1));
    configure(&project, "openai", "api = 'responses'");
    let cut = json!({ "type": "response.incomplete", "response": { "incomplete_details": { "reason": "max_output_tokens" } } });
    site.otherwise(move |_| {
        events([
            json!({ "type": "response.output_text.delta", "delta": r#"{"name": "Zo"}"# }),
            cut.clone(),
        ])
    });
    assert_eq!(run(&site, &project, EXTRACT).says("cut off").stdout, "");
    assert_eq!(body(&site.visits()[0])["text"]["format"]["type"], "json_schema");
}
