//! What each language says of itself.

use heck::ToSnakeCase;

use crate::interpreted::Recipe;
use crate::project::Layout;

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
    /// See [`Language::caveat`](crate::Language::caveat).
    pub(crate) caveat: Option<&'static str>,
    /// How to build it, if it is interpreted.
    pub(crate) recipe: Option<&'static Recipe>,
    pub(crate) layout: Layout,
}

impl Texts {
    /// `name` as a function or a variable can have it.
    pub(crate) fn identifier(&self, name: &str) -> String {
        let name = name.to_snake_case();
        if self.keywords.split(' ').any(|keyword| keyword == name) { name + "_" } else { name }
    }
}
