//! The chat completions API of OpenAI, and of the servers that follow it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::TryStreamExt;
use serde_json::{Value, json};

use super::{Call, Draft, Endpoint, Failure, arguments, as_object, or_placeholder, text_of};
use crate::portable::{Strict, tool_parameters};
use crate::{Error, Message, Reply, Settings, ToolCall};

pub(crate) struct Chat {
    model: String,
    /// Servers disagree on the name of the output limit.
    limit_field: &'static str,
    effort: Option<String>,
    /// How many of [`Self::efforts_with_tools`] the server has turned down.
    efforts_refused: AtomicUsize,
    pub(super) endpoint: Endpoint,
}

impl Chat {
    pub(super) fn new(
        model: &str,
        endpoint: Endpoint,
        limit_field: &'static str,
        settings: &Settings,
    ) -> Self {
        let (model, effort) = (model.into(), settings.effort.clone());
        Self { model, limit_field, effort, efforts_refused: AtomicUsize::new(0), endpoint }
    }

    pub(super) async fn answer(
        &self,
        call: Call<'_>,
        draft: &mut Draft<'_>,
    ) -> Result<(), Failure> {
        let strict = Strict::for_reply(call.request);
        let mut events = loop {
            let refused = self.efforts_refused.load(Ordering::Relaxed);
            let has_tools = !call.request.tools.is_empty();
            let effort = if has_tools {
                self.efforts_with_tools().nth(refused)
            } else {
                self.effort.as_deref()
            };
            match self.endpoint.post(&[], &self.body(call, effort, strict.as_ref())).await {
                Err(failure) if has_tools && effort.is_some() && is_about_effort(&failure) => {
                    self.efforts_refused.fetch_max(refused + 1, Ordering::Relaxed);
                }
                outcome => break outcome?,
            }
        };
        let mut stream = Stream::default();
        while let Some(chunk) = events.try_next().await? {
            stream.apply(&chunk, draft);
        }
        stream.finish(&mut draft.reply)?;
        if let Some(strict) = strict {
            strict.restore(&mut draft.reply.text);
        }
        Ok(())
    }

    /// Some models take tools only with an effort of `none`, and others only with no effort named.
    fn efforts_with_tools(&self) -> impl Iterator<Item = &str> {
        self.effort.as_deref().into_iter().chain(["none"])
    }

    fn body(&self, call: Call<'_>, effort: Option<&str>, strict: Option<&Strict>) -> Value {
        let Call { request, max_output } = call;
        let system = Some(request.instructions()).filter(|system| !system.trim().is_empty());
        let system = system.map(|system| json!({ "role": "system", "content": system }));
        let messages = system.into_iter().chain(request.messages.iter().flat_map(messages));
        let mut body = json!({
            "model": self.model,
            "messages": messages.collect::<Value>(),
            self.limit_field: max_output,
            "stream": true,
            "stream_options": { "include_usage": true },
        });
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
        if let Some(effort) = effort {
            body["reasoning_effort"] = json!(effort);
        }
        if let Some(strict) = strict {
            let format = json!({ "name": "reply", "schema": strict.schema, "strict": true });
            body["response_format"] = json!({ "type": "json_schema", "json_schema": format });
        }
        body
    }
}

fn is_about_effort(failure: &Failure) -> bool {
    matches!(&failure.error, Error::Permanent(text) if text.contains("reasoning_effort"))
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
    let mut message = json!({ "role": "assistant", "content": or_placeholder(&reply.text) });
    if !reply.calls.is_empty() {
        let calls = reply.calls.iter().map(|call| {
            let arguments = as_object(&call.arguments).to_string();
            let function = json!({ "name": call.name, "arguments": arguments });
            json!({ "id": call.id, "type": "function", "function": function })
        });
        message["tool_calls"] = calls.collect();
        message["content"] = json!(Some(&reply.text).filter(|text| !text.is_empty()));
    }
    if let Some(details) = reply.native.as_ref().and_then(|native| native.get("reasoning_details"))
    {
        message["reasoning_details"] = details.clone();
    }
    message
}

/// The chunks of one reply, put together.
#[derive(Default)]
struct Stream {
    calls: BTreeMap<u64, PartialCall>,
    refusal: String,
    reasoning_details: Vec<Value>,
    finish_reason: Option<String>,
}

#[derive(Default)]
struct PartialCall {
    id: String,
    name: String,
    arguments: String,
}

impl Stream {
    fn apply(&mut self, chunk: &Value, draft: &mut Draft<'_>) {
        if let Some(input_tokens) = chunk["usage"]["prompt_tokens"].as_u64() {
            draft.usage.input_tokens = input_tokens;
            draft.usage.output_tokens = chunk["usage"]["completion_tokens"].as_u64().unwrap_or(0);
        }
        let choice = &chunk["choices"][0];
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
            self.finish_reason = Some(reason.into());
        }
        let delta = &choice["delta"];
        draft.say(text_of(&delta["content"]));
        self.refusal.push_str(text_of(&delta["refusal"]));
        self.reasoning_details.extend(items(&delta["reasoning_details"]).cloned());
        items(&delta["tool_calls"]).for_each(|fragment| self.extend_call(fragment));
    }

    fn extend_call(&mut self, fragment: &Value) {
        let function = &fragment["function"];
        let (id, name) = (text_of(&fragment["id"]), text_of(&function["name"]));
        // Without an index, a name opens the next call and anything else continues the last.
        let count = self.calls.len() as u64;
        let unnumbered = if name.is_empty() { count.saturating_sub(1) } else { count };
        let call = self.calls.entry(fragment["index"].as_u64().unwrap_or(unnumbered)).or_default();
        for (field, given) in [(&mut call.id, id), (&mut call.name, name)] {
            if !given.is_empty() {
                *field = given.into();
            }
        }
        call.arguments.push_str(text_of(&function["arguments"]));
    }

    fn finish(self, reply: &mut Reply) -> Result<(), Failure> {
        match self.finish_reason.as_deref() {
            None | Some("error") => {
                return Err(Failure::passing("the reply broke off before its end"));
            }
            _ if !self.refusal.is_empty() => return Err(Error::Refused(self.refusal).into()),
            Some("content_filter") => {
                return Err(
                    Error::Refused("the provider's content filter stopped it".into()).into()
                );
            }
            Some("length") => return Err(Error::Truncated.into()),
            Some(_) => {}
        }
        // Local servers may leave the model's thinking in the text.
        if let Some(thinking) = reply.text.trim_start().strip_prefix("<think>")
            && let Some((_, answer)) = thinking.split_once("</think>")
        {
            reply.text = answer.trim_start().to_owned();
        }
        reply.calls = (self.calls.into_values())
            .map(|it| ToolCall { id: it.id, name: it.name, arguments: arguments(&it.arguments) })
            .collect();
        let details = Some(self.reasoning_details).filter(|details| !details.is_empty());
        reply.native = details.map(|details| json!({ "reasoning_details": details }));
        Ok(())
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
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
