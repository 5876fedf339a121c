//! Elements under their usual names, whatever namespace or prefix a feed gave them.

use std::collections::HashMap;

use super::markup::{Document, Element};

/// A part of a namespace's URI that survives misspelling, and the usual prefix. RSS and Atom
/// borrow each other's elements, so they share the empty one.
const NAMESPACES: [(&str, &str); 10] = [
    ("/modules/content", "content"),
    ("purl.org/dc/", "dc"),
    ("search.yahoo.com/mrss", "media"),
    ("rssboard.org/media-rss", "media"),
    ("itunes.com/dtds/podcast", "itunes"),
    ("w3.org/2005/atom", ""),
    ("purl.org/atom/ns", ""),
    ("userland.com/rss", ""),
    ("netscape.com/rdf/simple", ""),
    ("purl.org/rss/1.0/#", ""),
];

/// What each declared prefix stands for.
pub(super) struct Vocabulary<'a>(HashMap<&'a str, &'static str>);

/// The children of a feed or an entry, each under a name such as `pubdate` or `dc:date`.
pub(super) struct Fields<'a>(Vec<(String, Element<'a>)>);

impl<'a> Vocabulary<'a> {
    pub(super) fn of(document: &'a Document<'a>) -> Self {
        let declarations =
            document.elements().flat_map(Element::namespaces).filter_map(|(prefix, uri)| {
                // The `#` marks the end, which tells RSS 1.0 from its modules.
                let uri = format!("{}/#", uri.trim_end_matches('/').to_ascii_lowercase());
                let (_, usual) = NAMESPACES.iter().find(|(part, _)| uri.contains(part))?;
                Some((prefix, *usual))
            });
        Self(declarations.collect())
    }

    pub(super) fn name(&self, element: Element<'_>) -> String {
        let name = element.name();
        let Some((prefix, local)) = name.split_once(':') else { return name.to_ascii_lowercase() };
        match self.0.get(prefix).copied().unwrap_or(prefix) {
            "" | "atom" => local.to_ascii_lowercase(),
            "dcterms" => format!("dc:{local}").to_ascii_lowercase(),
            usual => format!("{usual}:{local}").to_ascii_lowercase(),
        }
    }

    pub(super) fn fields(&self, children: impl Iterator<Item = Element<'a>>) -> Fields<'a> {
        let mut fields = Vec::new();
        for child in children {
            let name = self.name(child);
            if name == "media:group" {
                fields.extend(child.children().map(|member| (self.name(member), member)));
            }
            fields.push((name, child));
        }
        // A format's own element counts before a borrowed one.
        fields.sort_by_key(|(_, element)| element.name().contains(':'));
        Fields(fields)
    }
}

impl<'a> Fields<'a> {
    /// The elements with any of these names, the preferred name first.
    pub(super) fn all(&self, names: &[&str]) -> impl Iterator<Item = Element<'a>> {
        names.iter().flat_map(|name| {
            self.0.iter().filter(move |(found, _)| found == name).map(|(_, element)| *element)
        })
    }

    /// The first of them that `read` finds something in.
    pub(super) fn first(
        &self,
        names: &[&str],
        read: impl Fn(Element<'a>) -> String,
    ) -> Option<String> {
        self.all(names).map(read).find(|value| !value.trim().is_empty())
    }
}
