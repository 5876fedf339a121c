//! The text that a reader sees.

use dom_query::{NodeData, NodeRef, local_name};

/// How a node takes part in the text around it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    Inline,
    /// Starts and ends a line.
    Block,
    Hidden,
}

pub(crate) fn flow(node: &NodeRef<'_>) -> Flow {
    node.query_or(Flow::Hidden, |node| match &node.data {
        NodeData::Text { .. } => Flow::Inline,
        NodeData::Element(element) if !is_hidden(element) => flow_of_tag(&element.name.local),
        _ => Flow::Hidden,
    })
}

fn is_hidden(element: &dom_query::Element) -> bool {
    let hides = |declaration: &str| {
        declaration.split_once(':').is_some_and(|(property, value)| {
            property.trim().eq_ignore_ascii_case("display")
                && value.trim().get(..4).is_some_and(|value| value.eq_ignore_ascii_case("none"))
        })
    };
    element.attr_ref(local_name!("hidden")).is_some()
        || element.attr_ref(local_name!("style")).is_some_and(|style| style.split(';').any(hides))
}

fn flow_of_tag(tag: &str) -> Flow {
    match tag {
        "head" | "iframe" | "noembed" | "noframes" | "noscript" | "script" | "style"
        | "template" | "title" => Flow::Hidden,
        "address" | "article" | "aside" | "blockquote" | "body" | "br" | "caption" | "center"
        | "dd" | "details" | "dialog" | "div" | "dl" | "dt" | "fieldset" | "figcaption"
        | "figure" | "footer" | "form" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "header"
        | "hgroup" | "hr" | "legend" | "li" | "main" | "menu" | "nav" | "ol" | "option" | "p"
        | "pre" | "section" | "summary" | "table" | "tbody" | "td" | "tfoot" | "th" | "thead"
        | "tr" | "ul" => Flow::Block,
        _ => Flow::Inline,
    }
}

/// Calls `read` with the contents of `node`, if it is a text node.
pub(crate) fn with_text<T>(node: &NodeRef<'_>, read: impl FnOnce(&str) -> T) -> Option<T> {
    node.query(|node| match &node.data {
        NodeData::Text { contents } => Some(read(contents)),
        _ => None,
    })?
}

/// Visits `root` and what is visible below it, in page order. `None` stands for a line break.
///
/// It does not recurse, since pages can nest deeper than the stack.
pub(crate) fn walk<'a>(root: NodeRef<'a>, mut visit: impl FnMut(Option<NodeRef<'a>>)) {
    visit(Some(root));
    let mut open = Vec::new();
    let mut next = root.first_child();
    loop {
        let (left, flow) = match next.map(|node| (node, flow(&node))) {
            Some((node, Flow::Hidden)) => (node, Flow::Hidden),
            Some((node, flow)) => {
                visit((flow == Flow::Inline).then_some(node));
                open.push((node, flow));
                next = node.first_child();
                continue;
            }
            None => match open.pop() {
                Some(parent) => parent,
                None => return,
            },
        };
        if flow == Flow::Block {
            visit(None);
        }
        next = left.next_sibling();
    }
}

/// Gathers text, with each stretch of whitespace as one character and none at either end.
#[derive(Default)]
pub(crate) struct Text {
    text: String,
    gap: Option<char>,
}

impl Text {
    /// The visible text of `node`, with `line_break` wherever a line ends.
    pub(crate) fn of(node: NodeRef<'_>, line_break: char) -> Self {
        let mut text = Self::default();
        text.push_visible(node, line_break);
        text
    }

    pub(crate) fn push_visible(&mut self, node: NodeRef<'_>, line_break: char) {
        walk(node, |node| match node {
            Some(node) => _ = with_text(&node, |text| self.push(text)),
            None => self.gap = Some(line_break),
        });
    }

    pub(crate) fn push(&mut self, mut text: &str) {
        while !text.is_empty() {
            let rest = text.trim_start();
            if rest.len() < text.len() {
                self.gap.get_or_insert(' ');
            }
            let words = tidy_start(rest);
            if !words.is_empty() {
                self.text.extend(self.gap.take().filter(|_| !self.text.is_empty()));
                self.text.push_str(words);
            }
            text = &rest[words.len()..];
        }
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.text
    }

    /// The text, unless there is none.
    pub(crate) fn finish(self) -> Option<String> {
        Some(self.text).filter(|text| !text.is_empty())
    }
}

/// The words that `text` starts with, as far as single spaces separate them.
fn tidy_start(text: &str) -> &str {
    const LANES: usize = 16;
    // Without a branch, so that it compiles to SIMD.
    let is_tidy_ascii = |chunk: &[u8; LANES + 1]| {
        let pairs = chunk.iter().zip(&chunk[1..]);
        pairs.fold(true, |tidy, (&byte, &next)| {
            tidy & (byte.cast_signed() >= 0x20) & ((byte != b' ') | (next != b' '))
        })
    };
    let mut at = 0;
    while text.as_bytes()[at..].first_chunk().is_some_and(is_tidy_ascii) {
        at += LANES;
    }
    let rest = &text[at..];
    let end = rest.find(char::is_whitespace).unwrap_or(rest.len());
    text[..at + end].trim_end()
}
