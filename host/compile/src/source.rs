//! What is compiled, and what comes of it.

use anyhow::Result;

use crate::{Diagnostics, Language, Role};

/// The one file that an author writes.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub text: &'a str,
    /// What diagnostics call the file. Only its last part goes into the component.
    pub name: &'a str,
    pub language: Language,
    pub role: Role,
    /// The author's own WIT package, for a tool that exports its world.
    pub wit: Option<&'a str>,
}

impl<'a> Source<'a> {
    /// A file that is written against the SDK alone.
    pub fn new(text: &'a str, name: &'a str, language: Language, role: Role) -> Self {
        Self { text: without_bom(text), name, language, role, wit: None }
    }

    /// The last part of its name, which is what errors at run time call it.
    pub(crate) fn bare_name(&self) -> &str {
        self.name.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

/// The bytes of a component, or why the source does not make one.
pub type Built = Result<Vec<u8>, Diagnostics>;

pub(crate) fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}
