//! Answers as each API streams them.

use std::convert::Infallible;

use axum::body::Body;
use axum::response::Response;
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::rules::{THINKING, signature};
use super::{Answer, Api, Ending};

/// Small and odd, so that events and characters are split across chunks.
const CHUNK_BYTES: usize = 251;

pub(super) fn respond(api: Api, answer: &Answer, request: &Value, input_tokens: usize) -> Response {
    if let Ending::Rejected { status, code, retry_after } = &answer.ending {
        let mut response =
            Response::builder().status(*status).header("content-type", "application/json");
        if let Some(seconds) = retry_after {
            response = response.header("retry-after", *seconds);
        }
        return response.body(error(api, code, &answer.text).to_string().into()).unwrap();
    }
    let tokens = (input_tokens, answer.text.len() / 4 + 10);
    let (mut events, closing) = match api {
        Api::Anthropic => anthropic(answer, request, tokens),
        Api::OpenAi => chat(answer, request, tokens),
    };
    match answer.ending {
        Ending::Cut | Ending::Stalled => {}
        Ending::Overloaded => events.push(error(api, "overloaded_error", "Overloaded")),
        _ => events.extend(closing),
    }
    let text: String = events.iter().map(frame).collect();
    let chunks: Vec<_> = text.as_bytes().chunks(CHUNK_BYTES).map(<[u8]>::to_vec).collect();
    let stall = stream::pending().take(matches!(answer.ending, Ending::Stalled).into());
    let body = Body::from_stream(stream::iter(chunks).chain(stall).map(Ok::<_, Infallible>));
    Response::builder().header("content-type", "text/event-stream").body(body).unwrap()
}

fn frame(event: &Value) -> String {
    match (event.as_str(), event["type"].as_str()) {
        (Some(word), _) => format!("data: {word}\n\n"),
        (_, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
        _ => format!(": keep-alive\n\ndata: {event}\n\n"),
    }
}

fn error(api: Api, code: &str, message: &str) -> Value {
    match api {
        Api::Anthropic => {
            let error =
                json!({ "type": code, "message": message, "details": { "error_code": code } });
            json!({ "type": "error", "error": error })
        }
        Api::OpenAi => json!({ "error": { "message": message, "type": code, "code": code } }),
    }
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

/// The calls with ids that are unique in the conversation, and arguments as text. A string stands
/// for itself, so that a test can send what is not JSON.
fn calls<'a>(
    answer: &'a Answer,
    request: &Value,
) -> impl Iterator<Item = (String, &'a str, String)> {
    let turn = request["messages"].as_array().map_or(0, Vec::len);
    answer.calls.iter().enumerate().map(move |(index, (name, arguments))| {
        let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
        (format!("call_{turn}_{index}"), name.as_str(), arguments)
    })
}

/// The events that carry the content, and those that close the stream.
fn anthropic(
    answer: &Answer,
    request: &Value,
    (input, output): (usize, usize),
) -> (Vec<Value>, Vec<Value>) {
    let signature = signature(request, request["messages"].as_array().unwrap());
    let mut blocks = vec![(
        json!({ "type": "thinking", "thinking": "" }),
        [
            json!({ "type": "thinking_delta", "thinking": THINKING }),
            json!({ "type": "signature_delta", "signature": signature }),
        ],
    )];
    if !matches!(answer.ending, Ending::Refused) {
        let deltas = halves(&answer.text).map(|text| json!({ "type": "text_delta", "text": text }));
        blocks.push((json!({ "type": "text", "text": "" }), deltas));
    }
    for (id, name, arguments) in calls(answer, request) {
        let deltas =
            halves(&arguments).map(|it| json!({ "type": "input_json_delta", "partial_json": it }));
        blocks.push((json!({ "type": "tool_use", "id": id, "name": name, "input": {} }), deltas));
    }
    let usage = json!({
        "input_tokens": input - input / 2,
        "cache_read_input_tokens": input / 2,
        "cache_creation_input_tokens": null,
        "output_tokens": 1,
    });
    let mut events = vec![
        json!({ "type": "message_start", "message": { "usage": usage } }),
        json!({ "type": "ping" }),
    ];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events
            .push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
        events.extend(
            deltas.map(|it| json!({ "type": "content_block_delta", "index": index, "delta": it })),
        );
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    let stop = match answer.ending {
        Ending::Truncated => json!({ "stop_reason": "max_tokens" }),
        Ending::Refused => {
            json!({ "stop_reason": "refusal", "stop_details": { "explanation": answer.text } })
        }
        _ if answer.calls.is_empty() => json!({ "stop_reason": "end_turn" }),
        _ => json!({ "stop_reason": "tool_use" }),
    };
    let usage = json!({ "input_tokens": null, "output_tokens": output });
    let delta = json!({ "type": "message_delta", "delta": stop, "usage": usage });
    (events, vec![delta, json!({ "type": "message_stop" })])
}

fn chat(
    answer: &Answer,
    request: &Value,
    (input, output): (usize, usize),
) -> (Vec<Value>, Vec<Value>) {
    let field = if matches!(answer.ending, Ending::Refused) { "refusal" } else { "content" };
    let mut deltas = halves(&answer.text).map(|text| json!({ field: text })).to_vec();
    for (index, (id, name, arguments)) in calls(answer, request).enumerate() {
        let [first, second] = halves(&arguments);
        let function = json!({ "name": name, "arguments": first });
        deltas.push(json!({ "tool_calls": [{ "index": index, "id": id, "function": function }] }));
        deltas.push(
            json!({ "tool_calls": [{ "index": index, "function": { "arguments": second } }] }),
        );
    }
    let reason = match answer.ending {
        Ending::Truncated => "length",
        _ if answer.calls.is_empty() => "stop",
        _ => "tool_calls",
    };
    let mut closing = vec![json!({ "choices": [{ "delta": {}, "finish_reason": reason }] })];
    if request["stream_options"]["include_usage"] == true {
        let usage = json!({ "prompt_tokens": input, "completion_tokens": output });
        closing.push(json!({ "choices": [], "usage": usage }));
    }
    closing.push(json!("[DONE]"));
    let chunk = |delta| json!({ "choices": [{ "delta": delta, "finish_reason": null }] });
    (deltas.into_iter().map(chunk).collect(), closing)
}
