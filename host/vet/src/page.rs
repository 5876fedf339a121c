//! A page as a flat list of nodes in document order, so that no walk over it recurses.

use std::ops::Range;

use dom_query::NodeRef;

use crate::text::{collapse, pattern};

/// Elements with nothing in them to read. So are scripts, unless they hold data.
const UNREAD: &[&str] = &["style", "svg", "template", "iframe", "canvas", "map"];

const INLINE: &[&str] = &[
    "a", "abbr", "b", "bdi", "big", "cite", "code", "data", "del", "em", "font", "i", "img", "ins",
    "kbd", "label", "mark", "nobr", "q", "s", "small", "span", "strike", "strong", "sub", "sup",
    "time", "tt", "u", "var", "wbr",
];

pub(crate) struct Page {
    /// The first is the root, and is its own parent.
    pub(crate) nodes: Vec<Node>,
    /// It is seen as the first release saw it, whose view names stored answers.
    pub(crate) is_former: bool,
}

#[derive(Default)]
pub(crate) struct Node {
    /// Empty for text and for the root.
    pub(crate) tag: String,
    pub(crate) attributes: Vec<(String, String)>,
    /// A text node's text or a script's JSON, with whitespace collapsed.
    pub(crate) text: String,
    /// Whether whitespace comes just before this node.
    pub(crate) spaced: bool,
    pub(crate) parent: usize,
    /// The index after its last descendant.
    pub(crate) end: usize,
    pub(crate) region: Region,
}

/// What part of the page a node is in, from the most to the least worth reading.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Region {
    #[default]
    Content,
    /// Not displayed at first: a tab, or a template for a script.
    Hidden,
    /// Menus, footers and the like.
    Chrome,
    /// A cookie dialog.
    Consent,
}

/// Whether a reader made this HTML of a document.
pub fn is_converted(html: &str) -> bool {
    html.starts_with("<!doctype html><meta name=\"generator\" content=\"trommel\">")
}

impl Page {
    pub(crate) fn parse(html: &str) -> Self {
        Self::parse_as(html, false)
    }

    pub(crate) fn parse_as(html: &str, is_former: bool) -> Self {
        let is_seen =
            |it: &Node| !is_former || !(it.tag == "noscript" || it.named_data().is_some());
        let document = trommel_read::parse_html(html.trim_start_matches('\u{feff}'));
        let mut nodes = vec![Node::default()];
        let mut pending: Vec<_> = document.root().children_it(true).map(|n| (n, 0)).collect();
        let mut spaced = false;
        while let Some((source, parent)) = pending.pop() {
            if source.is_text() {
                let raw = source.text();
                let text = collapse(&raw);
                spaced |= raw.starts_with(char::is_whitespace);
                if !text.is_empty() {
                    nodes.push(Node { text, spaced, parent, ..Node::default() });
                    spaced = raw.ends_with(char::is_whitespace);
                }
            } else if let Some(element) = Node::element(&source).filter(is_seen) {
                if element.tag != "script" {
                    pending.extend(source.children_it(true).map(|child| (child, nodes.len())));
                }
                nodes.push(Node { spaced: std::mem::take(&mut spaced), parent, ..element });
            }
        }
        for index in (0..nodes.len()).rev() {
            let (parent, end) = (nodes[index].parent, nodes[index].end.max(index + 1));
            nodes[index].end = end;
            nodes[parent].end = nodes[parent].end.max(end);
        }
        let mut page = Self { nodes, is_former };
        page.mark_regions();
        page
    }

