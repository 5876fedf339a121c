//! Reads a document and the pages that it goes on in.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};
use trommel_fetch::{Expected, Source, SourceRef, url_id};
use trommel_read::{Document, Gap, Kind, Shape};

use super::document::Content;
use super::{Level, Traversal};
use crate::accounts::SourceEnd;
use crate::frontier::hash;
use crate::link::Referrer;
use crate::paging::{
    After, Next, announced, is_json, is_missing, is_second, numbered, promises_more, records,
};

/// Pages that one source may run to.
const MOST_PAGES: u64 = 10_000;
/// An API that filters may send empty pages before more, and another sends cursors for ever.
const MOST_EMPTY_PAGES: u64 = 10;

/// One source that goes on in further pages.
struct Paged {
    /// Its address with `{page}` in it.
    counter: Option<SourceRef>,
    number: u64,
    /// Hashes of what its pages held.
    contents: HashSet<u64>,
    /// How many in a row were empty, and did not say that there is more.
    empty: u64,
}

/// What a page has, beside its inputs.
struct Leads {
    /// What it links to, if it is a listing.
    entries: Option<Vec<Source>>,
    next: Option<SourceRef>,
}

impl Traversal {
    pub(super) fn is_html(&self, document: &Document<'_>) -> bool {
        self.inputs_in(document)
            .is_some_and(|kind| kind == Kind::Page || self.options.kind == Some(Kind::Page))
    }

    /// The kind of its own inputs. A sitemap, an archive or a PDF has none.
    fn inputs_in(&self, document: &Document<'_>) -> Option<Kind> {
        match self.content(document, false) {
            Ok(Content::Text(Shape::Inputs(kind))) => Some(kind),
            _ => None,
        }
    }

    pub(super) fn read_pages(
        &mut self,
        mut source: SourceRef,
        mut page: Document<'static>,
        may_stray: bool,
        level: Level<'_>,
        allowance: u64,
    ) -> Result<SourceEnd> {
        let counter = self.counters.remove(&page.id);
        let is_plain = counter.is_none()
            && self.links.next.is_none()
            && page.url.is_none()
            && !self.are_listings(level);
        if is_plain || may_stray {
            return self.read_document(Some(&source), page, may_stray, level, allowance);
        }
        let mut paged = Paged { counter, number: 1, contents: HashSet::new(), empty: 0 };
        let zero = paged.counter.as_ref().and_then(|counter| numbered(counter, 0));
        if let Some(zero) = zero.filter(|_| is_second(&mut page)) {
            self.seen.remove(&page.id);
            page = self.opener.open(&zero, self.opener.fetch(&zero, Expected::Data))?;
            (source, paged.number) = (zero, 0);
        }
        let (before, mut end) = (self.sender.inputs(), None);
        loop {
            let left = allowance - (self.sender.inputs() - before);
            let in_page = |error: anyhow::Error| match end {
                None => error,
                Some(_) => error.context(format!("cannot read its next page, `{}`", source.name)),
            };
            let leads = self.leads(&mut paged, &source, &mut page, level).map_err(in_page)?;
            let Some(Leads { entries, next }) = leads else { break };
            // A last page may link to itself, or back to the first.
            let next = next.filter(|next| self.seen.insert(self.opener.access.id(next)));
            let expected = if entries.is_some() || self.is_html(&page) {
                Expected::Page
            } else {
                Expected::Data
            };
            let ahead = next
                .as_ref()
                .filter(|_| allowance == u64::MAX)
                .map(|it| self.opener.fetch(it, expected));
            let has_more = paged.counter.is_some() && promises_more(&mut page);
            let read = match entries {
                Some(entries) => self.read_entries(&source, entries, level, left),
                None => self.read_document(Some(&source), page, false, level, left),
            };
            let read = read.map_err(in_page)?;
            let is_last =
                matches!(read, SourceEnd::Empty(_)) && paged.counter.is_some() && !has_more;
            end = Some(if matches!(end, Some(SourceEnd::Read)) { SourceEnd::Read } else { read });

            let is_full = self.sender.inputs() - before >= allowance;
            let may_go_on =
                !is_last && !is_full && !self.sender.is_closed() && !self.opener.is_spent();
            if is_full && !self.options.is_trial {
                self.doubts.forget_next(&source);
            }
            let Some(next) = next.filter(|_| may_go_on) else { break };
            if paged.number == MOST_PAGES {
                bail!("it runs past {MOST_PAGES} pages, the limit; the next is `{}`", next.name);
            }
            page = match self
                .opener
                .open(&next, ahead.unwrap_or_else(|| self.opener.fetch(&next, expected)))
            {
                Err(error) if paged.counter.is_some() && is_missing(&error) => break,
                page => {
                    page.with_context(|| format!("cannot read its next page, `{}`", next.name))?
                }
            };
            (source, paged.number) = (next, paged.number + 1);
        }
        Ok(end.unwrap_or(SourceEnd::Empty("holds nothing to read")))
    }

