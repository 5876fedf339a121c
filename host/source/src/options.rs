use std::path::PathBuf;

use anyhow::{Result, anyhow};
use regex::Regex;
use trommel_error::{hinted, usage};
use trommel_fetch::Access;
use trommel_read::{Kind, Plugins};

use crate::paging::Next;
use crate::reach::Reach;

/// What to read, how, and within which access.
#[derive(Clone)]
pub struct Sources {
    /// As the user gave them.
    pub names: Vec<String>,
    pub options: Options,
    pub access: Access,
    pub plugins: Plugins,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Inferred from the first source that opens, if not given.
    pub kind: Option<Kind>,
    /// That of the extractor or the named reader, which stands in for it.
    pub expected_kind: Option<Kind>,
    /// The most inputs to take from each source.
    pub limit: Option<u64>,
    /// Picks among the URLs and paths that a sitemap, list or folder holds.
    pub matching: Option<Regex>,
    /// What the run itself writes, which no folder or glob gives as a source.
    pub written: Vec<PathBuf>,
    /// The rotated copies of a log are read before it, oldest first.
    pub oldest_first: bool,
    pub reach: Reach,
    /// A model chose how to reach the inputs, so no link may leave its site.
    pub is_confined: bool,
    /// Nor may the sources redirect to another, as the user did not name them.
    pub are_sources_chosen: bool,
    /// The run only shows whether `reach` works, so it stops after a few hundred fetches.
    pub is_trial: bool,
    pub fetch: trommel_fetch::Options,
    pub read: trommel_read::Options,
}

impl Options {
    /// The kind that was given, or the only one that another option makes sense for.
    pub(crate) fn stated_kind(&self) -> Option<Kind> {
        let demanded = self.demands().next().map(|(_, kind)| kind);
        match self.kind.or(self.expected_kind) {
            // XML is that until `--items` cuts it.
            Some(Kind::Text) if demanded == Some(Kind::Xml) => demanded,
            Some(Kind::Jsonl) if demanded == Some(Kind::Json) => demanded,
            stated => stated.or(demanded),
        }
    }

    /// Refuses an option that would do nothing to sources of this kind.
    pub(crate) fn check(&self, kind: Kind) -> Result<()> {
        // A sitemap dates its pages.
        let dated =
            (self.read.since.is_some() && kind != Kind::Page).then_some(("--since", Kind::Feed));
        let Some((flag, needed)) = self.demands().chain(dated).find(|(_, needed)| *needed != kind)
        else {
            return Ok(());
        };
        let error = anyhow!("`{flag}` does not apply to {}", kind.described());
        Err(usage(hinted(error, format!("leave it out, or pass `--as {needed}`"))))
    }

    fn demands(&self) -> impl Iterator<Item = (&'static str, Kind)> {
        let cut = |items: &String| {
            if items.is_empty() || items.starts_with('/') { Kind::Json } else { Kind::Xml }
        };
        let is_css = matches!(self.reach.next.as_deref().map(Next::parse), Some(Ok(Next::Link(_))));
        let demands = [
            self.read.items.as_ref().map(|items| ("--items", cut(items))),
            self.read.sheet.is_some().then_some(("--sheet", Kind::Csv)),
            self.read.table.quoting.is_some().then_some(("--quoting", Kind::Csv)),
            self.read.starts.is_some().then_some(("--starts", Kind::Lines)),
            self.read.table.delimiter.is_some().then_some(("--delimiter", Kind::Csv)),
            self.read.table.header_row.is_some().then_some(("--header-row", Kind::Csv)),
            (is_css && self.reach.follow.is_empty()).then_some(("--next", Kind::Page)),
            (self.reach.is_crawl() && self.matching.is_none()).then_some(("--crawl", Kind::Page)),
            self.read.fetch_links.then_some(("--fetch-links", Kind::Feed)),
        ];
        demands.into_iter().flatten()
    }
}
