//! The chat completions API of OpenAI, and of the servers that follow it.

use serde_json::{Map, Value, json};

use super::openai::Parameters;
use super::{Draft, Failure, arguments, as_object, items, or_placeholder, text_of};
use crate::portable::tool_parameters;
use crate::{Error, Message, Reply, Request, ToolCall};

const FINISHED: &[&str] =
    &["stop", "tool_calls", "function_call", "end_turn", "stop_sequence", "eos", "eos_token"];

pub(super) fn body(request: &Request, parameters: &Parameters<'_>) -> Value {
    let system = Some(request.instructions()).filter(|system| !system.trim().is_empty());
    let system = system.map(|system| json!({ "role": "system", "content": system }));
    let messages = system.into_iter().chain(request.messages.iter().flat_map(messages));
    let mut body = json!({ "model": parameters.model, "messages": messages.collect::<Value>(), "stream": true });
    if let Some((name, tokens)) = parameters.limit {
        body[name] = tokens.into();
    }
    if parameters.asks_usage {
        body["stream_options"]["include_usage"] = true.into();
    }
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            json!({ "type": "function", "function": {
                "name": tool.name,
                "description": tool.description,
                "parameters": tool_parameters(&tool.parameters),
            }})
        });
        body["tools"] = tools.collect();
    }
    if let Some(effort) = parameters.effort {
        body["reasoning_effort"] = json!(effort);
    }
    if let Some(strict) = parameters.strict {
        let format = json!({ "name": "reply", "schema": strict.schema, "strict": true });
        body["response_format"] = json!({ "type": "json_schema", "json_schema": format });
    }
    body
}

fn messages(message: &Message) -> Vec<Value> {
    match message {
        Message::User(text) => vec![json!({ "role": "user", "content": or_placeholder(text) })],
        Message::Assistant(reply) => vec![assistant(reply)],
        Message::Results(results) => (results.iter())
            .map(|it| json!({ "role": "tool", "tool_call_id": it.id, "content": it.content }))
            .collect(),
    }
}

fn assistant(reply: &Reply) -> Value {
    let native = reply.native.as_ref().unwrap_or(&Value::Null);
    let mut message = json!({ "role": "assistant", "content": or_placeholder(&reply.text) });
    if !reply.calls.is_empty() {
        let calls = reply.calls.iter().enumerate().map(|(nth, call)| {
            let function =
                json!({ "name": call.name, "arguments": as_object(&call.arguments).to_string() });
            let mut call = json!({ "id": call.id, "type": "function", "function": function });
            if let extra @ Value::Object(_) = &native["calls"][nth] {
                call["extra_content"] = extra.clone();
            }
            call
        });
        message["tool_calls"] = calls.collect();
        message["content"] = json!(Some(&reply.text).filter(|text| !text.is_empty()));
    }
    for name in ["reasoning_details", "reasoning_content", "extra_content"] {
        if let Some(value) = native.get(name) {
            message[name] = value.clone();
        }
    }
    message
}

/// The chunks of one reply, put together.
#[derive(Default)]
pub(super) struct Stream {
    calls: Vec<PartialCall>,
    refusal: String,
    /// What OpenRouter, DeepSeek and Gemini need back.
    reasoning_details: Vec<Value>,
    reasoning_content: Option<String>,
    extra_content: Option<Value>,
    finish_reason: String,
}

#[derive(Default)]
struct PartialCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    extra_content: Value,
}

