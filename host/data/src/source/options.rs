use std::time::Duration;

use anyhow::{Result, anyhow};
use encoding_rs::Encoding;
use jiff::Timestamp;
use regex::Regex;
use trommel_error::{hinted, usage};
use trommel_net::HeaderMap;

use super::{Bookmark, Kind};

/// How to read sources. Errors name these by the flags that set them.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Inferred from the first source that opens, if not given.
    pub kind: Option<Kind>,
    /// The most inputs to take from each source.
    pub limit: Option<u64>,
    /// Matches the first line of each entry, where entries span lines.
    pub starts: Option<regex::bytes::Regex>,
    /// Picks among the URLs and paths that a sitemap, list or folder holds.
    pub matching: Option<Regex>,
    /// A CSS selector for a page's link to the next one.
    pub next: Option<String>,
    /// Leaves out older feed entries and sitemap pages.
    pub since: Option<Timestamp>,
    /// Sent to the sites that the user named.
    pub headers: HeaderMap,
    /// The least time between two requests to one host.
    pub delay: Duration,
    /// Answers every request from the fetch cache.
    pub offline: bool,
    /// Adds each feed entry's linked page to it, as `page`.
    pub fetch_links: bool,
    /// Overrides what a source declares, though not its byte order mark.
    pub encoding: Option<&'static Encoding>,
    /// Set for an incremental run, to the bookmarks that earlier runs left, if any.
    pub resume: Option<Vec<Bookmark>>,
}

impl Options {
    /// The kind that was given, or the only one that another option makes sense for.
    pub(crate) fn stated_kind(&self) -> Option<Kind> {
        self.kind.or_else(|| self.demands().next().map(|(_, kind)| kind))
    }

    /// Refuses an option that would do nothing to sources of this kind.
    pub(crate) fn check(&self, kind: Kind) -> Result<()> {
        // A sitemap dates its pages.
        let dated = (self.since.is_some() && kind != Kind::Page).then_some(("--since", Kind::Feed));
        let Some((flag, needed)) = self.demands().chain(dated).find(|(_, needed)| *needed != kind)
        else {
            return Ok(());
        };
        let error = anyhow!("`{flag}` does not apply to {}", kind.described());
        Err(usage(hinted(error, format!("leave it out, or pass `--as {needed}`"))))
    }

    fn demands(&self) -> impl Iterator<Item = (&'static str, Kind)> {
        let demands = [
            self.starts.is_some().then_some(("--starts", Kind::Lines)),
            self.next.is_some().then_some(("--next", Kind::Page)),
            self.fetch_links.then_some(("--fetch-links", Kind::Feed)),
        ];
        demands.into_iter().flatten()
    }
}
