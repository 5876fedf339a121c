//! The providers. Each turns one [`Call`] into a [`Draft`] or a [`Failure`], and does nothing else.

mod anthropic;
mod chat;
mod endpoint;
mod exec;
mod failure;

use serde_json::Value;

pub(crate) use self::failure::Failure;
use self::{anthropic::Anthropic, chat::Chat, endpoint::Endpoint, exec::Exec};
use crate::replay::Player;
use crate::{Delta, Key, Reply, Request, Settings, Spec, Usage};

/// Far more than any output limit allows: a reply this long is a program that has gone wrong.
const MAX_REPLY_BYTES: u64 = 64 << 20;

pub(crate) enum Provider {
    Anthropic(Anthropic),
    Chat(Chat),
    Exec(Exec),
    Replay(Player),
}

#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) request: &'a Request,
    pub(crate) max_output: u64,
}

impl Provider {
    pub(crate) fn new(spec: &Spec, settings: &Settings) -> Self {
        match spec {
            Spec::Anthropic(name) => {
                Self::Anthropic(Anthropic::new(name, Endpoint::anthropic(settings), settings))
            }
            Spec::OpenAi(name) => Self::Chat(Chat::new(
                name,
                Endpoint::openai(settings),
                "max_completion_tokens",
                settings,
            )),
            Spec::Ollama(name) => {
                Self::Chat(Chat::new(name, Endpoint::ollama(settings), "max_tokens", settings))
            }
            Spec::Exec(command) => Self::Exec(Exec::new(command, settings)),
            Spec::Replay(path) => Self::Replay(Player::new(path)),
        }
    }

    pub(crate) async fn answer(
        &self,
        call: Call<'_>,
        draft: &mut Draft<'_>,
    ) -> Result<(), Failure> {
        let outcome = match self {
            Self::Anthropic(provider) => provider.answer(call, draft).await,
            Self::Chat(provider) => provider.answer(call, draft).await,
            Self::Exec(provider) => provider.answer(call, draft).await,
            Self::Replay(provider) => provider.answer(call, draft),
        };
        outcome.map_err(|failure| failure.reworded(|text| self.redact(text)))
    }

    /// `text` without the API key, which servers quote in their errors.
    pub(crate) fn redact(&self, text: &str) -> String {
        match self {
            Self::Anthropic(provider) => provider.endpoint.redact(text),
            Self::Chat(provider) => provider.endpoint.redact(text),
            Self::Exec(_) | Self::Replay(_) => text.to_owned(),
        }
    }
}

/// A reply as far as it has come, kept outside the provider so that a failure does not lose it.
pub(crate) struct Draft<'a> {
    pub(crate) reply: Reply,
    pub(crate) usage: Usage,
    show: &'a (dyn Fn(Delta<'_>) + Sync),
}

impl<'a> Draft<'a> {
    pub(crate) fn new(show: &'a (dyn Fn(Delta<'_>) + Sync)) -> Self {
        Self { reply: Reply::default(), usage: Usage::default(), show }
    }

    pub(crate) fn say(&mut self, text: &str) {
        if !text.is_empty() {
            self.reply.text.push_str(text);
            (self.show)(Delta::Text(text));
        }
    }

    /// Drops what was said so far. What it cost stays.
    fn restart(&mut self) {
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
fn arguments(text: &str) -> Value {
    let text = if text.trim().is_empty() { "{}" } else { text };
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

/// Arguments as they are sent back in a history, where only an object is accepted.
fn as_object(arguments: &Value) -> Value {
    arguments.as_object().cloned().unwrap_or_default().into()
}

/// Providers refuse an empty message.
fn or_placeholder(text: &str) -> &str {
    if text.trim().is_empty() { "(empty)" } else { text }
}

/// The string in `value`, or an empty one.
fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
