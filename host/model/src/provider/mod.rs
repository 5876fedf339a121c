//! The providers. Each turns one [`Call`] into a [`Draft`] or a [`Failure`], and does nothing else.

mod adjustment;
mod anthropic;
mod call;
mod chat;
mod endpoint;
mod exec;
mod failure;
mod openai;
mod responses;
#[cfg(unix)]
mod watchdog;

use std::path::Path;

pub(crate) use self::call::{Call, Draft};
use self::call::{MAX_REPLY_BYTES, arguments, as_object, items, or_placeholder, text_of};
pub(crate) use self::failure::Failure;
use self::{anthropic::Anthropic, endpoint::Endpoint, exec::Exec, openai::OpenAi};
use crate::replay::Player;
use crate::{Settings, Spec};

pub(crate) enum Provider {
    Anthropic(Anthropic),
    OpenAi(OpenAi),
    Exec(Exec),
    Replay(Player),
}

impl Provider {
    pub(crate) fn new(spec: &Spec, settings: &Settings, root: &Path) -> Self {
        match spec {
            Spec::Anthropic(name) => {
                Self::Anthropic(Anthropic::new(name, Endpoint::anthropic(settings), settings))
            }
            Spec::OpenAi(name) => Self::OpenAi(OpenAi::new(
                name,
                Endpoint::openai(settings),
                ["max_completion_tokens", "max_tokens"],
                settings,
            )),
            Spec::Ollama(name) => Self::OpenAi(OpenAi::new(
                name,
                Endpoint::ollama(settings),
                ["max_tokens", "max_completion_tokens"],
                settings,
            )),
            Spec::Exec(command) => Self::Exec(Exec::new(command, settings, root)),
            Spec::Replay(path) => Self::Replay(Player::new(&root.join(path))),
        }
    }

    pub(crate) async fn answer(
        &self,
        call: Call<'_>,
        draft: &mut Draft<'_>,
    ) -> Result<(), Failure> {
        let outcome = match self {
            Self::Anthropic(provider) => provider.answer(call, draft).await,
            Self::OpenAi(provider) => provider.answer(call, draft).await,
            Self::Exec(provider) => provider.answer(call, draft).await,
            Self::Replay(provider) => provider.answer(call, draft),
        };
        outcome.map_err(|failure| failure.reworded(|text| self.redact(text)))
    }

    /// `text` without the API key, which servers quote in their errors.
    pub(crate) fn redact(&self, text: &str) -> String {
        match self {
            Self::Anthropic(provider) => provider.endpoint.redact(text),
            Self::OpenAi(provider) => provider.endpoint.redact(text),
            Self::Exec(_) | Self::Replay(_) => text.to_owned(),
        }
    }
}
