//! Anthropic's Messages API.

use std::collections::BTreeMap;

use futures::TryStreamExt;
use serde_json::{Map, Value, json};

use super::adjustment::{Adjustment, Adjustments, adjust};
use super::{Call, Draft, Endpoint, Failure, arguments, as_object, or_placeholder, text_of};
use crate::portable::{Strict, tool_parameters};
use crate::{Error, Message, Reply, Settings, ToolCall};

const VERSION: (&str, &str) = ("anthropic-version", "2026-10-21");

pub(crate) struct Anthropic {
    model: String,
    effort: Option<String>,
    adjustments: Adjustments,
    pub(super) endpoint: Endpoint,
}

impl Anthropic {
    pub(super) fn new(model: &str, endpoint: Endpoint, settings: &Settings) -> Self {
        Self {
            model: model.into(),
            effort: settings.effort.clone(),
            adjustments: Adjustments::default(),
            endpoint,
        }
    }

    pub(super) async fn answer(
        &self,
        call: Call<'_>,
        draft: &mut Draft<'_>,
    ) -> Result<(), Failure> {
        let strict = Strict::for_reply(call.request);
        let mut tried = self.adjustments.current();
        let mut stream = loop {
            let enforced = strict.as_ref().filter(|_| !tried.contains(&Adjustment::NoSchema));
            match self.read(&self.body(call, enforced), draft).await {
                Ok(stream) => break stream,
                Err(failure) => {
                    adjust(&mut tried, enforced.map(|_| Adjustment::NoSchema), failure)?
                }
            }
        };
        self.adjustments.keep(&tried, draft);
        if stream.stop["stop_reason"] == "schema_enforcement_failed" {
            // The schema is in the prompt too, and the caller validates the reply.
            draft.restart();
            stream = self.read(&self.body(call, None), draft).await?;
        }
        stream.finish(&mut draft.reply)?;
        if let Some(strict) = strict {
            strict.restore(&mut draft.reply.text);
        }
        Ok(())
    }

    async fn read(&self, body: &Value, draft: &mut Draft<'_>) -> Result<Stream, Failure> {
        let mut events = self.endpoint.post("messages", &[VERSION], body).await?;
        let mut stream = Stream { earlier: draft.usage, ..Stream::default() };
        while let Some(event) = events.try_next().await? {
            if event["type"] == "message_stop" {
                return Ok(stream);
            }
            stream.apply(&event, draft);
        }
        Err(Failure::of_ending(""))
    }

    fn body(&self, Call { request, max_output }: Call<'_>, strict: Option<&Strict>) -> Value {
        let mut body = json!({
            "model": self.model,
            "max_tokens": max_output,
            "stream": true,
            "messages": request.messages.iter().map(message).collect::<Value>(),
        });
        let cache = json!({ "type": "ephemeral" });
        let system = request.instructions();
        if !system.trim().is_empty() {
            body["system"] = json!([{ "type": "text", "text": system, "cache_control": cache }]);
        }
        // Writing to the cache costs extra, and most single questions are never followed up.
        if request.messages.len() > 1 || !request.tools.is_empty() {
            body["cache_control"] = cache;
        }
        if !request.tools.is_empty() {
            let tools = request.tools.iter().map(|tool| {
                let schema = tool_parameters(&tool.parameters);
                json!({ "name": tool.name, "description": tool.description, "input_schema": schema })
            });
            body["tools"] = tools.collect();
        }
        if let Some(effort) = &self.effort {
            body["output_config"]["effort"] = json!(effort);
        }
        if let Some(strict) = strict {
            body["output_config"]["format"] =
                json!({ "type": "json_schema", "schema": strict.schema });
        }
        body
    }
}

fn message(message: &Message) -> Value {
    match message {
        Message::User(text) => json!({ "role": "user", "content": or_placeholder(text) }),
        Message::Assistant(reply) => json!({ "role": "assistant", "content": content(reply) }),
        Message::Results(results) => {
            let blocks = results.iter().map(|result| {
                json!({
                    "type": "tool_result",
                    "tool_use_id": result.id,
                    "content": or_placeholder(&result.content),
                    "is_error": result.is_error,
                })
            });
            json!({ "role": "user", "content": blocks.collect::<Value>() })
        }
    }
}

