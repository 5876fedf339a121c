//! Reads HTML the way a person sees it.
//!
//! A [`Page`] is a parsed document, and an [`Element`] is a place in it. Both answer the same
//! questions by CSS selector. Handles own a share of their document and all answers are plain
//! values, so the crate can stand behind a WIT resource as well as behind the Rust SDK.

mod element;
mod encoded;
mod index;
mod json_ld;
mod keys;
mod label;
pub mod parse;
mod selector;
mod table;
mod text;
mod tree;

use std::ops::Deref;
use std::rc::Rc;

use dom_query::Document;

pub use element::Element;
pub use encoded::decode_base64;
pub use selector::check_selector;

/// A parsed HTML document or fragment. It has all the methods of an [`Element`].
#[derive(Clone, Debug)]
pub struct Page(Element);

impl Page {
    /// Parses `html` as a browser with scripts turned off would. Any text is a page.
    pub fn parse(html: &str) -> Self {
        Self(Element::root(Rc::new(tree::Tree::new(parse::document(html)))))
    }

    /// The underlying tree, for what the helpers do not cover.
    pub fn document(&self) -> &Document {
        self.0.tree.lend()
    }
}

impl Deref for Page {
    type Target = Element;

    fn deref(&self) -> &Element {
        &self.0
    }
}