    fn mark_regions(&mut self) {
        let heading = self.heading();
        let menus = self.menus(heading.filter(|_| !self.is_former).unwrap_or(0));
        for index in 1..self.nodes.len() {
            let node = &self.nodes[index];
            // Wrappers of the whole page carry classes such as `has-menu` or `cookies-accepted`.
            let wraps_content = heading.is_some_and(|heading| self.span(index).contains(&heading))
                || matches!(node.tag.as_str(), "html" | "body" | "main");
            let own = match node.own_region() {
                _ if wraps_content => Region::Content,
                _ if menus.get(index) == Some(&true) => Region::Chrome,
                Region::Chrome if self.span(index).len() * 3 > self.nodes.len() * 2 => {
                    if node.tag == "nav" { Region::Chrome } else { Region::Content }
                }
                region => region,
            };
            self.nodes[index].region = own.max(self.nodes[node.parent].region);
        }
    }

    /// For each node before `heading`, whether it is nothing but many short links.
    fn menus(&self, heading: usize) -> Vec<bool> {
        // Below each node: links, their text, and all text.
        let mut counts = vec![(0, 0, 0); heading];
        for (at, node) in self.nodes[..heading].iter().enumerate().skip(1).rev() {
            let (links, linked, text) = counts[at];
            let text = text + if node.is_text() { node.text.chars().count() } else { 0 };
            counts[at] = if node.tag == "a" { (1, text, text) } else { (links, linked, text) };
            let (own, parent) = (counts[at], &mut counts[node.parent]);
            *parent = (parent.0 + own.0, parent.1 + own.1, parent.2 + own.2);
        }
        let is_menu = |(links, linked, text): (usize, usize, usize)| {
            links >= 20 && linked * 10 >= text * 8 && linked <= links * 30
        };
        counts.into_iter().map(is_menu).collect()
    }

    /// Where the content starts: at the `<h1>` or else the text that the title has, or the first `<h1>`.
    pub(crate) fn heading(&self) -> Option<usize> {
        let headings =
            || self.tagged("h1").filter(|&at| self.nodes[self.span(at)].iter().any(Node::is_text));
        let title = self.tagged("title").next().filter(|_| !self.is_former);
        let (words, body) = (
            title.map(|at| self.text(at)).unwrap_or_default(),
            title.map_or(0, |at| self.nodes[at].end),
        );
        let is_in_title =
            |text: &str| text.len() * 3 >= words.len().max(24) && words.contains(text);
        let by_text = || {
            (body..self.nodes.len())
                .find(|&at| self.nodes[at].is_text() && is_in_title(&self.nodes[at].text))
        };
        headings()
            .find(|&at| is_in_title(&self.text(at)))
            .or_else(|| headings().next())
            .or_else(by_text)
    }

    /// Whether the `<sup>` at `at` raises digits straight after others, as the cents of a price.
    pub(crate) fn is_raised_digits(&self, at: usize) -> bool {
        let before = self.nodes[at - 1].text.trim_end_matches(['.', ',']);
        !self.is_former
            && before.ends_with(char::is_numeric)
            && self.text(at).starts_with(char::is_numeric)
    }

    pub(crate) fn tagged(&self, tag: &str) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(move |&index| self.nodes[index].tag == tag)
    }

    /// The node and its descendants.
    pub(crate) fn span(&self, index: usize) -> Range<usize> {
        index..self.nodes[index].end
    }

    pub(crate) fn children(&self, index: usize) -> impl Iterator<Item = usize> {
        let within = move |child: usize| (child < self.nodes[index].end).then_some(child);
        std::iter::successors(within(index + 1), move |&child| within(self.nodes[child].end))
    }

    /// From the parent outwards, without the root.
    pub(crate) fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        let parent = |&child: &usize| Some(self.nodes[child].parent).filter(|&parent| parent != 0);
        std::iter::successors(parent(&index), parent)
    }

    /// The text under a node as a browser would show it, on one line.
    pub(crate) fn text(&self, index: usize) -> String {
        let mut text = String::new();
        let mut apart = false;
        let mut block_ends = Vec::new();
        for at in self.span(index) {
            let node = &self.nodes[at];
            while block_ends.pop_if(|end| *end <= at).is_some() {
                apart = true;
            }
            apart |= node.spaced || node.is_block();
            if node.is_block() {
                block_ends.push(node.end);
            } else if node.is_text() {
                if std::mem::take(&mut apart) && !text.is_empty() {
                    text.push(' ');
                }
                text.push_str(&node.text);
            }
        }
        text
    }
}

