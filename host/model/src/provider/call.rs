//! One call to a provider, and its reply as it forms.

use serde_json::Value;

use crate::{Delta, Key, Reply, Request, Usage};

/// Far more than any output limit allows: a reply this long is a program that has gone wrong.
pub(super) const MAX_REPLY_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) request: &'a Request,
    pub(crate) max_output: u64,
}

/// A reply as far as it has come, kept outside the provider so that a failure does not lose it.
pub(crate) struct Draft<'a> {
    pub(crate) reply: Reply,
    pub(crate) usage: Usage,
    pub(crate) warnings: Vec<String>,
    show: &'a (dyn Fn(Delta<'_>) + Sync),
}

impl<'a> Draft<'a> {
    pub(crate) fn new(show: &'a (dyn Fn(Delta<'_>) + Sync)) -> Self {
        Self { reply: Reply::default(), usage: Usage::default(), warnings: Vec::new(), show }
    }

    pub(crate) fn say(&mut self, text: &str) {
        if !text.is_empty() {
            self.reply.text.push_str(text);
            (self.show)(Delta::Text(text));
        }
    }

    /// Drops what was said so far. What it cost stays.
    pub(super) fn restart(&mut self) {
        self.reply = Reply::default();
        (self.show)(Delta::Discard);
    }

    pub(crate) fn finish(mut self, key: &Key) -> (Reply, Usage) {
        for (index, call) in self.reply.calls.iter_mut().enumerate() {
            // Local servers leave ids out.
            if call.id.is_empty() {
                let hash = blake3::hash(format!("{key} {index}").as_bytes());
                call.id = format!("call_{}", &hash.to_hex()[..16]);
            }
        }
        (self.reply, self.usage)
    }
}

/// The arguments of a tool call, from the text that was streamed.
pub(super) fn arguments(text: &str) -> Value {
    let text = if text.trim().is_empty() { "{}" } else { text };
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

/// Arguments as they are sent back in a history, where only an object is accepted.
pub(super) fn as_object(arguments: &Value) -> Value {
    arguments.as_object().cloned().unwrap_or_default().into()
}

/// Providers refuse an empty message.
pub(super) fn or_placeholder(text: &str) -> &str {
    if text.trim().is_empty() { "(empty)" } else { text }
}

/// The string in `value`, or an empty one.
pub(super) fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of `list`, or none.
pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
