//! Parses HTML in linear time. The standard's algorithm searches all open elements for many a tag.

use std::cell::Cell;

use dom_query::{Document, NodeId};
use html5ever::tree_builder::Tracer;
use memchr::{memchr, memchr_iter, memrchr};
use trommel_page::parse::{Parser, normalized};
use trommel_text::markup::{self, Token, is_among};

use crate::limits::{HTML_ATTRIBUTES, HTML_DEPTH};

/// How much is parsed between two looks at the cost.
const STEP_BYTES: usize = 512;
/// How many open elements may be searched for each byte, beyond what the deepest page needs.
const SEARCHES_PER_BYTE: usize = 32;

/// The tree of `html`. From where that would take more than linear time, only its text is kept.
pub fn parse_html(html: &str) -> Document {
    let html = normalized(html);
    let mut parser = Parser::new(&html);
    for token in markup::tokens(parse_affordable(&mut parser).as_bytes()) {
        if let Token::Text(text) = token {
            parser.delegate(&format!(" {}", String::from_utf8_lossy(text)));
        }
    }
    parser.finish()
}

/// Parses for as long as that is cheap, and returns what is left.
fn parse_affordable<'a>(parser: &mut Parser<'a>) -> &'a str {
    let mut budget = Budget::of(parser.rest());
    while let step @ [_, ..] = parser.advance(STEP_BYTES).as_bytes() {
        if !budget.covers(parser, step) {
            return parser.rest();
        }
    }
    let rare = parser.rest();
    let crowded = crowded_tag(rare.as_bytes()).and_then(|at| memrchr(b'<', &rare.as_bytes()[..at]));
    let (mut at, end) = (0, crowded.unwrap_or(rare.len()));
    while at < end {
        let after = rare.as_bytes().get(at + STEP_BYTES..end).and_then(|it| memchr(b'<', it));
        let step = &rare[at..after.map_or(end, |more| at + STEP_BYTES + more)];
        parser.delegate(step);
        at += step.len();
        if !budget.covers(parser, step.as_bytes()) {
            break;
        }
    }
    &rare[at..]
}

/// What parsing a page may still cost.
struct Budget {
    searches: usize,
    most_nodes: usize,
}

impl Budget {
    fn of(html: &str) -> Self {
        Self {
            searches: HTML_DEPTH * HTML_DEPTH + SEARCHES_PER_BYTE * html.len(),
            most_nodes: HTML_DEPTH + html.len(),
        }
    }

    /// Pays for the `step` that `parser` has just taken, and says whether it may take another.
    fn covers(&mut self, parser: &Parser<'_>, step: &[u8]) -> bool {
        let open = OpenElements::default();
        parser.builder().trace_handles(&open);
        let searches = open.0.get() * (1 + memchr_iter(b'<', step).count());
        self.searches = self.searches.saturating_sub(searches);
        // Formatting that is never closed is made again in each block.
        let nodes = parser.builder().sink.tree.len();
        self.searches > 0 && open.0.get() <= 2 * HTML_DEPTH && nodes <= self.most_nodes
    }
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
    // Few pages open that many elements in all.
    memchr_iter(b'<', html).filter(|at| html.get(at + 1) != Some(&b'/')).nth(HTML_DEPTH)?;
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
