//! Reads every page of a site that links reach, the nearest first.

use std::collections::{BTreeMap, HashSet, VecDeque};

use anyhow::{Context, Error, Result, anyhow};
use trommel_error::{cause, counted, without_credentials};
use trommel_fetch::{Disallowed, Expected, OffSite, SourceRef, extension_of, page_key};
use trommel_read::{Document, Gap, Kind};
use url::Url;

use super::{Level, MATCH, Traversal};
use crate::accounts::{Siblings, SourceEnd};
use crate::frontier::{Cut, Frontier, Step, hash, is_logout};
use crate::opener::SentToLogin;
use crate::paging::status;

/// How many fetches may be running or waiting to be read.
const MOST_STARTED: u64 = 32;
/// These hold no links, so they are fetched only if `--match` selects them.
const NO_PAGES: &[&str] = &[
    "7z", "atom", "avi", "avif", "css", "csv", "deb", "dmg", "doc", "docx", "epub", "exe", "gif",
    "ico", "ics", "iso", "jpeg", "jpg", "js", "json", "mov", "mp3", "mp4", "ods", "odt", "pdf",
    "png", "ppt", "pptx", "rar", "rss", "svg", "tar", "tgz", "txt", "wav", "webm", "webp", "woff",
    "woff2", "xls", "xlsx", "xml", "zip",
];

struct Crawl {
    frontier: Frontier,
    /// Hashes of the pages so far, as one may have many addresses.
    contents: HashSet<u64>,
    /// For each reason, how many links gave no page, and the first.
    passed_over: BTreeMap<&'static str, (u64, String)>,
}

impl Crawl {
    fn pass_over(&mut self, reason: &'static str, url: &Url) {
        let first = || (0, without_credentials(url.as_str()));
        self.passed_over.entry(reason).or_insert_with(first).0 += 1;
    }
}

impl Traversal {
    pub(super) fn crawl(
        &mut self,
        start: &SourceRef,
        page: Document<'static>,
        level: Level<'_>,
        allowance: u64,
    ) -> Result<SourceEnd> {
        let url = page.url.clone().context("`--crawl` needs a URL to start from")?;
        self.opener.permit(&page)?;
        self.idle_flags.retain(|flag| *flag != MATCH);
        self.sender.outline.host = start.url().and_then(Url::host_str).map(String::from);
        let (frontier, first) = Frontier::new(&url, self.options.reach.depth);
        let mut crawl = Crawl { frontier, contents: HashSet::new(), passed_over: BTreeMap::new() };
        start.url().map(|asked| crawl.frontier.learn(asked));
        let level = Level { depth: level.depth + 1, is_reached: true, ..Level::default() };
        let mut siblings = Siblings::new(allowance, &self.sender);
        let (mut first, mut started) = (Some((first, start.clone(), Ok(page))), VecDeque::new());
        while let Some(allowance) =
            siblings.begin(true, &self.sender).filter(|_| !self.opener.is_spent())
        {
            while (started.len() as u64) < allowance.min(MOST_STARTED)
                && let Some(step) = crawl.frontier.pop()
            {
                let source =
                    SourceRef { is_confined: true, ..SourceRef::link(step.url.as_str(), None)? };
                started.push_back((self.opener.fetch(&source, Expected::SitePage), step, source));
            }
            let Some((step, source, page)) = first.take().or_else(|| {
                let (pending, step, source) = started.pop_front()?;
                let page = self.opener.open(&source, pending);
                Some((step, source, page))
            }) else {
                break;
            };
            let end = match page {
                Ok(page) => self.visit(&mut crawl, step, &source, page, level, allowance),
                Err(error) => self.pass_over(&mut crawl, &step.url, error),
            };
            siblings.end(source.name, end, true, &mut self.sender);
        }
        self.report(crawl);
        Ok(match siblings.finish(&self.sender) {
            SourceEnd::Read => SourceEnd::Read,
            _ => SourceEnd::Empty("leads to no page to extract"),
        })
    }