fn content(reply: &Reply) -> Value {
    if let Some(blocks) = reply.native.as_ref().and_then(|native| native.get("content")) {
        return blocks.clone();
    }
    let text = (reply.calls.is_empty() || !reply.text.trim().is_empty())
        .then(|| json!({ "type": "text", "text": or_placeholder(&reply.text) }));
    let calls = reply.calls.iter().map(|call| {
        let input = as_object(&call.arguments);
        json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": input })
    });
    text.into_iter().chain(calls).collect()
}

/// The events of one reply, put together.
#[derive(Default)]
struct Stream {
    blocks: BTreeMap<u64, Block>,
    /// The latest of each count, as they are cumulative.
    counts: Map<String, Value>,
    /// What a discarded reply to the same call cost.
    earlier: crate::Usage,
    stop: Value,
}

#[derive(Default)]
struct Block {
    fields: Map<String, Value>,
    arguments: String,
}

impl Stream {
    fn apply(&mut self, event: &Value, draft: &mut Draft<'_>) {
        let index = event["index"].as_u64().unwrap_or_default();
        match text_of(&event["type"]) {
            "message_start" => self.count(&event["message"]["usage"], draft),
            "content_block_start" => {
                let fields = event["content_block"].as_object().cloned().unwrap_or_default();
                self.blocks.insert(index, Block { fields, ..Block::default() });
                draft.say(text_of(&event["content_block"]["text"]));
            }
            "content_block_delta" => {
                if let Some(block) = self.blocks.get_mut(&index) {
                    block.extend(&event["delta"]);
                    draft.say(text_of(&event["delta"]["text"]));
                }
            }
            "message_delta" => {
                self.stop = event["delta"].clone();
                self.count(&event["usage"], draft);
            }
            _ => {}
        }
    }

    fn count(&mut self, usage: &Value, draft: &mut Draft<'_>) {
        let reported = usage.as_object().into_iter().flatten().filter(|(_, count)| count.is_u64());
        self.counts.extend(reported.map(|(name, count)| (name.clone(), count.clone())));
        let count = |name: &str| self.counts.get(name).and_then(Value::as_u64).unwrap_or_default();
        let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        draft.usage.input_tokens = inputs.map(count).into_iter().fold(0, u64::saturating_add);
        draft.usage.output_tokens = count("output_tokens");
        draft.usage += self.earlier;
    }

    fn finish(self, reply: &mut Reply) -> Result<(), Failure> {
        match text_of(&self.stop["stop_reason"]) {
            "end_turn" | "stop_sequence" | "tool_use" => {}
            "refusal" => {
                let details = &self.stop["stop_details"];
                let reason = details["explanation"].as_str().or(details["category"].as_str());
                return Err(Error::Refused(reason.unwrap_or("no reason was given").into()).into());
            }
            other => return Err(Failure::of_ending(other)),
        }
        let mut content = Vec::new();
        for Block { fields, arguments: streamed } in self.blocks.into_values() {
            let mut block = Value::Object(fields);
            if block["type"] == "tool_use" {
                let arguments = if streamed.is_empty() {
                    as_object(&block["input"])
                } else {
                    arguments(&streamed)
                };
                block["input"] = as_object(&arguments);
                let (id, name) = (text_of(&block["id"]).into(), text_of(&block["name"]).into());
                reply.calls.push(ToolCall { id, name, arguments });
            }
            // The API sends empty text blocks, but does not take them back.
            if block["type"] != "text" || !text_of(&block["text"]).trim().is_empty() {
                content.push(block);
            }
        }
        // Nor does it take back a turn that ends in thinking.
        if content.last().is_some_and(|it| text_of(&it["type"]).ends_with("thinking")) {
            content.push(json!({ "type": "text", "text": or_placeholder("") }));
        }
        reply.native = (!content.is_empty()).then(|| json!({ "content": content }));
        Ok(())
    }
}

impl Block {
    fn extend(&mut self, delta: &Value) {
        self.arguments.push_str(text_of(&delta["partial_json"]));
        for name in ["text", "thinking", "signature"] {
            let Some(more) = delta[name].as_str() else { continue };
            match self.fields.entry(name).or_insert(Value::Null) {
                Value::String(text) => text.push_str(more),
                other => *other = more.into(),
            }
        }
    }
}
