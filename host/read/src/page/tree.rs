//! Parses HTML in linear time. The standard's algorithm searches all open elements for many a tag.

use std::cell::Cell;

use dom_query::{Document, NodeId};
use html5ever::tendril::TendrilSink;
use html5ever::tree_builder::{Tracer, TreeBuilderOpts};
use html5ever::{ParseOpts, parse_document};
use memchr::{memchr, memchr_iter, memrchr};
use trommel_text::markup::{self, Token, is_among};

use crate::limits::{HTML_ATTRIBUTES, HTML_DEPTH};

/// How much is parsed between two looks at the cost.
const STEP_BYTES: usize = 512;
/// How many open elements may be searched for each byte, beyond what the deepest page needs.
const SEARCHES_PER_BYTE: usize = 32;

/// The tree of `html`. From where that would take more than linear time, only its text is kept.
pub fn parse_html(html: &str) -> Document {
    let crowded = crowded_tag(html.as_bytes()).and_then(|at| memrchr(b'<', &html.as_bytes()[..at]));
    let end = crowded.unwrap_or(html.len());
    let mut rest = &html[..end];
    let tree_builder = TreeBuilderOpts { scripting_enabled: false, ..Default::default() };
    let mut options = ParseOpts { tree_builder, ..Default::default() };
    options.tokenizer.discard_bom = false;
    let mut parser = parse_document(Document::default(), options);
    let mut budget = HTML_DEPTH * HTML_DEPTH + SEARCHES_PER_BYTE * rest.len();
    let most_nodes = HTML_DEPTH + rest.len();
    while !rest.is_empty() {
        let step;
        let next_tag = rest.as_bytes().get(STEP_BYTES..).and_then(|after| memchr(b'<', after));
        (step, rest) = rest.split_at(next_tag.map_or(rest.len(), |at| STEP_BYTES + at));
        parser.process(step.into());
        let open = OpenElements::default();
        parser.tokenizer.sink.trace_handles(&open);
        let searches = open.0.get() * (1 + memchr_iter(b'<', step.as_bytes()).count());
        // Formatting that is never closed is made again in each block.
        let nodes = parser.tokenizer.sink.sink.tree.len();
        match budget
            .checked_sub(searches)
            .filter(|_| open.0.get() <= 2 * HTML_DEPTH && nodes <= most_nodes)
        {
            Some(left) => budget = left,
            None => break,
        }
    }
    for token in markup::tokens(&html.as_bytes()[end - rest.len()..]) {
        if let Token::Text(text) = token {
            parser.process(format!(" {}", String::from_utf8_lossy(text)).into());
        }
    }
    parser.finish()
}

#[derive(Default)]
struct OpenElements(Cell<usize>);

impl Tracer for OpenElements {
    type Handle = NodeId;

    fn trace_handle(&self, _: &NodeId) {
        self.0.update(|count| count + 1);
    }
}

/// Where the first tag with too many attributes is, as each is compared with all before it.
fn crowded_tag(html: &[u8]) -> Option<usize> {
    markup::tokens(html).find_map(|token| match token {
        Token::Open { attributes, .. } if is_crowded(attributes) => {
            html.element_offset(&attributes[0])
        }
        _ => None,
    })
}

fn is_crowded(attributes: &[u8]) -> bool {
    attributes.len() > HTML_ATTRIBUTES
        && markup::attributes(attributes).nth(HTML_ATTRIBUTES).is_some()
}

/// The limit that `html` is past, as far as its tags tell without a tree.
pub(super) fn excess(html: &[u8]) -> Option<String> {
    /// These stay open until they are closed; `<p>` and `<li>` close each other.
    const NESTING: &[&str] = &[
        "div",
        "ul",
        "ol",
        "dl",
        "table",
        "section",
        "blockquote",
        "article",
        "nav",
        "aside",
        "main",
        "header",
        "footer",
        "figure",
        "details",
        "fieldset",
    ];
    if memchr_iter(b'<', html).count() <= HTML_DEPTH {
        return None;
    }
    let mut depth = 0_usize;
    let is_too_deep = markup::tokens(html).any(|token| {
        match token {
            Token::Open { name, .. } if is_among(name, NESTING) => depth += 1,
            Token::Close { name } if is_among(name, NESTING) => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > HTML_DEPTH
    });
    is_too_deep
        .then(|| format!("it nests more than {HTML_DEPTH} elements deep, the limit for HTML"))
}