    fn is_selected(&self, url: &Url) -> bool {
        self.options.matching.as_ref().is_some_and(|pattern| pattern.is_match(url.as_str()))
    }

    fn visit(
        &mut self,
        crawl: &mut Crawl,
        step: Step,
        source: &SourceRef,
        mut page: Document<'static>,
        level: Level<'_>,
        allowance: u64,
    ) -> Result<SourceEnd> {
        let url = page.url.clone().context("a fetched page has a URL")?;
        let has_moved = url != step.url && page_key(&url) != page_key(&step.url);
        if has_moved && !crawl.frontier.learn(&url) {
            return Ok(SourceEnd::Reported);
        }
        let is_html = self.is_html(&page);
        let is_selected = self.is_selected(&url) || self.is_selected(&step.url);
        if is_html && let Some(html) = page.html() {
            if !crawl.contents.insert(hash(&html.text)) {
                return Ok(SourceEnd::Reported);
            }
            let may_be_page = |url: &Url| {
                !NO_PAGES.contains(&&*extension_of(url.path())) || self.is_selected(url)
            };
            let links = html.links().filter_map(|href| html.resolve(&href));
            let links: Vec<_> =
                links.filter(|url| url.scheme().starts_with("http") && may_be_page(url)).collect();
            // One that is an input is quarantined for these. Any other would hide its links unnoticed.
            if !is_selected && self.options.matching.is_some() {
                super::follow::refuse_unreadable(&html)?;
            }
            for url in links.iter().filter(|url| self.is_selected(url) && is_logout(url)) {
                if crawl.frontier.learn(url) {
                    crawl.pass_over("for logging out", url);
                }
            }
            crawl.frontier.add(&Step { url, ..step }, links, |url| self.is_selected(url));
        }
        if self.options.matching.is_some() {
            *self.has_matched.get_or_insert(false) |= is_selected;
        }
        if is_selected || (is_html && self.options.matching.is_none()) {
            if is_html {
                self.settle(Kind::Page);
            }
            return self.read_document(Some(source), page, false, level, allowance);
        }
        Ok(SourceEnd::Reported)
    }

    /// Every site has links that lead nowhere. Any other failure may have cost pages.
    fn pass_over(&self, crawl: &mut Crawl, url: &Url, error: Error) -> Result<SourceEnd> {
        let fetch = &self.options.fetch;
        let expects_entry =
            self.is_selected(url) || !fetch.cookies.is_empty() || !fetch.headers.is_empty();
        let reason = match status(&error) {
            Some(404 | 405 | 410) => "with no page behind",
            _ if cause::<Disallowed>(&error).is_some() => "that robots.txt forbids",
            _ if cause::<OffSite>(&error).is_some() => "that another site answers",
            code if !expects_entry
                && (code == Some(401) || cause::<SentToLogin>(&error).is_some()) =>
            {
                "behind a login"
            }
            _ => return Err(anyhow!(error)),
        };
        crawl.pass_over(reason, url);
        Ok(SourceEnd::Reported)
    }

    fn report(&self, Crawl { frontier, passed_over, .. }: Crawl) {
        for (reason, (count, first)) in passed_over {
            self.sender.warn(format!(
                "the crawl passed over {} {reason}, such as `{first}`",
                counted(count, "link")
            ));
        }
        for (limit, Cut { first, count, is_wanted }) in frontier.cuts {
            let (links, first) = (counted(count, "link"), without_credentials(first.as_str()));
            let warning =
                format!("the crawl left out {links} past its limit of {limit}, such as `{first}`");
            if is_wanted || self.options.matching.is_none() {
                let warning = format!(
                    "{warning}\nhint: say which pages count with `--match`, or how far to go with `--depth`"
                );
                self.sender.report_gap(Gap { warning, summary: "a crawl that met a limit" });
            } else {
                self.sender.warn(warning);
            }
        }
    }
}
