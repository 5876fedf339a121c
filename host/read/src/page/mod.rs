//! A whole HTML page as one input.

mod html;
mod links;
mod listing;
mod shell;
mod tree;

use anyhow::{Result, anyhow};
use encoding_rs::UTF_8;
use trommel_text::Declares;

pub use self::html::{Html, ListingEntry, Selector};
use self::links::Link;
pub(crate) use self::links::base;
pub use self::listing::split_listing;
pub use self::tree::parse_html;
use crate::batch::Provenance;
use crate::document::{Document, Text};
use crate::reader::{Ending, Reader, Reading};

pub(crate) struct Pages;

impl Reader for Pages {
    fn read(&mut self, mut document: Document<'_>, reading: &mut Reading<'_>) -> Result<Ending> {
        let (provenance, entry) = (document.provenance(), document.listing.take());
        let refresh =
            document.refresh().map(|Link { href, .. }| format!("it only redirects to `{href}`"));
        let Text { text, flaw, encoding } = document.into_text(Declares::AsPage)?;
        let unreadable = refresh.or_else(|| flaw_of(&text, reading.options.is_kind_stated));
        let text = entry.map(|entry| listing::with_listing(&text, &entry)).unwrap_or(text);
        let encoding = Some(encoding).filter(|it| it.output_encoding() != UTF_8);
        reading.sender.push_whole(
            Provenance { encoding, ..provenance },
            &text,
            flaw.or(unreadable),
        );
        Ok(Ending::Read)
    }
}

impl Document<'_> {
    /// It as markup, unless it cannot be had whole. It can still be read afterwards.
    pub fn html(&mut self) -> Option<Html<'_>> {
        self.whole()?;
        let decoded = self.labels().decode(self.stream.buffer(), Declares::AsPage);
        Some(Html::new(decoded.text, self.url.as_ref(), Some(decoded.encoding)))
    }

    /// Where a browser would go at once, if this is a page that only sends it on.
    pub fn refresh(&self) -> Option<Link> {
        let head = &self.stream.buffer()[..self.stream.buffer().len().min(links::STUB_BYTES)];
        // Most pages are spared the decoding.
        let is_refresh = |&at: &usize| {
            head[at..].first_chunk::<7>().is_some_and(|word| word.eq_ignore_ascii_case(b"refresh"))
        };
        memchr::memchr2_iter(b'r', b'R', head).find(is_refresh)?;
        let decoded = self.labels().decode(head, Declares::AsPage);
        let link = links::refresh(&decoded.text, decoded.encoding)?;
        let is_reload = link.resolve(self.url.as_ref()).zip(self.url.clone()).is_some_and(
            |(mut to, mut from)| {
                to.set_fragment(None);
                from.set_fragment(None);
                to == from
            },
        );
        (!is_reload && decoded.text.trim_start().starts_with('<')).then_some(link)
    }
}

/// The HTML of `document`, if an extractor could read it.
pub fn readable_page(document: Document<'_>) -> Result<String> {
    let html = document.into_text(Declares::AsPage)?.flawless()?;
    flaw_of(&html, false).map_or(Ok(html), |flaw| Err(anyhow!(flaw)))
}

/// Why no extractor could read `html`.
fn flaw_of(html: &str, may_be_shell: bool) -> Option<String> {
    tree::excess(html.as_bytes()).or_else(|| {
        (!may_be_shell && shell::is_shell(html.as_bytes())).then(|| {
            "the page is an empty JavaScript shell, which only a browser fills; \
             pass `--render`, read the JSON that it loads, or pass `--as page` to read it as it is"
                .into()
        })
    })
}
