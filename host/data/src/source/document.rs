//! A place that has been opened.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use anyhow::{Result, anyhow, bail};
use encoding_rs::{Encoding, UTF_8};
use mime::Mime;
use url::Url;

use super::batch::Provenance;
use super::cut::undecodable;
use super::fetch::Download;
use super::markup::{self, Token};
use super::place::{Location, Place};
use super::sniff::{self, HEAD, Shape};
use super::stream::{Flow, Stream};
use super::{Access, Kind, Options};
use crate::line_ends::with_line_feeds;

pub(crate) struct Document {
    pub place: Place,
    /// The address that answered, after redirects.
    pub url: Option<Url>,
    pub content_type: Option<Mime>,
    pub stream: Stream,
}

/// The whole of a document.
pub(crate) struct Text {
    pub text: String,
    /// It could not be decoded.
    pub flaw: Option<String>,
}

impl Document {
    /// Opens `place`, which is `download` if it is a URL, and reads its first bytes.
    pub(crate) fn open(
        place: Place,
        download: Option<Download>,
        access: &Access,
        progress: &Arc<AtomicU64>,
    ) -> Result<Self> {
        let (mut stream, url, content_type) = match (download, &place.location) {
            (Some(Download { body, url, content_type }), _) => {
                let content_type = content_type.and_then(|header| header.parse().ok());
                (Stream::of_file(body, progress)?, Some(url), content_type)
            }
            (None, Location::Path(path)) => {
                (Stream::of_file(access.open(path)?, progress)?, None, None)
            }
            (None, _) if access.is_everything() => {
                (Stream::of_pipe(io::stdin(), progress)?, None, None)
            }
            (None, _) => bail!("reading standard input was not granted"),
        };
        while stream.flow() != Flow::Ended && is_undecided(stream.buffer()) {
            stream.fill()?;
        }
        Ok(Self { place, url, content_type, stream })
    }

    /// What it holds, or `None` if that is nothing. Fails if it is not text.
    pub(crate) fn shape(&self, options: &Options) -> Result<Option<Shape>> {
        let raw = self.stream.buffer();
        let encoding = self.stated_encoding(options).unwrap_or(UTF_8);
        let (head, ..) = encoding.decode(&raw[..raw.len().min(HEAD)]);
        let label = self.label(head.contains('<'));
        if let Some(error) = sniff::binary(raw, &head, label) {
            return Err(error);
        }
        let is_empty = raw.len() <= HEAD && head.trim().is_empty();
        Ok((!is_empty).then(|| sniff::shape(&head, label)))
    }

    /// What its content type or else its name suggests.
    pub(crate) fn label(&self, has_markup: bool) -> Option<Kind> {
        let by_type = self.content_type.as_ref().and_then(sniff::by_content_type);
        let by_name = sniff::by_extension(&self.place.extension());
        match by_type {
            // It is what many servers say when they were told nothing.
            Some(Kind::Page) if !has_markup => by_name.or(by_type),
            _ => by_type.or(by_name),
        }
    }

    /// The encoding that the user or else the server names.
    pub(crate) fn stated_encoding(&self, options: &Options) -> Option<&'static Encoding> {
        options.encoding.or_else(|| {
            let charset = self.content_type.as_ref()?.get_param(mime::CHARSET)?;
            Encoding::for_label_no_replacement(charset.as_str().as_bytes())
        })
    }

    pub(crate) fn provenance(&self) -> Provenance {
        let url = self.url.as_ref().map(Url::to_string);
        Provenance { origin: self.place.name.clone().into(), url, key: self.place.id() }
    }

    pub(crate) fn into_text(self, kind: Kind, options: &Options) -> Result<Text> {
        let stated = self.stated_encoding(options);
        let bytes = self.stream.into_document()?;
        let label = stated.or_else(|| declared_encoding(&bytes, kind)).unwrap_or(UTF_8);
        let (text, encoding, is_malformed) = label.decode(&bytes);
        let text = with_line_feeds(text.into_owned());
        Ok(Text { text, flaw: is_malformed.then(|| undecodable(encoding)) })
    }
}

impl Text {
    pub(crate) fn flawless(self) -> Result<String> {
        self.flaw.map_or(Ok(self.text), |flaw| Err(anyhow!(flaw)))
    }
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
