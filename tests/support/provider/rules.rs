//! What the real providers refuse.

use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use http::HeaderMap;
use serde_json::{Value, json};

use super::{Api, Asked, KEY};

pub(super) const MODEL: &str = "test-model";
pub(super) const THINKING: &str = "Let me see.";

const CONTEXT_TOKENS: usize = 200_000;
const OUTPUT_TOKENS: u64 = 128_000;

/// The request, or the status and message that refuse it.
pub(super) fn admit(
    api: Api,
    path: &str,
    headers: &HeaderMap,
    body: &str,
) -> Result<Asked, (u16, String)> {
    let header = |name| headers.get(name).map_or("", |value| value.to_str().unwrap());
    if path != if api == Api::Anthropic { "/v1/messages" } else { "/v1/chat/completions" } {
        return Err((404, format!("no such path: {path}")));
    }
    if header("authorization") != format!("Bearer {KEY}") {
        return Err((401, format!("incorrect key: {}", header("authorization"))));
    }
    if api == Api::Anthropic && header("anthropic-version") != "2026-10-21" {
        return Err((400, "anthropic-version is missing or unknown".into()));
    }
    let body: Value = serde_json::from_str(body).map_err(|error| (400, error.to_string()))?;
    if body["model"] != MODEL {
        return Err((404, format!("no such model: {}", body["model"])));
    }
    read(api, body).map_err(|error| (400, format!("{error:#}")))
}

fn read(api: Api, body: Value) -> Result<Asked> {
    let mut asked = Asked {
        body: body.clone(),
        system: String::new(),
        messages: Vec::new(),
        tools: Vec::new(),
        schema: None,
        tokens: 0,
        at: Instant::now(),
    };
    ensure!(body["stream"] == true, "this fake only streams");
    ensure!(!list(&body["messages"]).is_empty(), "there are no messages");
    match api {
        Api::Anthropic => anthropic(&body, &mut asked)?,
        Api::OpenAi => chat(&body, &mut asked)?,
    }
    for name in &asked.tools {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
        ensure!(is_plain && (1..=64).contains(&name.len()), "invalid tool name {name}");
        ensure!(asked.tools.iter().filter(|it| *it == name).count() == 1, "two tools named {name}");
    }
    if let Some(schema) = &asked.schema {
        ensure!(schema["type"] == "object", "the schema's root must be an object");
        strict(api, schema)?;
    }
    asked.tokens = (asked.text().len() + body["tools"].to_string().len()) / 4;
    ensure!(asked.tokens <= CONTEXT_TOKENS, "prompt is too long: over the maximum context length");
    Ok(asked)
}

