//! An entry's elements under their usual names, whatever prefix a feed gave them, and those that
//! are left over.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::{Map, Value};

use super::markup::{Document, Element};
use super::text;

/// Below this depth in `extra`, an element is only its text.
const EXTRA_DEPTH: usize = 8;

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

/// The children of a feed or an entry.
pub(super) struct Fields<'a>(Vec<Field<'a>>);

struct Field<'a> {
    /// Such as `pubDate` or `dc:date`.
    name: Cow<'a, str>,
    element: Element<'a>,
    /// It was taken, or lies in another.
    is_mapped: bool,
}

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

    pub(super) fn name<'e>(&self, element: Element<'e>) -> Cow<'e, str> {
        let name = element.name();
        let Some((prefix, local)) = name.split_once(':') else { return name.into() };
        match self.0.get(prefix).copied().unwrap_or(prefix) {
            "" | "atom" => local.into(),
            "dcterms" => format!("dc:{local}").into(),
            usual if usual == prefix => name.into(),
            usual => format!("{usual}:{local}").into(),
        }
    }

    pub(super) fn fields(&self, children: impl Iterator<Item = Element<'a>>) -> Fields<'a> {
        let field = |element, is_mapped| Field { name: self.name(element), element, is_mapped };
        let mut fields = Vec::new();
        for child in children.map(|child| field(child, false)) {
            if child.name == "media:group" {
                fields.extend(child.element.children().map(|member| field(member, true)));
            }
            fields.push(child);
        }
        // A format's own element counts before a borrowed one.
        fields.sort_by_key(|field| field.element.name().contains(':'));
        Fields(fields)
    }
}

impl<'a> Fields<'a> {
    /// Where the elements with any of these names are, the preferred name first.
    fn places(&self, names: &[&str]) -> impl Iterator<Item = usize> {
        let is_at = move |name: &str, at: usize| self.0[at].name.eq_ignore_ascii_case(name);
        names.iter().flat_map(move |name| (0..self.0.len()).filter(move |at| is_at(name, *at)))
    }

    pub(super) fn all(&self, names: &[&str]) -> impl Iterator<Item = Element<'a>> {
        self.places(names).map(|at| self.0[at].element)
    }

    /// Takes the first that `read` finds something in.
    pub(super) fn take(
        &mut self,
        names: &[&str],
        read: impl Fn(Element<'a>) -> String,
    ) -> Option<String> {
        let (at, value) = (self.places(names).map(|at| (at, read(self.0[at].element))))
            .find(|(_, value)| !value.trim().is_empty())?;
        self.0[at].is_mapped = true;
        Some(value)
    }

    pub(super) fn take_all(
        &mut self,
        names: &[&str],
        is_wanted: impl Fn(Element<'a>) -> bool,
    ) -> Vec<Element<'a>> {
        let places: Vec<_> =
            self.places(names).filter(|at| is_wanted(self.0[*at].element)).collect();
        places.iter().for_each(|at| self.0[*at].is_mapped = true);
        places.into_iter().map(|at| self.0[at].element).collect()
    }

    /// What nothing took.
    pub(super) fn into_extra(self) -> Map<String, Value> {
        let left = self.0.into_iter().filter(|field| !field.is_mapped);
        members(left.map(|field| (field.name.into_owned(), field.element)), EXTRA_DEPTH)
    }
}

/// A name that is repeated has a list. Elements that say nothing are left out.
fn members<'a>(
    elements: impl Iterator<Item = (String, Element<'a>)>,
    depth: usize,
) -> Map<String, Value> {
    let mut members = Map::new();
    for (name, value) in elements.filter_map(|(name, it)| Some((name, value(it, depth)?))) {
        match members.entry(name).or_insert(Value::Null) {
            first @ Value::Null => *first = value,
            Value::Array(values) => values.push(value),
            first => *first = vec![first.take(), value].into(),
        }
    }
    members
}

/// Its text alone, or else an object of its `@attributes` and its children or `#text`.
fn value(element: Element<'_>, depth: usize) -> Option<Value> {
    let attributes = element.attributes().filter(|(name, _)| !name.starts_with("xmlns"));
    let attributes = attributes.map(|(name, it)| (format!("@{name}"), text::unescape(it).into()));
    let mut object: Map<_, _> = attributes.collect();
    let is_prose = depth == 0 || element.children().next().is_none() || element.has_own_text();
    if !is_prose {
        object.extend(members(element.children().map(|it| (it.name().into(), it)), depth - 1));
    } else if let prose = text::html(element, false).trim()
        && !prose.is_empty()
    {
        if object.is_empty() {
            return Some(prose.into());
        }
        object.insert("#text".into(), prose.into());
    }
    (!object.is_empty()).then_some(object.into())
}
