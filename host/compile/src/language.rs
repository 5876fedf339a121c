//! The languages that plugins are written in, and what they are written for.

use std::fmt::{self, Display};
use std::str::FromStr;

use anyhow::{Error, Result, anyhow};
use serde::{Deserialize, Serialize};

/// What a plugin is for, which decides the function that its author writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Turns an input into records.
    Extractor,
    /// Is called by an agent.
    Tool,
    /// Turns a document into inputs. Only Rust can be one.
    Reader,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Extractor, Self::Tool, Self::Reader];

    /// `extractor`, `tool` or `reader`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Extractor => "extractor",
            Self::Tool => "tool",
            Self::Reader => "reader",
        }
    }
}

/// A language that trommel can compile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    Rust,
    Python,
    TypeScript,
}

impl Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Language {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|language| [language.name(), language.extension()].contains(&name))
            .ok_or_else(|| {
                let known: Vec<_> = Self::ALL.iter().map(|language| language.name()).collect();
                anyhow!("unknown language `{name}`; choose from {}", known.join(", "))
            })
    }
}
