//! Pages and feeds, which may lead on to further pages.

use anyhow::{Context, Result, anyhow, bail};
use url::Url;

use super::{Outcome, Walker};
use crate::source::Kind;
use crate::source::document::{Document, Text};
use crate::source::entries::Entries;
use crate::source::fetch::{Ahead, Expected, Pending};
use crate::source::limits::NEXT_PAGES;
use crate::source::page::{self, Link};
use crate::source::place::{Location, Place, url_id};

impl Walker {
    /// Reads a page and, with `--next`, those that follow it.
    pub(super) fn read_pages(&mut self, first: Document, allowance: u64) -> Result<Outcome> {
        let name = first.place.name.clone();
        let mut next = self.read_page(first)?;
        if let (None, Some(selector)) = (&next, &self.options.next) {
            self.outlet.warn(format!("`{name}` has no link that `--next {selector}` selects"));
        }
        for count in 1..allowance {
            // A last page may link to itself, or back to the first.
            let Some(place) = next.filter(|place| self.seen.insert(place.id())) else { break };
            if self.outlet.is_closed() {
                break;
            }
            if count == NEXT_PAGES {
                bail!("it runs past {NEXT_PAGES} pages, the limit; the next is `{}`", place.name);
            }
            let context = format!("cannot read its next page, `{}`", place.name);
            let pending = self.start_as(&place, Expected::Page);
            next =
                self.open(place, pending).and_then(|page| self.read_page(page)).context(context)?;
        }
        Ok(Outcome::Read)
    }

    /// Pushes a page, and returns the one that follows it.
    fn read_page(&mut self, document: Document) -> Result<Option<Place>> {
        let (place, url) = (document.place.clone(), document.url.clone());
        if let (Some(_), Some(url)) = (&self.pager, &url) {
            // A listing that was reached by a redirect links back to where that led.
            self.seen.insert(url_id(url));
        }
        let provenance = document.provenance();
        let Text { text, flaw } = self.page_text(document)?;
        let unreadable = page::flaw(&text);
        let link = self.pager.as_ref().filter(|_| unreadable.is_none()).and_then(|p| p.next(&text));
        if self.outlet.inputs() == 0 {
            self.outlet.outline.host = place.url().and_then(Url::host_str).map(str::to_owned);
        }
        self.outlet.push_whole(provenance, &text, flaw.or(unreadable));
        let follow = |link: Link| {
            follow(&link, &place, url.as_ref())
                .with_context(|| format!("cannot follow its link to `{}`", link.href))
        };
        link.map(follow).transpose()
    }

    /// Checks robots.txt once more, as only now is it certain that this is a page, and whose.
    fn page_text(&self, document: Document) -> Result<Text> {
        if let Some(url) = &document.url
            && let Some(delay) = self.runtime.block_on(self.fetcher.permit(url))?
        {
            let site = url.origin().ascii_serialization();
            self.outlet
                .warn(format!("the robots.txt of `{site}` asks for {delay:?} between pages"));
        }
        document.into_text(Kind::Page, &self.options)
    }

    pub(super) fn read_feed(&mut self, document: Document, allowance: u64) -> Result<Outcome> {
        let feed = Entries::read(document, &self.options, allowance, &self.outlet)?;
        if feed.entries.is_empty() {
            let reason = if feed.has_any { "has no entries that recent" } else { "has no entries" };
            return Ok(Outcome::Empty(reason));
        }
        if !self.options.fetch_links {
            feed.entries.iter().try_for_each(|entry| feed.push(entry, &mut self.outlet))?;
            return Ok(Outcome::Read);
        }
        let mut linked = Ahead::new(feed.entries.iter().map(|entry| {
            (entry, entry.url.as_deref().map(|url| Place::link(url, None)).transpose())
        }));
        while !self.outlet.is_closed()
            && let Some(((entry, place), pending)) = linked.next(u64::MAX, |(_, place)| {
                self.start_as(place.as_ref().ok()?.as_ref()?, Expected::Page)
            })
        {
            let page =
                place.and_then(|place| place.map(|at| self.linked_page(at, pending)).transpose());
            feed.push_with_page(entry, page, &mut self.outlet)?;
        }
        Ok(Outcome::Read)
    }

    fn linked_page(&self, place: Place, pending: Option<Pending>) -> Result<String> {
        let document = self.open(place, pending)?;
        document.shape(&self.options)?;
        let html = self.page_text(document)?.flawless()?;
        page::flaw(&html).map_or(Ok(html), |flaw| Err(anyhow!(flaw)))
    }
}

/// Where `link` leads from the page at `place`, which was answered from `url`.
fn follow(link: &Link, place: &Place, url: Option<&Url>) -> Result<Place> {
    let base = link.base.as_ref().and_then(|base| Url::options().base_url(url).parse(base).ok());
    match (base.as_ref().or(url), &place.location) {
        // A saved listing goes on in the files beside it, and in no others.
        (None, Location::Path(path)) if !link.href.contains([':', '/', '\\']) => {
            let file = link.href.split(['#', '?']).next().unwrap_or_default();
            Ok(Place::file(path.with_file_name(file)))
        }
        (base, _) => Place::link(&link.href, base),
    }
}
