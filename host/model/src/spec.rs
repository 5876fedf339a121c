use std::fmt::{self, Display};
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{bail, ensure};
use serde::Deserialize;

use crate::environment::{ANTHROPIC_KEYS, OPENAI_KEYS, first_set};

/// Which model to use, written `PROVIDER:NAME`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Spec {
    Anthropic(String),
    OpenAi(String),
    Ollama(String),
    Exec(String),
    Replay(PathBuf),
}

impl Spec {
    /// The usual model of the provider whose key is set.
    pub fn from_keys() -> Option<Self> {
        let anthropic =
            first_set(ANTHROPIC_KEYS).map(|_| Self::Anthropic("claude-sonnet-5-6".into()));
        anthropic.or_else(|| first_set(OPENAI_KEYS).map(|_| Self::OpenAi("gpt-6.1-terra".into())))
    }

    pub(crate) fn provider(&self) -> &'static str {
        match self {
            Self::Anthropic(_) => "anthropic",
            Self::OpenAi(_) => "openai",
            Self::Ollama(_) => "ollama",
            Self::Exec(_) => "exec",
            Self::Replay(_) => "replay",
        }
    }
}

/// What to call the model `name` in a file that is shared. A command or a path tells of the machine,
/// and may hold a secret.
pub fn shareable_name(name: &str) -> &str {
    match name.split_once(':') {
        Some((provider @ ("exec" | "replay"), _)) => provider,
        _ => name,
    }
}

impl FromStr for Spec {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (provider, name) = text.split_once(':').unwrap_or((text, ""));
        let name = name.trim();
        let spec = match provider {
            "anthropic" => Self::Anthropic(name.into()),
            "openai" => Self::OpenAi(name.into()),
            "ollama" => Self::Ollama(name.into()),
            "exec" => Self::Exec(name.into()),
            "replay" => Self::Replay(name.into()),
            _ => bail!(
                "`{text}` names no provider: write `anthropic:NAME`, `openai:NAME`, `ollama:NAME`, \
                 `exec:COMMAND` or `replay:FILE`"
            ),
        };
        ensure!(!name.is_empty(), "`{provider}:` must be followed by what to use");
        Ok(spec)
    }
}

impl TryFrom<String> for Spec {
    type Error = anyhow::Error;

    fn try_from(text: String) -> anyhow::Result<Self> {
        text.parse()
    }
}

impl Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:", self.provider())?;
        match self {
            Self::Anthropic(name) | Self::OpenAi(name) | Self::Ollama(name) | Self::Exec(name) => {
                f.write_str(name)
            }
            Self::Replay(path) => write!(f, "{}", path.display()),
        }
    }
}