    /// `None` if the pages have ended before this one.
    fn leads(
        &mut self,
        paged: &mut Paged,
        source: &SourceRef,
        page: &mut Document<'_>,
        level: Level<'_>,
    ) -> Result<Option<Leads>> {
        let url = page.url.clone();
        let from = Referrer { source, url: url.as_ref(), confines: self.options.is_confined };
        let Some(kind) = self.inputs_in(page) else {
            let next = paged.counter.as_ref().and_then(|it| numbered(it, paged.number + 1));
            let is_repeat =
                next.is_some() && page.whole().is_some_and(|it| !paged.contents.insert(hash(it)));
            return Ok((!is_repeat).then_some(Leads { entries: None, next }));
        };
        let entries =
            self.are_listings(level).then(|| self.entries(page, from, level)).transpose()?;
        if paged.counter.is_some() || matches!(self.links.next, Some(Next::Cursor { .. })) {
            let content = self.content_hash(page, kind, entries.as_deref(), paged.number);
            let is_repeat = content.is_some_and(|content| !paged.contents.insert(content));
            if is_repeat && paged.number == 2 {
                let name = &source.name;
                let warning = format!(
                    "`{name}` gives the first page again\nhint: check the name of the parameter that turns the page"
                );
                self.sender
                    .report_gap(Gap { warning, summary: "a next page that repeats the first" });
            }
            paged.empty =
                if content.is_some() || promises_more(page) { 0 } else { paged.empty + 1 };
            let is_past_end = match paged.counter {
                Some(_) => paged.empty > 0 && paged.number > 1,
                None => paged.empty > MOST_EMPTY_PAGES,
            };
            // An offset past the end is no sign of more, but a token is.
            if is_past_end && self.links.next.as_ref().is_some_and(|it| it.has_token(page)) {
                let (name, pages) = (&source.name, paged.empty);
                let warning = format!("`{name}` still leads on, after {pages} empty pages");
                self.sender.report_gap(Gap { warning, summary: "a next page that was not read" });
            }
            if is_repeat || is_past_end {
                return Ok(None);
            }
        } else if paged.number > 1 && entries.as_ref().is_some_and(Vec::is_empty) {
            let warning = format!("`{}` has no link that `--follow` selects", source.name);
            self.sender.report_gap(Gap { warning, summary: "links that were not found" });
        }
        let after = match (&paged.counter, &self.links.next) {
            (Some(counter), _) => {
                numbered(counter, paged.number + 1).map_or(After::Last, After::Page)
            }
            (None, Some(next)) => next.after(page, from)?,
            (None, None) => After::Unsaid,
        };
        if let (Some(_), Some(url), None) = (&self.links.next, &url, source.location.body()) {
            // A listing that was reached by a redirect links back to where that led.
            self.seen.insert(url_id(url));
        }
        match (&self.links.next, &self.options.reach.next) {
            (Some(Next::Link(_) | Next::Url(_) | Next::Cursor { .. }), Some(flag))
                if paged.number == 1 && paged.counter.is_none() =>
            {
                let is_found = !matches!(after, After::Unsaid);
                if !is_found && entries.is_none() {
                    self.sender.warn(format!(
                        "`{}` has no link that `--next {flag}` selects",
                        source.name
                    ));
                }
                self.doubts.expect(source, is_found, "a next page that was not found", |site| {
                    format!(
                        "only first pages of {site} were read\nhint: mend `--next`, or leave it out"
                    )
                });
            }
            (None | Some(Next::Auto), _) if matches!(after, After::Unsaid) => {
                // A listed page is one of many, and a job that keeps up with a feed needs no older entries.
                let is_whole = (kind == Kind::Page && level.depth > 0 && entries.is_none())
                    || (kind == Kind::Feed
                        && (self.sender.is_incremental || self.options.read.since.is_some()));
                if !is_whole {
                    self.doubts.announce(source, announced(page, kind, entries.is_some()));
                }
            }
            _ => {}
        }
        let next = if let After::Page(next) = after { Some(next) } else { None };
        Ok(Some(Leads { entries, next }))
    }

    /// The same for a page that repeats another, and `None` for an empty one.
    fn content_hash(
        &self,
        page: &mut Document<'_>,
        kind: Kind,
        entries: Option<&[Source]>,
        number: u64,
    ) -> Option<u64> {
        if let Some(entries) = entries {
            let names: Vec<_> = entries.iter().map(Source::name).collect();
            return (!names.is_empty()).then(|| hash(names));
        }
        if is_json(page)
            && let Some(records) = records(page, self.options.read.items.as_deref())
        {
            return (!records.is_empty()).then(|| hash(records));
        }
        if kind == Kind::Page
            && let Some(html) = page.html()
        {
            // Pages past the last may differ in no more than "Page 7".
            let own = [format!(" {number} "), format!(" {number}.")];
            let run = |run| format!(" {} ", String::from_utf8_lossy(run)).to_lowercase();
            let runs = html
                .text_runs()
                .map(run)
                .filter(|it| !(it.contains("page") && own.iter().any(|own| it.contains(own))));
            let data: Vec<_> = html.script_data().collect();
            return Some(hash((runs.collect::<String>(), data)));
        }
        // One that is too large to compare is taken to be new.
        Some(page.whole().map_or(number, hash))
    }
}