/// A script's JSON, or an object of the data that it gives names to.
fn script_data(script: &NodeRef) -> Option<String> {
    let code = script.text();
    if script.attr("type").is_some_and(|it| it.contains("json")) {
        return Some(collapse(&code));
    }
    let named = trommel_text::script::data(&code).map(|(name, json)| format!("\"{name}\":{json}"));
    let named: Vec<_> = named.collect();
    (!named.is_empty()).then(|| format!("{{{}}}", named.join(",")))
}

impl Node {
    /// The names and values of the data in a script of code.
    pub(crate) fn named_data(&self) -> Option<serde_json::Map<String, serde_json::Value>> {
        let is_code =
            self.tag == "script" && !self.attribute("type").is_some_and(|it| it.contains("json"));
        is_code.then(|| serde_json::from_str(&self.text).ok())?
    }

    fn element(source: &NodeRef) -> Option<Self> {
        let tag = source.node_name()?.to_string();
        let text = if tag == "script" { script_data(source)? } else { String::new() };
        if UNREAD.contains(&tag.as_str()) {
            return None;
        }
        let attributes =
            source.attrs().iter().map(|a| (a.name.local.to_string(), collapse(&a.value))).collect();
        Some(Self { tag, attributes, text, ..Self::default() })
    }

    pub(crate) fn is_text(&self) -> bool {
        self.tag.is_empty() && !self.text.is_empty()
    }

    pub(crate) fn is_block(&self) -> bool {
        !self.tag.is_empty() && !INLINE.contains(&self.tag.as_str())
    }

    pub(crate) fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// What a `<meta>` or a microdata element calls its value.
    pub(crate) fn property(&self) -> Option<&str> {
        ["itemprop", "property", "name"].iter().find_map(|name| self.attribute(name))
    }

    /// A CSS selector for elements like this one. Names with digits tend to differ between them.
    pub(crate) fn selector(&self) -> String {
        let stable = |name: &&str| !name.contains(|c: char| c.is_ascii_digit());
        let mut selector = self.tag.clone();
        if let Some(id) = self.attribute("id").filter(stable) {
            selector.extend(["#", id]);
        }
        let classes = self.attribute("class").unwrap_or_default().split_whitespace();
        selector.extend(classes.filter(stable).take(2).flat_map(|class| [".", class]));
        for name in ["itemprop", "property", "name", "data-testid"] {
            if let Some(value) = self.attribute(name) {
                selector.extend(["[", name, "=\"", value, "\"]"]);
            }
        }
        selector
    }

    fn own_region(&self) -> Region {
        let named = |pattern: &regex::Regex| {
            ["id", "class", "role"]
                .iter()
                .filter_map(|a| self.attribute(a))
                .any(|v| pattern.is_match(v))
        };
        let consent = pattern!(
            r"(?i)cookie[-_]?(?:banner|bar|bot|notice|dialog|modal|popup|law|info|polic|sett|wall)|consent|gdpr|onetrust|didomi|^coi[-O]"
        );
        let chrome = pattern!(
            r"(?i)(?:^|[ _-])(?:nav|navbar|navigation|footer|contentinfo|(?:mega|main|sub|dropdown-?)menu|newsletter)(?:$|[ _-])"
        );
        let undisplayed = |style| pattern!(r"(?i)display: ?none").is_match(style);
        if named(consent) {
            Region::Consent
        } else if matches!(self.tag.as_str(), "nav" | "footer" | "select") || named(chrome) {
            Region::Chrome
        } else if self.tag == "noscript"
            || self.attribute("hidden").is_some()
            || self.attribute("style").is_some_and(undisplayed)
        {
            Region::Hidden
        } else {
            Region::Content
        }
    }
}