fn anthropic(body: &Value, asked: &mut Asked) -> Result<()> {
    fields(body, "max_tokens", "system output_config cache_control")?;
    ensure!(
        body.to_string().matches(r#""cache_control":{"#).count() <= 4,
        "too many cache markers"
    );
    asked.system = blocks(&body["system"]).iter().map(|block| text(&block["text"])).collect();
    asked.schema = body.pointer("/output_config/format/schema").cloned();
    for tool in list(&body["tools"]) {
        ensure!(tool["input_schema"]["type"] == "object", "input_schema must be of an object");
        asked.tools.push(text(&tool["name"]));
    }
    let messages = list(&body["messages"]);
    ensure!(messages.last().unwrap()["role"] == "user", "the last message must be the user's");
    let mut unanswered = BTreeSet::new();
    for (index, message) in messages.iter().enumerate() {
        let (role, blocks) = (text(&message["role"]), blocks(&message["content"]));
        ensure!(role == "user" || role == "assistant", "unknown role {role}");
        ensure!(!blocks.is_empty(), "a message is empty");
        if role == "assistant" {
            let signature = signature(body, &messages[..index]);
            let signed =
                json!({ "type": "thinking", "thinking": THINKING, "signature": signature });
            ensure!(
                blocks[0] == signed,
                "thinking is missing or altered, or what precedes it changed"
            );
        }
        let results = blocks.iter().take_while(|block| block["type"] == "tool_result").count();
        for result in &blocks[..results] {
            ensure!(unanswered.remove(&text(&result["tool_use_id"])), "a result has an unknown id");
            asked.messages.push(("tool".into(), text(&result["content"])));
        }
        ensure!(unanswered.is_empty(), "calls without a result: {unanswered:?}");
        for block in &blocks[results..] {
            match &*text(&block["type"]) {
                "text" => ensure!(!text(&block["text"]).trim().is_empty(), "a text block is empty"),
                "tool_use" => {
                    ensure!(block["input"].is_object(), "tool_use.input must be an object");
                    unanswered.insert(text(&block["id"]));
                }
                "thinking" => {}
                other => bail!("a {other} block is out of place"),
            }
        }
        if results < blocks.len() {
            asked.messages.push((role, blocks.iter().map(|block| text(&block["text"])).collect()));
        }
    }
    Ok(())
}

/// Binds a reply's thinking to all that came before it.
pub(super) fn signature(body: &Value, earlier: &[Value]) -> String {
    let signed = json!([body["system"], body["tools"], earlier]).to_string();
    blake3::hash(signed.as_bytes()).to_string()
}

fn chat(body: &Value, asked: &mut Asked) -> Result<()> {
    fields(body, "max_completion_tokens", "stream_options reasoning_effort response_format")?;
    for tool in list(&body["tools"]) {
        ensure!(tool["function"]["parameters"]["type"] == "object", "parameters must be an object");
        asked.tools.push(text(&tool["function"]["name"]));
    }
    if let Some(format) = body.pointer("/response_format/json_schema") {
        ensure!(format["name"].is_string(), "json_schema needs a name");
        asked.schema = Some(format["schema"].clone());
    }
    let mut unanswered = BTreeSet::new();
    for message in list(&body["messages"]) {
        let (role, calls) = (text(&message["role"]), list(&message["tool_calls"]));
        ensure!(message["content"].is_string() || !calls.is_empty(), "a message has no content");
        match &*role {
            "tool" => {
                ensure!(unanswered.remove(&text(&message["tool_call_id"])), "unknown call id")
            }
            "system" | "user" | "assistant" => {
                ensure!(unanswered.is_empty(), "a call has no result")
            }
            _ => bail!("unknown role {role}"),
        }
        for call in calls {
            ensure!(call["function"]["arguments"].is_string(), "arguments must be a string");
            unanswered.insert(text(&call["id"]));
        }
        match &*role {
            "system" => asked.system = text(&message["content"]),
            _ => asked.messages.push((role, text(&message["content"]))),
        }
    }
    ensure!(unanswered.is_empty(), "calls without a result: {unanswered:?}");
    Ok(())
}

/// Sampling parameters, forced tools and the like are refused by not being listed.
fn fields(body: &Value, limit: &str, own: &str) -> Result<()> {
    let known = format!("model messages stream tools {limit} {own}");
    for name in body.as_object().context("the body is not an object")?.keys() {
        ensure!(known.split(' ').any(|it| it == name), "unsupported field {name}");
    }
    let tokens = body[limit].as_u64().with_context(|| format!("{limit} is required"))?;
    ensure!((1..=OUTPUT_TOKENS).contains(&tokens), "{limit} is out of range");
    Ok(())
}

fn strict(api: Api, schema: &Value) -> Result<()> {
    let refused = match api {
        Api::Anthropic => {
            "$ref oneOf not minimum maximum exclusiveMinimum exclusiveMaximum multipleOf \
            minLength maxLength minItems maxItems uniqueItems contains"
        }
        Api::OpenAi => {
            "oneOf allOf not if dependentRequired dependentSchemas patternProperties \
            propertyNames minProperties maxProperties prefixItems contains uniqueItems unevaluatedProperties"
        }
    };
    for keyword in refused.split(' ') {
        ensure!(schema.get(keyword).is_none(), "a strict schema cannot have {keyword}");
    }
    ensure!(schema.get("anyOf").is_some() != schema.get("type").is_some(), "give type or anyOf");
    ensure!(
        !list(&schema["enum"]).iter().any(|it| it.is_array() || it.is_object()),
        "complex enum"
    );
    if schema["type"] == "object" {
        ensure!(schema["additionalProperties"] == false, "additionalProperties must be false");
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let is_required = list(&schema["required"]).contains(&json!(name));
        ensure!(api == Api::Anthropic || is_required, "{name} must be required");
        strict(api, property)?;
    }
    list(&schema["anyOf"]).iter().chain(schema.get("items")).try_for_each(|it| strict(api, it))
}

fn blocks(content: &Value) -> Vec<Value> {
    match content {
        Value::String(text) => vec![json!({ "type": "text", "text": text })],
        _ => list(content).to_vec(),
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
