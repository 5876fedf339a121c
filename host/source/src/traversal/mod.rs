//! Goes through the sources in order, and accounts for each.

mod archive;
mod crawl;
mod document;
mod follow;
mod pages;

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, anyhow, ensure};
use trommel_error::without_credentials;
use trommel_fetch::{
    Group, OffSite, Pending, Prefetch, Source, SourceRef, is_same_site, usual_extension,
};
use trommel_read::index::{Index, Listed};
use trommel_read::{BatchSender, Document, Gap, Kind, Plugins, Reader, Shape, reader_for};

use crate::accounts::{Siblings, SourceEnd};
use crate::doubts::Doubts;
use crate::opener::Opener;
use crate::options::Options;
use crate::paging::numbered;
use crate::reach::Links;

/// Lists, sitemaps and archives inside each other.
const GROUP_DEPTH: usize = 5;

const MATCH: (&str, &str) = ("--match", "a sitemap, list, glob, folder or archive");
const SHEET: (&str, &str) = ("--sheet", "a workbook");
const SINCE: (&str, &str) = ("--since", "a feed or sitemap");

pub(crate) struct Traversal {
    options: Options,
    links: Links,
    opener: Opener,
    plugins: Plugins,
    sender: BatchSender,
    /// The run's kind, once something has told it.
    kind: Option<Kind>,
    reader: Box<dyn Reader + Send>,
    doubts: Doubts,
    /// Each address with `{page}` in it, by the id of its first page.
    counters: HashMap<String, SourceRef>,
    /// Whether `matching` has picked anything, once it has had something to pick among.
    has_matched: Option<bool>,
    /// The ids of the sources that were read or are about to be.
    seen: HashSet<String>,
    /// Flags that have had nothing to pick among so far, with what they would need.
    idle_flags: Vec<(&'static str, &'static str)>,
}

/// Where in the sources the traversal is.
#[derive(Clone, Copy, Default)]
struct Level<'a> {
    depth: usize,
    /// Set in a folder or an archive.
    usual_extension: Option<&'a str>,
    /// Set in a sitemap index.
    holds_sitemaps: bool,
    /// How many listings led here.
    followed: usize,
    /// A listing or a crawl led here, and leads no further.
    is_reached: bool,
}

impl Traversal {
    pub(crate) fn new(
        options: Options,
        links: Links,
        opener: Opener,
        plugins: Plugins,
        sender: BatchSender,
    ) -> Self {
        Self {
            kind: None,
            reader: reader_for(Kind::default()),
            doubts: Doubts::default(),
            counters: HashMap::new(),
            has_matched: None,
            seen: HashSet::new(),
            idle_flags: [
                options.matching.as_ref().map(|_| MATCH),
                options.read.since.map(|_| SINCE),
                options.read.sheet.as_ref().map(|_| SHEET),
            ]
            .into_iter()
            .flatten()
            .collect(),
            options,
            links,
            opener,
            plugins,
            sender,
        }
    }

    pub(crate) fn run(mut self, arguments: &[String]) {
        if let Some(kind) = self.options.stated_kind() {
            self.settle(kind);
        }
        let sources = arguments.iter().map(|text| Source::of_argument(text, &self.opener.access));
        let mut sources: Vec<_> = sources.collect();
        self.adopt(&mut sources);
        if self.options.oldest_first {
            oldest_first(&mut sources);
        }
        if self.opener.fetcher.is_resuming() {
            self.sender.warn(
                "resuming a crawl that was stopped, with the pages that it has fetched".into(),
            );
        }
        if self.options.limit.is_none() && self.links.next.is_none() && self.links.follow.is_empty()
        {
            self.sender.outline.total_bytes =
                sources.iter().map(|source| source.bytes(&self.opener.access)).sum();
        }
        self.read_each(sources, Level::default(), self.options.limit.unwrap_or(u64::MAX));
        for (flag, needed) in self.idle_flags.iter().filter(|_| self.sender.inputs() > 0) {
            self.sender.warn(format!("`{flag}` did nothing, as no source is {needed}"));
        }
        std::mem::take(&mut self.doubts)
            .into_gaps(&self.seen)
            .for_each(|gap| self.sender.report_gap(gap));
        if self.has_matched == Some(false) {
            let warning = "`--match` selects nothing".into();
            self.sender.report_gap(Gap { warning, summary: "a pattern that matched nothing" });
        }
        // A repeated job may well find nothing new that matches.
        if self.sender.inputs() == 0 && self.sender.skipped() > 0 && !self.sender.is_incremental {
            let warning = "`--grep` selects nothing".into();
            self.sender.report_gap(Gap { warning, summary: "a pattern that matched nothing" });
        }
        self.opener.fetcher.close(!self.sender.is_closed());
        self.sender.end();
    }

