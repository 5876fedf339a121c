//! OpenAI's Responses API. Nothing is stored at the provider, so its reasoning goes back encrypted.

use futures::{Stream, TryStreamExt};
use serde_json::{Value, json};

use super::openai::Parameters;
use super::{Draft, Failure, arguments, as_object, items, or_placeholder, text_of};
use crate::portable::tool_parameters;
use crate::{Error, Message, Reply, Request, ToolCall};

pub(super) fn body(request: &Request, parameters: &Parameters<'_>) -> Value {
    let mut body = json!({
        "model": parameters.model,
        "input": request.messages.iter().flat_map(input).collect::<Value>(),
        "stream": true,
        "store": false,
        "include": ["reasoning.encrypted_content"],
    });
    if let Some(system) = Some(request.instructions()).filter(|it| !it.trim().is_empty()) {
        body["instructions"] = system.into();
    }
    if let Some((_, tokens)) = parameters.limit {
        body["max_output_tokens"] = tokens.into();
    }
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            let parameters = tool_parameters(&tool.parameters);
            json!({ "type": "function", "name": tool.name, "description": tool.description, "parameters": parameters, "strict": false })
        });
        body["tools"] = tools.collect();
    }
    if let Some(effort) = parameters.effort {
        body["reasoning"]["effort"] = effort.into();
    }
    if let Some(strict) = parameters.strict {
        body["text"]["format"] = json!({ "type": "json_schema", "name": "reply", "schema": strict.schema, "strict": true });
    }
    body
}

fn input(message: &Message) -> Vec<Value> {
    match message {
        Message::User(text) => vec![json!({ "role": "user", "content": or_placeholder(text) })],
        Message::Assistant(Reply { native: Some(native), .. }) if native["output"].is_array() => {
            items(&native["output"]).cloned().collect()
        }
        Message::Assistant(reply) => {
            let text = (reply.calls.is_empty() || !reply.text.is_empty())
                .then(|| json!({ "role": "assistant", "content": or_placeholder(&reply.text) }));
            let calls = reply.calls.iter().map(|call| {
                let arguments = as_object(&call.arguments).to_string();
                json!({ "type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments })
            });
            text.into_iter().chain(calls).collect()
        }
        Message::Results(results) => (results.iter())
            .map(|it| json!({ "type": "function_call_output", "call_id": it.id, "output": it.content }))
            .collect(),
    }
}

pub(super) async fn read(
    mut events: impl Stream<Item = Result<Value, Failure>> + Unpin,
    draft: &mut Draft<'_>,
) -> Result<(), Failure> {
    let mut output = Vec::new();
    while let Some(mut event) = events.try_next().await? {
        match text_of(&event["type"]) {
            "response.output_text.delta" => draft.say(text_of(&event["delta"])),
            "response.output_item.done" => output.push(event["item"].take()),
            "error" => return Err(Failure::of_event(&event)),
            "response.completed" | "response.incomplete" | "response.failed" => {
                let (response, count) = (&event["response"], |name| {
                    event["response"]["usage"][name].as_u64().unwrap_or(0)
                });
                (draft.usage.input_tokens, draft.usage.output_tokens) =
                    (count("input_tokens"), count("output_tokens"));
                return match text_of(&event["type"]) {
                    "response.completed" => Ok(finish(output, &mut draft.reply)?),
                    "response.failed" => Err(Failure::of_event(&response["error"])),
                    _ => {
                        Err(Failure::of_ending(text_of(&response["incomplete_details"]["reason"])))
                    }
                };
            }
            _ => {}
        }
    }
    Err(Failure::of_ending(""))
}

fn finish(output: Vec<Value>, reply: &mut Reply) -> Result<(), Error> {
    if let Some(refusal) =
        output.iter().flat_map(|it| items(&it["content"])).find_map(|it| it["refusal"].as_str())
    {
        return Err(Error::Refused(refusal.into()));
    }
    let call = |it: &Value| ToolCall {
        id: text_of(&it["call_id"]).into(),
        name: text_of(&it["name"]).into(),
        arguments: arguments(text_of(&it["arguments"])),
    };
    reply.calls = output.iter().filter(|it| it["type"] == "function_call").map(call).collect();
    // Reasoning is taken back only with what it led to.
    let is_whole = output.last().is_some_and(|it| it["type"] != "reasoning");
    reply.native = is_whole.then(|| json!({ "output": output }));
    Ok(())
}
