//! Pages that lead on to further pages.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, bail};
use trommel_fetch::{Expected, Location, SourceRef, url_id};
use trommel_read::{Document, Ending, Kind, Link, Reading, reader_for};
use url::Url;

use crate::opener::Opener;

/// Pages that one listing may run to.
const MOST_PAGES: u64 = 10_000;

pub(crate) struct Listing<'a> {
    pub opener: &'a Opener,
    /// The ids of what the run has read.
    pub seen: &'a mut HashSet<String>,
    /// For each site, whether any of its first pages has led to a second.
    pub has_next: &'a mut BTreeMap<String, bool>,
    pub reading: Reading<'a>,
}

impl Listing<'_> {
    /// Reads a page and, if a link to the next is to be followed, those after it.
    pub(crate) fn read(mut self, source: &SourceRef, first: Document<'_>) -> Result<()> {
        let mut next = self.read_page(source, first)?;
        if let Some(selector) = &self.reading.options.next {
            let site = source.url().and_then(Url::host_str).unwrap_or_default();
            *self.has_next.entry(site.into()).or_default() |= next.is_some();
            if next.is_none() {
                let name = &source.name;
                self.reading
                    .sender
                    .warn(format!("`{name}` has no link that `--next {selector}` selects"));
            }
        }
        for count in 1..self.reading.allowance {
            // A last page may link to itself, or back to the first.
            let Some(source) =
                next.filter(|source| self.seen.insert(self.opener.access.id(source)))
            else {
                break;
            };
            if self.reading.sender.is_closed() {
                break;
            }
            if count == MOST_PAGES {
                bail!("it runs past {MOST_PAGES} pages, the limit; the next is `{}`", source.name);
            }
            let page =
                self.opener.open(&source, self.opener.fetcher.start(&source, Expected::Page));
            next = page
                .and_then(|page| self.read_page(&source, page))
                .with_context(|| format!("cannot read its next page, `{}`", source.name))?;
        }
        Ok(())
    }

    /// Returns the page that follows this one.
    fn read_page(&mut self, source: &SourceRef, page: Document<'_>) -> Result<Option<SourceRef>> {
        let url = page.url.clone();
        if let (Some(_), Some(url)) = (&self.reading.options.next, &url) {
            // A listing that was reached by a redirect links back to where that led.
            self.seen.insert(url_id(url));
        }
        self.opener.permit(&page)?;
        if self.reading.sender.inputs() == 0 {
            self.reading.sender.outline.host =
                source.url().and_then(Url::host_str).map(str::to_owned);
        }
        let Ending::Continued(link) = reader_for(Kind::Page).read(page, &mut self.reading)? else {
            return Ok(None);
        };
        let next = follow(&link, source, url.as_ref());
        next.map(Some).with_context(|| format!("cannot follow its link to `{}`", link.href))
    }
}

/// Where `link` leads from the page at `source`, which was answered from `url`.
fn follow(link: &Link, source: &SourceRef, url: Option<&Url>) -> Result<SourceRef> {
    match (link.resolve(url), &source.location) {
        // A saved listing goes on in the files beside it, and in no others.
        (None, Location::Path(path)) if !link.href.contains([':', '/', '\\']) => {
            let file = link.href.split(['#', '?']).next().unwrap_or_default();
            Ok(SourceRef::file(path.with_file_name(file)))
        }
        (target, _) => SourceRef::link(target.as_ref().map_or(&link.href, Url::as_str), None),
    }
}
