//! What a schema asks for, as words to look for in a page's names and keys.

use serde_json::Value;

use crate::page::Node;
use crate::text::name_words;

const DEEPEST: usize = 8;
/// What schema.org and shops call what schemas call otherwise.
const SYNONYMS: &[(&str, &[&str])] = &[
    ("stock", &["availability", "available"]),
    ("serving", &["yield"]),
    ("title", &["headline", "name"]),
    ("price", &["offer"]),
    ("sku", &["productid", "mpn"]),
    ("minute", &["time"]),
    ("paragraph", &["body"]),
    ("text", &["body"]),
];

/// With the default, nothing is preferred.
#[derive(Clone, Debug, Default)]
pub struct Focus {
    words: Vec<String>,
    /// No field holds an address.
    pub(super) drops_links: bool,
}

impl Focus {
    pub fn of(schema: &Value) -> Self {
        let mut names = String::new();
        add_names(schema, DEEPEST, &mut names);
        let mut words: Vec<String> = names
            .split_whitespace()
            .map(stem)
            .filter(|it| it.len() >= 3)
            .map(String::from)
            .collect();
        let synonyms = SYNONYMS.iter().filter(|(word, _)| words.iter().any(|it| it == word));
        words.extend(
            synonyms.flat_map(|(_, others)| *others).map(|it| (*it).into()).collect::<Vec<_>>(),
        );
        let all = name_words(&schema.to_string());
        let addresses = [
            "url", "uri", "link", "href", "image", "address", "website", "id", "slug", "email",
            "path",
        ];
        Self { words, drops_links: !all.split_whitespace().any(|it| addresses.contains(&stem(it))) }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Whether a key, a class or a label has one of its words.
    pub(super) fn matches(&self, name: &str) -> bool {
        let is_own = |word: &str| self.words.iter().any(|own| own == word);
        // The first test spares most names the second, which is slow.
        let lower = name.to_lowercase();
        self.words.iter().any(|own| lower.contains(own))
            && (is_own(&lower) || name_words(name).split_whitespace().map(stem).any(is_own))
    }

    /// Whether the element is called by one of its words.
    pub(super) fn names(&self, node: &Node) -> bool {
        let names = ["class", "id", "itemprop", "property", "name", "data-testid"];
        names.iter().filter_map(|it| node.attribute(it)).any(|it| self.matches(it))
    }

    /// The element's `data-` attributes that are called by one of its words.
    pub(super) fn data<'a>(&self, node: &'a Node) -> impl Iterator<Item = &'a (String, String)> {
        let is_wanted = |name: &str| name.strip_prefix("data-").is_some_and(|it| self.matches(it));
        node.attributes.iter().filter(move |(name, value)| !value.is_empty() && is_wanted(name))
    }
}

fn stem(word: &str) -> &str {
    word.strip_suffix('s').filter(|it| !it.ends_with('s')).unwrap_or(word)
}

fn add_names(schema: &Value, depth: usize, names: &mut String) {
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties.for_each(|(name, _)| *names += &name_words(name));
    let members = schema.as_object().into_iter().flat_map(|it| it.values());
    for inner in members.chain(schema.as_array().into_iter().flatten()).filter(|_| depth > 0) {
        add_names(inner, depth - 1, names);
    }
}
