//! From a language to its texts.

use std::path::Path;

use anyhow::{Result, ensure};
use heck::ToKebabCase;

use crate::interpreted::Recipe;
use crate::project::{Files, Layout};
use crate::texts::Texts;
use crate::{Language, Role, python, rust, typescript};

const ONLY_RUST: &str = "only a tool in Rust can export a WIT file's world";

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

    pub(crate) fn layout(self) -> &'static Layout {
        &self.texts().layout
    }

    pub(crate) fn identifier(self, name: &str) -> String {
        self.texts().identifier(name)
    }

    /// `name` as cargo, pip and npm all take it.
    pub(crate) fn package_name(self, name: &str) -> String {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-").to_kebab_case();
        let is_plain =
            name.starts_with(char::is_alphabetic) && !self.identifier(&name).ends_with('_');
        if is_plain { name } else { format!("plugin-{name}").to_kebab_case() }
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
        if self == Self::Rust && text.contains("trommel_sdk::reader") {
            return Role::Reader;
        }
        let is_tool =
            text.contains(tool_sign) && !extractor_signs.iter().any(|sign| text.contains(sign));
        if is_tool { Role::Tool } else { Role::Extractor }
    }

    /// The SDK's reference in Markdown, short enough for a prompt.
    pub fn guide(self, role: Role) -> &'static str {
        match role {
            Role::Extractor => self.texts().extractor_guide,
            Role::Tool => self.texts().tool_guide,
            // No model writes one.
            Role::Reader => "",
        }
    }

    /// A working source file to start the plugin `name` from.
    pub fn template(self, role: Role, name: &str) -> String {
        let template = match role {
            Role::Extractor => self.texts().extractor_template,
            Role::Tool => self.texts().tool_template,
            Role::Reader => include_str!("rust/texts/reader.rs"),
        };
        template.replace("TOOL_NAME", &self.identifier(name))
    }

    /// A source file to start a tool from that exports the world in `wit`, the file `name`.
    pub fn skeleton(self, wit: &str, name: &str) -> Result<String> {
        ensure!(self == Self::Rust, ONLY_RUST);
        rust::skeleton(wit, name)
    }

    /// The files of a project that exports the world at `wit`, a file or a folder.
    pub(crate) fn world_template(self, wit: &Path) -> Result<Files> {
        ensure!(self == Self::Rust, ONLY_RUST);
        rust::project::world_template(wit)
    }
}
