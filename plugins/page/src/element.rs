//! The questions that a page and its elements answer.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use dom_query::{NodeId, NodeRef};
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::text::{Flow, Text, flow, with_text};
use crate::tree::Tree;
use crate::{json_ld, label, selector, table};

/// An element of a [`Page`](crate::Page). It displays and serializes as its visible text.
///
/// A `css` parameter selects among the element's descendants. `""` selects the element itself and
/// `"> li"` its children. An invalid selector panics.
#[derive(Clone)]
pub struct Element {
    pub(crate) tree: Rc<Tree>,
    id: NodeId,
}

impl Element {
    pub(crate) fn root(tree: Rc<Tree>) -> Self {
        Self { id: tree.document.root().id, tree }
    }

    fn node(&self) -> NodeRef<'_> {
        NodeRef::new(self.id, &self.tree.document.tree)
    }

    fn at(&self, node: NodeRef<'_>) -> Self {
        Self { tree: Rc::clone(&self.tree), id: node.id }
    }

    /// The visible text of the first match, with whitespace collapsed. `None` if it has none.
    #[track_caller]
    pub fn text(&self, css: &str) -> Option<String> {
        Text::of(selector::first(&self.tree, self.node(), css)?, ' ').finish()
    }

    /// Like [`text`](Self::text), without the text of child elements.
    #[track_caller]
    pub fn own_text(&self, css: &str) -> Option<String> {
        let mut own = Text::default();
        for child in selector::first(&self.tree, self.node(), css)?.children_it(false) {
            if with_text(&child, |text| own.push(text)).is_none() && flow(&child) == Flow::Block {
                own.push(" ");
            }
        }
        own.finish()
    }

    /// The visible text of each match that has any.
    #[track_caller]
    pub fn texts(&self, css: &str) -> Vec<String> {
        let matches = selector::all(&self.tree, self.node(), css).into_iter();
        matches.filter_map(|node| Text::of(node, ' ').finish()).collect()
    }

    /// The visible text of the first match, cut at each `<br>` and block.
    #[track_caller]
    pub fn lines(&self, css: &str) -> Vec<String> {
        let text = selector::first(&self.tree, self.node(), css).map(|node| Text::of(node, '\n'));
        text.unwrap_or_default().as_str().lines().map(str::to_owned).collect()
    }

    /// How many words, as whitespace separates them, the first match shows.
    #[track_caller]
    pub fn word_count(&self, css: &str) -> usize {
        self.text(css).map_or(0, |text| 1 + text.bytes().filter(|&byte| byte == b' ').count())
    }

    /// The attribute `name`, trimmed, of the first match that has it.
    #[track_caller]
    pub fn attr(&self, css: &str, name: &str) -> Option<String> {
        let value = match selector::first(&self.tree, self.node(), css)?.attr(name) {
            Some(value) => value,
            None => selector::all(&self.tree, self.node(), css)
                .iter()
                .find_map(|node| node.attr(name))?,
        };
        Some(value.trim().to_owned())
    }

    /// The markup inside the first match; for a `<script>`, its code.
    #[track_caller]
    pub fn inner_html(&self, css: &str) -> Option<String> {
        Some(selector::first(&self.tree, self.node(), css)?.inner_html().into())
    }

    /// The value after `label`: the rest of its line, or else the next cell, block or line.
    /// Case and a closing colon do not matter.
    pub fn labelled(&self, label: &str) -> Option<String> {
        label::value(self.node(), label)
    }

    /// Every JSON-LD object, with arrays and `@graph`s unpacked. Comments and stray commas
    /// are forgiven; a block that is broken beyond that is left out.
    pub fn json_ld(&self) -> Vec<Value> {
        let mut objects = Vec::new();
        for script in selector::all(&self.tree, self.node(), "script[type*='ld+json' i]") {
            json_ld::read(&script.text(), &mut objects);
        }
        objects
    }

    /// The object or array that a script gives this name, as in `var name = […]`. Of several, the
    /// longest. No script is run.
    pub fn script_data(&self, name: &str) -> Option<Value> {
        let name = name.rsplit('.').next().unwrap_or(name);
        let longest =
            selector::all(&self.tree, self.node(), "script").into_iter().filter_map(|script| {
                let code = script.text();
                let literals =
                    code.contains(name).then(|| trommel_text::script::literals(&code))?;
                literals
                    .filter(|(own, _)| *own == name)
                    .map(|(_, json)| json)
                    .max_by_key(String::len)
            });
        serde_json::from_str(&longest.max_by_key(String::len)?).ok()
    }

    /// The rows of the first matching table, each with its cells by their headings. Headings of
    /// several rows are joined by a space, and a cell that spans is in each of its places.
    #[track_caller]
    pub fn rows(&self, css: &str) -> Vec<BTreeMap<String, Self>> {
        self.first(css).map(|it| table::rows(&it)).unwrap_or_default()
    }

    /// This element's name, in lower case. A page has none.
    pub fn tag(&self) -> String {
        self.node().node_name().map(String::from).unwrap_or_default()
    }

    /// The first match.
    #[track_caller]
    pub fn first(&self, css: &str) -> Option<Self> {
        selector::first(&self.tree, self.node(), css).map(|node| self.at(node))
    }

    /// Every match, in page order.
    #[track_caller]
    pub fn all(&self, css: &str) -> Vec<Self> {
        selector::all(&self.tree, self.node(), css).into_iter().map(|node| self.at(node)).collect()
    }

    /// Whether this element matches `css`.
    #[track_caller]
    pub fn is(&self, css: &str) -> bool {
        self.node().is_match(&selector::of(css).matcher)
    }

    /// This element or its nearest ancestor that matches `css`.
    #[track_caller]
    pub fn closest(&self, css: &str) -> Option<Self> {
        let selector = selector::of(css);
        let mut lineage = std::iter::successors(Some(self.clone()), Self::parent);
        lineage.find(|element| element.node().is_match(&selector.matcher))
    }

    /// The element that holds this one.
    pub fn parent(&self) -> Option<Self> {
        self.node().parent().filter(NodeRef::is_element).map(|node| self.at(node))
    }

    /// The sibling element after this one.
    pub fn next(&self) -> Option<Self> {
        self.node().next_element_sibling().map(|node| self.at(node))
    }

    /// The sibling element before this one.
    pub fn previous(&self) -> Option<Self> {
        self.node().prev_element_sibling().map(|node| self.at(node))
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Text::of(self.node(), ' ').as_str())
    }
}

/// Shows the markup, which is what an author wants from `dbg!`.
impl fmt::Debug for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.node().html())
    }
}

impl Serialize for Element {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.text("").serialize(serializer)
    }
}