    /// The run's kind, which is `kind` unless it was told before.
    fn settle(&mut self, kind: Kind) -> Kind {
        if self.kind.is_none() {
            self.reader = reader_for(kind);
        }
        self.sender.outline.kind = *self.kind.get_or_insert(kind);
        self.sender.outline.kind
    }

    /// Gives the user's own `sources` their headers, their body and their first page's number.
    fn adopt(&mut self, sources: &mut [Source]) {
        for source in &mut *sources {
            let Source::Single(single) = source else { continue };
            *single = single.clone().posting(self.options.reach.data.clone());
            single.is_confined = self.options.are_sources_chosen;
            if let Some(first) = numbered(single, 1) {
                self.counters
                    .insert(self.opener.access.id(&first), std::mem::replace(single, first));
            }
        }
        self.opener.trust(sources);
    }

    /// Whether sources at `level` count as one, with one limit and one status. Those in a folder
    /// do, and pages in anything; a list of feeds is so many sources.
    fn are_pooled(&self, level: Level) -> bool {
        level.usual_extension.is_some()
            || level.followed > 0
            || (level.depth > 0 && self.kind.is_none_or(Kind::is_document))
    }

    fn read_each(&mut self, mut sources: Vec<Source>, level: Level, allowance: u64) -> SourceEnd {
        sources
            .retain(|source| source.source_ref().is_none_or(|single| self.is_new(single, level)));
        self.note_hosts(&sources, level);
        let (mut sources, mut siblings) =
            (Prefetch::new(sources), Siblings::new(allowance, &self.sender));
        while let Some(allowance) =
            siblings.begin(self.are_pooled(level), &self.sender).filter(|_| !self.opener.is_spent())
        {
            let wanted = if self.are_pooled(level) { allowance } else { u64::MAX };
            let start = |source| (self.opener.start(&source, self.kind_at(level)), source);
            let Some((pending, source)) = sources.next(wanted, start) else { break };
            let name = source.name().to_owned();
            let end = self.read(source, pending, level, allowance);
            siblings.end(name, end, self.are_pooled(level), &mut self.sender);
        }
        siblings.finish(&self.sender)
    }

    /// Several hosts side by side make a run one of many sites, whichever of them answers first.
    fn note_hosts(&mut self, sources: &[Source], level: Level) {
        let host = |source: &Source| match source {
            Source::Single(single) => single.url()?.host_str().map(String::from),
            Source::List(list) => Some(list.name.clone()),
            Source::Group(_) | Source::Broken { .. } => None,
        };
        let hosts: HashSet<_> = sources.iter().filter_map(host).collect();
        if hosts.len() > 1 && self.sender.inputs() == 0 && level.followed == 0 {
            self.sender.outline.hosts.extend(hosts);
        }
    }

    /// What the sources at `level` are, if that is known.
    fn kind_at(&self, level: Level) -> Option<Kind> {
        let leads_on = self.are_listings(level) || self.options.reach.is_crawl();
        if leads_on { Some(Kind::Page) } else { self.kind }
    }

    /// Lists and sitemaps repeat themselves, and an incremental run must take nothing twice.
    fn is_new(&mut self, single: &SourceRef, level: Level) -> bool {
        let is_listed_url = level.depth > 0 && single.url().is_some();
        self.seen.insert(self.opener.access.id(single))
            || !(is_listed_url || self.options.read.resume.is_some())
    }

    fn read(
        &mut self,
        source: Source,
        pending: Option<Pending>,
        level: Level,
        allowance: u64,
    ) -> Result<SourceEnd> {
        let pending = pending.context("it is not fetched");
        match source {
            Source::Broken { error, .. } => Err(error),
            Source::Group(group) => self.read_group(group, false, level, allowance),
            Source::List(single) => {
                let document = self.opener.open(&single, pending?)?;
                document.shape(false)?;
                self.read_index(document, None, level, allowance)
            }
            Source::Single(single) => {
                let may_stray =
                    level.usual_extension.is_some_and(|usual| usual != single.extension());
                let document = self.opener.open_as(&single, pending?, self.kind_at(level))?;
                if level.is_reached {
                    self.read_document(Some(&single), document, may_stray, level, allowance)
                } else if self.options.reach.is_crawl() {
                    self.crawl(&single, document, level, allowance)
                } else {
                    self.read_pages(single, document, may_stray, level, allowance)
                }
            }
        }
    }

