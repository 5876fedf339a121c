//! The languages that plugins are written in, and what they are written for.

use std::fmt::{self, Display};
use std::path::Path;
use std::str::FromStr;

use anyhow::{Error, Result, anyhow, ensure};
use heck::ToSnakeCase;
use serde::{Deserialize, Serialize};

use crate::interpreted::Recipe;
use crate::{python, rust, typescript};

/// What a plugin is for, which decides the function that its author writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Turns an input into records.
    Extractor,
    /// Is called by an agent.
    Tool,
}

impl Role {
    /// `extractor` or `tool`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Extractor => "extractor",
            Self::Tool => "tool",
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

/// The fixed texts that a language's module supplies.
pub(crate) struct Texts {
    pub(crate) name: &'static str,
    pub(crate) extension: &'static str,
    pub(crate) extractor_guide: &'static str,
    pub(crate) tool_guide: &'static str,
    pub(crate) extractor_template: &'static str,
    pub(crate) tool_template: &'static str,
    /// The words that cannot name a function, between spaces.
    pub(crate) keywords: &'static str,
    /// What only an extractor's source holds, such as `fn extract(`.
    pub(crate) extractor_signs: &'static [&'static str],
    /// What a tool's source holds, such as `pub fn `.
    pub(crate) tool_sign: &'static str,
    /// See [`Language::caveat`].
    pub(crate) caveat: Option<&'static str>,
    /// How to build it, if it is interpreted.
    pub(crate) recipe: Option<&'static Recipe>,
}

impl Texts {
    /// `name` as a function or a variable can have it.
    pub(crate) fn identifier(&self, name: &str) -> String {
        let name = name.to_snake_case();
        if self.keywords.split(' ').any(|keyword| keyword == name) { name + "_" } else { name }
    }
}

impl Language {
    /// Every language.
    pub const ALL: &[Self] = &[Self::Rust, Self::Python, Self::TypeScript];

    fn texts(self) -> &'static Texts {
        match self {
            Self::Rust => &rust::TEXTS,
            Self::Python => &python::TEXTS,
            Self::TypeScript => &typescript::TEXTS,
        }
    }

    pub(crate) fn recipe(self) -> Option<&'static Recipe> {
        self.texts().recipe
    }

    /// What to tell someone before a component in this language is saved among their files.
    pub fn caveat(self) -> Option<&'static str> {
        self.texts().caveat
    }

    /// The language of a source file, going by its extension.
    pub fn of_path(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        Self::ALL.iter().copied().find(|language| extension == language.extension())
    }

    /// Its name in `--lang` and on a code fence.
    pub fn name(self) -> &'static str {
        self.texts().name
    }

    /// The extension of its source files, without the dot.
    pub fn extension(self) -> &'static str {
        self.texts().extension
    }

    /// The name of the source file in a plugin's folder, such as `extractor.rs`.
    pub fn file_name(self, role: Role) -> String {
        format!("{}.{}", role.name(), self.extension())
    }

    /// What `text` seems to be written for, for a file whose name does not say.
    pub fn role_of(self, text: &str) -> Role {
        let Texts { extractor_signs, tool_sign, .. } = *self.texts();
        let is_tool =
            text.contains(tool_sign) && !extractor_signs.iter().any(|sign| text.contains(sign));
        if is_tool { Role::Tool } else { Role::Extractor }
    }

    /// The SDK's reference in Markdown, short enough for a prompt.
    pub fn guide(self, role: Role) -> &'static str {
        match role {
            Role::Extractor => self.texts().extractor_guide,
            Role::Tool => self.texts().tool_guide,
        }
    }

    /// A working source file to start the plugin `name` from.
    pub fn template(self, role: Role, name: &str) -> String {
        let template = match role {
            Role::Extractor => self.texts().extractor_template,
            Role::Tool => self.texts().tool_template,
        };
        template.replace("TOOL_NAME", &self.texts().identifier(name))
    }

    /// A source file to start a tool from that exports the world in `wit`, the file `name`.
    pub fn skeleton(self, wit: &str, name: &str) -> Result<String> {
        ensure!(self == Self::Rust, "only a tool in Rust can export a WIT file's world");
        rust::skeleton(wit, name)
    }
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
