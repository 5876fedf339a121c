//! The one place where bytes become text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use memchr::memmem;

use crate::markup::{self, Token};

/// How far into a page its `<meta>` is looked for.
const META_BYTES: usize = 16 * 1024;
/// How far into a feed its declaration is looked for, as servers print warnings before it.
const DECLARATION_BYTES: usize = 1024;

/// What is said of a document's encoding outside it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Labels<'a> {
    /// By the user.
    pub stated: Option<&'static Encoding>,
    /// The HTTP header.
    pub content_type: Option<&'a str>,
}

/// Where a document may name its own encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declares {
    /// In an XML declaration that it starts with.
    AtStart,
    /// In an XML declaration near its start.
    AsFeed,
    /// In a `<meta>`, or else as XML does.
    AsPage,
}

/// A whole document as text.
pub struct Decoded<'a> {
    /// With U+FFFD for whatever is malformed.
    pub text: Cow<'a, str>,
    pub encoding: &'static Encoding,
    pub is_malformed: bool,
}

impl Labels<'_> {
    /// The encoding that the user or else the server names.
    pub fn named(&self) -> Option<&'static Encoding> {
        self.stated.or_else(|| charset(self.content_type?.as_bytes()))
    }

    /// The first of: a byte order mark, the user's, the server's, the document's own, UTF-8.
    pub fn encoding(&self, head: &[u8], declares: Declares) -> &'static Encoding {
        // A label that could be read as ASCII is not in UTF-16, whatever it says.
        let own = || declared(head, declares).map(Encoding::output_encoding);
        let marked = Encoding::for_bom(head).map(|(encoding, _)| encoding);
        marked.or_else(|| self.named()).or_else(own).unwrap_or(UTF_8)
    }

    pub fn decode<'b>(&self, bytes: &'b [u8], declares: Declares) -> Decoded<'b> {
        let (text, encoding, is_malformed) = self.encoding(bytes, declares).decode(bytes);
        Decoded { text, encoding, is_malformed }
    }
}

fn declared(bytes: &[u8], declares: Declares) -> Option<&'static Encoding> {
    let head = |length: usize| bytes[..bytes.len().min(length)].trim_ascii_start();
    let by_meta = || markup::tokens(head(META_BYTES)).find_map(meta_charset);
    let by_declaration = || {
        let head = head(DECLARATION_BYTES);
        let at = if declares == Declares::AsFeed { memmem::find(head, b"<?xml ")? } else { 0 };
        let declaration = head[at..].strip_prefix(b"<?xml")?.split(|byte| *byte == b'>').next()?;
        Encoding::for_label_no_replacement(markup::attribute(declaration, "encoding")?)
    };
    (declares == Declares::AsPage).then(by_meta).flatten().or_else(by_declaration)
}

fn meta_charset(token: Token<'_>) -> Option<&'static Encoding> {
    let attribute = |name| markup::attribute(token.attributes_of("meta")?, name);
    match attribute("charset") {
        // As in `<meta charset=utf-8/>`.
        Some(label) => {
            Encoding::for_label_no_replacement(label.strip_suffix(b"/").unwrap_or(label))
        }
        None if attribute("http-equiv")?.eq_ignore_ascii_case(b"content-type") => {
            charset(attribute("content")?)
        }
        None => None,
    }
}

/// The encoding that a content type names.
fn charset(content_type: &[u8]) -> Option<&'static Encoding> {
    let mut parameters = content_type.split(|byte| b";,".contains(byte));
    Encoding::for_label_no_replacement(parameters.find_map(|it| markup::attribute(it, "charset"))?)
}