impl Stream {
    pub(super) fn apply(&mut self, chunk: &Value, draft: &mut Draft<'_>) {
        if let Some(input_tokens) = chunk["usage"]["prompt_tokens"].as_u64() {
            draft.usage.input_tokens = input_tokens;
            draft.usage.output_tokens = chunk["usage"]["completion_tokens"].as_u64().unwrap_or(0);
        }
        let choice = &chunk["choices"][0];
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
            self.finish_reason = reason.to_lowercase();
        }
        let delta = &choice["delta"];
        draft.say(text_of(&delta["content"]));
        self.refusal.push_str(text_of(&delta["refusal"]));
        self.reasoning_details.extend(items(&delta["reasoning_details"]).cloned());
        if let Some(reasoning) = delta["reasoning_content"].as_str() {
            self.reasoning_content.get_or_insert_default().push_str(reasoning);
        }
        if delta["extra_content"].is_object() {
            self.extra_content = Some(delta["extra_content"].clone());
        }
        items(&delta["tool_calls"]).for_each(|fragment| self.extend_call(fragment));
    }

    fn extend_call(&mut self, fragment: &Value) {
        let (function, index) = (&fragment["function"], fragment["index"].as_u64());
        let (id, name) = (text_of(&fragment["id"]), text_of(&function["name"]));
        // Some servers give all calls one index or none, and some repeat the name in each fragment.
        let starts_another = |call: &PartialCall| {
            let is_whole = || serde_json::from_str::<Value>(&call.arguments).is_ok();
            !name.is_empty()
                && !call.name.is_empty()
                && (name != call.name || if id.is_empty() { is_whole() } else { id != call.id })
        };
        let open = self.calls.iter().rposition(|call| call.index == index || index.is_none());
        let call = match open.filter(|&at| !starts_another(&self.calls[at])) {
            Some(at) => &mut self.calls[at],
            None => self.calls.push_mut(PartialCall { index, ..PartialCall::default() }),
        };
        for (field, given) in [(&mut call.id, id), (&mut call.name, name)] {
            if !given.is_empty() {
                *field = given.into();
            }
        }
        call.arguments.push_str(text_of(&function["arguments"]));
        if fragment["extra_content"].is_object() {
            call.extra_content = fragment["extra_content"].clone();
        }
    }

    pub(super) fn finish(self, reply: &mut Reply) -> Result<(), Failure> {
        if !self.refusal.is_empty() && !self.finish_reason.is_empty() {
            return Err(Error::Refused(self.refusal).into());
        }
        if !FINISHED.contains(&&*self.finish_reason) {
            return Err(Failure::of_ending(&self.finish_reason));
        }
        // Local servers may leave the model's thinking in the text.
        if let Some(thinking) = reply.text.trim_start().strip_prefix("<think>")
            && let Some((_, answer)) = thinking.split_once("</think>")
        {
            reply.text = answer.trim_start().to_owned();
        }
        let extras: Vec<_> = self.calls.iter().map(|it| it.extra_content.clone()).collect();
        let kept = [
            ("calls", extras.iter().any(Value::is_object).then(|| extras.into())),
            (
                "reasoning_details",
                (!self.reasoning_details.is_empty()).then(|| self.reasoning_details.into()),
            ),
            ("reasoning_content", self.reasoning_content.map(Value::from)),
            ("extra_content", self.extra_content),
        ];
        let native: Map<_, _> =
            kept.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect();
        reply.native = (!native.is_empty()).then(|| native.into());
        reply.calls = (self.calls.into_iter())
            .map(|it| ToolCall { id: it.id, name: it.name, arguments: arguments(&it.arguments) })
            .collect();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Key;

    #[test]
    fn the_habits_of_local_servers_are_understood() {
        let (mut stream, mut draft) = (Stream::default(), Draft::new(&|_| {}));
        for delta in [
            json!({ "content": "<think>hm</think>\nLooking." }),
            json!({ "tool_calls": [{ "function": { "name": "a", "arguments": "{\"x\"" } }] }),
            json!({ "tool_calls": [{ "function": { "arguments": ":1}" } }] }),
            json!({ "tool_calls": [{ "function": { "name": "b", "arguments": "{oops" } }] }),
        ] {
            stream.apply(&json!({ "choices": [{ "delta": delta }] }), &mut draft);
        }
        stream.apply(&json!({ "choices": [{ "finish_reason": "stop" }] }), &mut draft);
        stream.finish(&mut draft.reply).unwrap();
        let (reply, _) = draft.finish(&Key::default());
        assert_eq!(reply.to_string(), "Looking.\n[call] a {\"x\":1}\n[call] b \"{oops\"");
        assert_ne!(reply.calls[0].id, reply.calls[1].id);
    }
}
