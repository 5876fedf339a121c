//! Bytes with a name, ready to be read.

use std::time::SystemTime;

use anyhow::{Result, anyhow};
use encoding_rs::Encoding;
use mime::Mime;
use trommel_text::{Declares, Decoded, Labels};
use url::Url;

use crate::archive;
use crate::batch::Provenance;
use crate::kind::Kind;
use crate::limits::DOCUMENT_BYTES;
use crate::line_ends::with_line_feeds;
use crate::sniff::{self, HEAD, Shape};
use crate::stream::{Flow, Stream};

pub struct Document<'a> {
    /// What a person calls it.
    pub name: String,
    /// The same in every run.
    pub id: String,
    /// In lower case.
    pub extension: String,
    /// What its links are resolved against.
    pub url: Option<Url>,
    pub content_type: Option<String>,
    /// When it last changed, if that is known.
    pub modified: Option<SystemTime>,
    /// The encoding that the user named.
    pub encoding: Option<&'static Encoding>,
    /// A reader plugin made it.
    pub is_converted: bool,
    /// The HTML of the entry that links to it in a listing.
    pub listing: Option<String>,
    /// The link to a next page that came beside it.
    pub next: Option<String>,
    pub stream: Stream<'a>,
}

/// The whole of a document.
pub(crate) struct Text {
    pub text: String,
    /// It could not be decoded.
    pub flaw: Option<String>,
    pub encoding: &'static Encoding,
}

impl Document<'_> {
    /// Reads as many bytes as it takes to tell its shape. This comes first.
    pub fn read_head(mut self) -> Result<Self> {
        while self.stream.flow() != Flow::Ended && is_undecided(self.stream.buffer()) {
            self.stream.fill()?;
        }
        if let Some(extension) = sniff::office_extension(self.stream.buffer(), &self.extension) {
            self.extension = extension.into();
        }
        Ok(self)
    }

    /// All of its bytes, unless they are too many or end in an error. They can still be read.
    pub fn whole(&mut self) -> Option<&[u8]> {
        self.stream.fill_to(DOCUMENT_BYTES + 1);
        (self.stream.flow() == Flow::Ended).then(|| self.stream.buffer())
    }

    /// Its first bytes.
    pub fn head(&self) -> &[u8] {
        self.stream.buffer()
    }

    pub fn is_empty(&self) -> bool {
        self.stream.buffer().is_empty()
    }

    pub fn is_archive(&self) -> bool {
        /// These are zip archives too, but their members mean nothing alone.
        const DOCUMENTS: &[&str] =
            &["epub", "key", "numbers", "odp", "odt", "pages", "pptx", "xlsb"];
        (archive::is_zip(self.stream.buffer()) && !DOCUMENTS.contains(&&*self.extension))
            || archive::is_tar(self.stream.buffer())
    }

    /// What it holds, or `None` if that is nothing. Fails if it is not text, which is only
    /// guessed at unless the user has said that it `is_text`.
    pub fn shape(&self, is_text: bool) -> Result<Option<Shape>> {
        let raw = self.stream.buffer();
        let head = self.labels().decode(&raw[..raw.len().min(HEAD)], Declares::AtStart).text;
        let label = self.label(head.contains('<'));
        if let Some(error) = sniff::binary(raw, &head, label, is_text) {
            return Err(error);
        }
        let is_empty = raw.len() <= HEAD && head.trim().is_empty();
        Ok((!is_empty).then(|| sniff::shape(&head, label)))
    }

    /// What its content type or else its name suggests.
    pub fn label(&self, has_markup: bool) -> Option<Kind> {
        let by_type = self.media_type().as_ref().and_then(sniff::by_content_type);
        let by_name = sniff::by_extension(&self.extension);
        match by_type {
            // It is what many servers say when they were told nothing.
            Some(Kind::Page) if !has_markup => by_name.or(by_type),
            _ => by_type.or(by_name),
        }
    }

    pub(crate) fn media_type(&self) -> Option<Mime> {
        self.content_type.as_ref()?.split(';').next()?.trim().parse().ok()
    }

    pub(crate) fn labels(&self) -> Labels<'_> {
        Labels { stated: self.encoding, content_type: self.content_type.as_deref() }
    }

    pub(crate) fn provenance(&self) -> Provenance {
        Provenance::new(
            self.name.clone().into(),
            self.url.as_ref().map(Url::to_string),
            self.id.clone(),
        )
    }

    pub(crate) fn into_text(self, declares: Declares) -> Result<Text> {
        let labels = Labels { stated: self.encoding, content_type: self.content_type.as_deref() };
        let text = Text::decode(&self.stream.into_document()?, labels, declares);
        log::debug!("`{}` is decoded as {} (--encoding)", self.name, text.encoding.name());
        Ok(text)
    }
}

impl Text {
    pub(crate) fn decode(bytes: &[u8], labels: Labels<'_>, declares: Declares) -> Self {
        let Decoded { text, encoding, is_malformed } = labels.decode(bytes, declares);
        let flaw = is_malformed.then(|| undecodable(encoding));
        Self { text: with_line_feeds(text.into_owned()), flaw, encoding }
    }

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
    raw.len() < HEAD && sniff::is_undecided(&Labels::default().decode(raw, Declares::AtStart).text)
}