    /// Reads what a sitemap or OPML file links to or, with no `shape`, what a list names.
    fn read_index(
        &mut self,
        document: Document<'_>,
        shape: Option<Shape>,
        level: Level,
        allowance: u64,
    ) -> Result<SourceEnd> {
        let (name, base) = (document.name.clone(), document.url.clone());
        let Index { mut links, is_nested, is_cut_short } =
            Index::read(document, shape.unwrap_or(Shape::Inputs(Kind::Lines)))?;
        if is_cut_short {
            let warning = format!("`{name}` is cut short, so only its whole entries were read");
            self.sender.report_gap(Gap { warning, summary: "a source that is cut short" });
        }
        if let (Some(since), false) = (self.options.read.since, is_nested || links.is_empty()) {
            links.retain(|link| link.modified.is_none_or(|modified| modified >= since));
            if links.is_empty() {
                return Ok(SourceEnd::Unselected("has no pages that recent"));
            }
        }
        let source = |Listed { target, flaw, .. }| match (flaw, shape, &base) {
            (Some(flaw), ..) => {
                Source::Broken { name: without_credentials(&target), error: anyhow!(flaw) }
            }
            (None, None, None) => Source::of_text(&target, &self.opener.access),
            _ => match Source::of_link(&target, base.as_ref()) {
                Source::Single(single) if self.options.is_confined && base.is_some() => {
                    let stays =
                        base.as_ref().zip(single.url()).is_some_and(|(a, b)| is_same_site(a, b));
                    match stays {
                        true => Source::Single(SourceRef { is_confined: true, ..single }),
                        false => Source::Broken { name: single.name, error: OffSite.into() },
                    }
                }
                source => source,
            },
        };
        let mut members: Vec<_> = links.into_iter().map(source).collect();
        if base.is_none() {
            self.adopt(&mut members);
        }
        self.sender.outline.total_bytes = None;
        self.read_group(Group { name, members, is_folder: false }, is_nested, level, allowance)
    }

    fn read_group(
        &mut self,
        Group { name, mut members, is_folder }: Group,
        holds_sitemaps: bool,
        level: Level,
        allowance: u64,
    ) -> Result<SourceEnd> {
        ensure!(level.depth < GROUP_DEPTH, "sitemaps nest more than {GROUP_DEPTH} deep, the limit");
        self.idle_flags.retain(|flag| *flag != MATCH);
        let Self { options, opener, .. } = self;
        members.retain(|it| {
            !it.source_ref().is_some_and(|it| opener.access.is_among(it, &options.written))
        });
        if options.oldest_first {
            oldest_first(&mut members);
        }
        if members.is_empty() {
            return Ok(SourceEnd::Empty("holds nothing to read"));
        }
        if let Some(pattern) = self
            .options
            .matching
            .as_ref()
            .filter(|_| !holds_sitemaps && (level.followed == 0 || level.is_reached))
        {
            // A name has its credentials masked.
            let url = |member: &Source| {
                member.source_ref()?.url().map(|it| pattern.is_match(it.as_str()))
            };
            members.retain(|member| pattern.is_match(member.name()) || url(member) == Some(true));
            *self.has_matched.get_or_insert(false) |= !members.is_empty();
            if members.is_empty() {
                return Ok(SourceEnd::Unselected("holds nothing that `--match` selects"));
            }
        }
        let extensions = || members.iter().filter_map(Source::source_ref).map(SourceRef::extension);
        let usual = usual_extension(extensions());
        let level = Level {
            depth: level.depth + 1,
            usual_extension: is_folder.then_some(&usual),
            holds_sitemaps,
            ..level
        };
        if self.kind.is_none() && is_folder {
            self.settle_by_folder(&members, &usual);
        }
        if level.depth == 1 {
            self.doubt_lines(&name, &usual, members.len());
        }
        Ok(self.read_each(members, level, allowance))
    }

    /// Notes, letters and reports are .txt files as often as logs are.
    fn doubt_lines(&mut self, name: &str, usual_extension: &str, files: usize) {
        if usual_extension == "txt" && files > 1 && self.options.stated_kind().is_none() {
            self.sender.outline.doubt = Some(format!(
                "each line of the .txt files in `{name}` is an input\n\
                 hint: if each file is one document, pass `--as text`"
            ));
        }
    }

    /// Takes the run's kind from a folder's usual files, as a README may sort before them.
    fn settle_by_folder(&mut self, members: &[Source], usual_extension: &str) {
        let files = members.iter().filter_map(Source::source_ref);
        let mut usual = files.filter(|file| file.extension() == usual_extension);
        if let Some(kind) =
            usual.find_map(|it| self.content(&self.opener.peek(it).ok()?, false).ok()?.kind())
        {
            self.settle(kind);
        }
    }
}

/// Reorders the files that are one log and its rotated copies, and no others.
fn oldest_first(members: &mut [Source]) {
    fn order(member: &Source) -> Option<(&str, i64)> {
        member.source_ref().map(SourceRef::rotation_order)
    }
    let is_one_log = |a: &Source, b: &Source| order(a).map(|it| it.0) == order(b).map(|it| it.0);
    for files in members.chunk_by_mut(is_one_log) {
        files.sort_by(|a, b| order(a).cmp(&order(b)));
    }
}
