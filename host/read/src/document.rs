//! Bytes with a name, ready to be read.

use std::time::SystemTime;

use anyhow::{Result, anyhow};
use encoding_rs::{Encoding, UTF_8};
use mime::Mime;
use url::Url;

use crate::batch::Provenance;
use crate::kind::Kind;
use crate::line_ends::with_line_feeds;
use crate::markup::{self, Token};
use crate::sniff::{self, HEAD, Shape};
use crate::stream::{Flow, Stream};

pub struct Document {
    /// What a person calls it.
    pub name: String,
    /// The same in every run.
    pub id: String,
    /// In lower case.
    pub extension: String,
    /// What its links are resolved against.
    pub url: Option<Url>,
    pub content_type: Option<Mime>,
    /// When it last changed, if that is known.
    pub modified: Option<SystemTime>,
    /// The encoding that the user named.
    pub encoding: Option<&'static Encoding>,
    pub stream: Stream,
}

/// The whole of a document.
pub(crate) struct Text {
    pub text: String,
    /// It could not be decoded.
    pub flaw: Option<String>,
}

impl Document {
    /// Reads as many bytes as it takes to tell its shape. This comes first.
    pub fn read_head(mut self) -> Result<Self> {
        while self.stream.flow() != Flow::Ended && is_undecided(self.stream.buffer()) {
            self.stream.fill()?;
        }
        Ok(self)
    }

    /// What it holds, or `None` if that is nothing. Fails if it is not text.
    pub fn shape(&self) -> Result<Option<Shape>> {
        let raw = self.stream.buffer();
        let encoding = self.stated_encoding().unwrap_or(UTF_8);
        let (head, ..) = encoding.decode(&raw[..raw.len().min(HEAD)]);
        let label = self.label(head.contains('<'));
        if let Some(error) = sniff::binary(raw, &head, label) {
            return Err(error);
        }
        let is_empty = raw.len() <= HEAD && head.trim().is_empty();
        Ok((!is_empty).then(|| sniff::shape(&head, label)))
    }

    /// What its content type or else its name suggests.
    pub fn label(&self, has_markup: bool) -> Option<Kind> {
        let by_type = self.content_type.as_ref().and_then(sniff::by_content_type);
        let by_name = sniff::by_extension(&self.extension);
        match by_type {
            // It is what many servers say when they were told nothing.
            Some(Kind::Page) if !has_markup => by_name.or(by_type),
            _ => by_type.or(by_name),
        }
    }

    /// The encoding that the user or else the server names.
    pub(crate) fn stated_encoding(&self) -> Option<&'static Encoding> {
        self.encoding.or_else(|| {
            let charset = self.content_type.as_ref()?.get_param(mime::CHARSET)?;
            Encoding::for_label_no_replacement(charset.as_str().as_bytes())
        })
    }

    pub(crate) fn provenance(&self) -> Provenance {
        let url = self.url.as_ref().map(Url::to_string);
        Provenance { origin: self.name.clone().into(), url, key: self.id.clone(), names: None }
    }

    /// All of its text, which must decode.
    pub fn into_string(self) -> Result<String> {
        self.into_text(Kind::Text)?.flawless()
    }

    pub(crate) fn into_text(self, kind: Kind) -> Result<Text> {
        let stated = self.stated_encoding();
        let bytes = self.stream.into_document()?;
        let label = stated.or_else(|| declared_encoding(&bytes, kind)).unwrap_or(UTF_8);
        let (text, encoding, is_malformed) = label.decode(&bytes);
        log::debug!("`{}` is decoded as {} (--encoding)", self.name, encoding.name());
        let text = with_line_feeds(text.into_owned());
        Ok(Text { text, flaw: is_malformed.then(|| undecodable(encoding)) })
    }
}

impl Text {
    pub(crate) fn flawless(self) -> Result<String> {
        self.flaw.map_or(Ok(self.text), |flaw| Err(anyhow!(flaw)))
    }
}

/// Why bytes that should be `encoding` are not an input.
pub(crate) fn undecodable(encoding: &'static Encoding) -> String {
    let name = encoding.name();
    format!("it is not valid {name}; name its encoding with `--encoding`, such as windows-1252")
}

fn is_undecided(raw: &[u8]) -> bool {
    raw.len() < HEAD && sniff::is_undecided(&UTF_8.decode(raw).0)
}

/// The encoding that an XML declaration or a page's `<meta>` names.
fn declared_encoding(bytes: &[u8], kind: Kind) -> Option<&'static Encoding> {
    let head = bytes[..bytes.len().min(HEAD)].trim_ascii_start();
    let by_meta = || {
        markup::tokens(head).find_map(|token| match token {
            Token::Open { name, attributes, .. } if name.eq_ignore_ascii_case(b"meta") => {
                markup::setting(attributes, "charset")
            }
            _ => None,
        })
    };
    let by_declaration = || {
        let declaration = head.strip_prefix(b"<?xml")?.split(|byte| *byte == b'>').next()?;
        markup::setting(declaration, "encoding")
    };
    let label = (kind == Kind::Page).then(by_meta).flatten().or_else(by_declaration)?;
    // A label that could be read as ASCII is not in UTF-16, whatever it says.
    Encoding::for_label_no_replacement(label).map(Encoding::output_encoding)
}
