use std::num::{NonZeroU32, NonZeroU64};

use serde::Deserialize;

use crate::Spec;

/// The `[providers]` table of `config.toml`. Each provider has settings of its own, so that one's
/// key is never sent to another's address.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Providers {
    anthropic: Settings,
    openai: Settings,
    ollama: Settings,
    exec: Settings,
}

impl Providers {
    pub fn settings(&self, spec: &Spec) -> Settings {
        match spec {
            Spec::Anthropic(_) => self.anthropic.clone(),
            Spec::OpenAi(_) => self.openai.clone(),
            Spec::Ollama(_) => self.ollama.clone(),
            Spec::Exec(_) => self.exec.clone(),
            Spec::Replay(_) => Settings::default(),
        }
    }
}

/// How to use one provider.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The provider's own variable, such as `OPENAI_BASE_URL`, comes first.
    pub base_url: Option<String>,
    /// The variable that holds the key, in place of the provider's own.
    pub key_variable: Option<String>,
    pub requests_per_minute: Option<NonZeroU32>,
    /// How many calls may be under way at once.
    pub concurrency: NonZeroU32,
    /// For one reply, thinking included.
    pub max_output_tokens: NonZeroU64,
    /// How hard the model thinks, in the provider's own words.
    pub effort: Option<String>,
    /// Which of OpenAI's two is asked first.
    pub api: Api,
    #[serde(skip)]
    pub price: Option<Price>,
    pub retries: usize,
    /// How long a server may stay silent, or a command may run.
    pub timeout_seconds: NonZeroU64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    Chat,
    Responses,
}

/// What a million tokens cost, in any currency.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    pub output: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            base_url: None,
            key_variable: None,
            requests_per_minute: None,
            concurrency: const { NonZeroU32::new(4).unwrap() },
            max_output_tokens: const { NonZeroU64::new(16_000).unwrap() },
            effort: None,
            api: Api::Chat,
            price: None,
            retries: 4,
            timeout_seconds: const { NonZeroU64::new(600).unwrap() },
        }
    }
}
