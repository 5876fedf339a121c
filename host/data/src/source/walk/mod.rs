//! Goes through the sources in order, and accounts for each.

mod opening;
mod pages;

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use anyhow::{Result, anyhow, ensure};
use tokio::runtime::Handle;
use trommel_error::{counted, hinted};

use super::document::Document;
use super::fetch::{Ahead, Fetcher, Pending};
use super::group::{self, Group, Source};
use super::index::{self, Index};
use super::limits::GROUP_DEPTH;
use super::outlet::Outlet;
use super::page::Pager;
use super::place::Place;
use super::sniff::Shape;
use super::{Access, Finished, Kind, Options, Status, cut};

const MATCH: (&str, &str) = ("--match", "a sitemap, list, glob or folder");
const SINCE: (&str, &str) = ("--since", "a feed or sitemap");

pub(crate) struct Walker {
    options: Options,
    access: Access,
    pager: Option<Pager>,
    runtime: Handle,
    fetcher: Arc<Fetcher>,
    outlet: Outlet,
    progress: Arc<AtomicU64>,
    /// The run's kind, once something has told it.
    kind: Option<Kind>,
    /// The places that were read or are about to be.
    seen: HashSet<String>,
    /// How many inputs the [`Finished`] events so far account for.
    reported: u64,
    /// Flags that have had nothing to pick among so far, with what they would need.
    idle_flags: Vec<(&'static str, &'static str)>,
}

/// How a source that did not fail ended.
enum Outcome {
    Read,
    /// Why it gave nothing, to follow its name.
    Empty(&'static str),
    /// Its members have spoken for themselves.
    Reported,
    /// It lies in a folder of another kind of file.
    Stray,
}

/// Where in the sources the walk is.
#[derive(Clone, Copy, Default)]
struct Level<'a> {
    depth: usize,
    /// Set in a folder.
    usual_extension: Option<&'a str>,
}

impl Walker {
    pub(crate) fn new(
        options: Options,
        access: Access,
        runtime: Handle,
        outlet: Outlet,
        progress: Arc<AtomicU64>,
    ) -> Result<Self> {
        Ok(Self {
            pager: options.next.as_deref().map(Pager::new).transpose()?,
            fetcher: Arc::new(Fetcher::new(&options, &access)),
            kind: None,
            seen: HashSet::new(),
            reported: 0,
            idle_flags: [options.matching.as_ref().map(|_| MATCH), options.since.map(|_| SINCE)]
                .into_iter()
                .flatten()
                .collect(),
            options,
            access,
            runtime,
            outlet,
            progress,
        })
    }

    pub(crate) fn run(mut self, arguments: &[String]) {
        if let Some(kind) = self.options.stated_kind() {
            self.settle(kind);
        }
        let sources = arguments.iter().map(|text| Source::of_argument(text, &self.access));
        let sources: Vec<_> = sources.collect();
        self.trust(&sources);
        if self.options.limit.is_none() && self.pager.is_none() {
            self.outlet.outline.total_bytes = sources.iter().map(Source::bytes).sum();
        }
        self.read_each(sources, Level::default(), self.options.limit.unwrap_or(u64::MAX));
        for (flag, needed) in self.idle_flags.iter().filter(|_| self.outlet.inputs() > 0) {
            self.outlet.warn(format!("`{flag}` did nothing, as no source is {needed}"));
        }
        self.outlet.end();
    }

    /// The run's kind, which is `kind` unless it was told before.
    fn settle(&mut self, kind: Kind) -> Kind {
        self.outlet.outline.kind = *self.kind.get_or_insert(kind);
        self.outlet.outline.kind
    }

    /// Whether sources at `level` count as one, with one limit and one status. Those in a folder
    /// do, and pages in anything; a list of feeds is so many sources.
    fn are_pooled(&self, level: Level) -> bool {
        level.usual_extension.is_some() || (level.depth > 0 && self.kind.is_none_or(Kind::is_whole))
    }

    /// Returns whether any of `sources` was read and still needs a status.
    fn read_each(&mut self, mut sources: Vec<Source>, level: Level, allowance: u64) -> bool {
        sources.retain(|source| source.place().is_none_or(|place| self.is_new(place, level)));
        let first_input = self.outlet.inputs();
        let (mut sources, mut strays, mut any_pooled) = (Ahead::new(sources), Vec::new(), false);
        while !self.outlet.is_closed() {
            let (allowance, wanted) =
                match allowance.saturating_sub(self.outlet.inputs() - first_input) {
                    _ if !self.are_pooled(level) => (allowance, u64::MAX),
                    0 => break,
                    left => (left, left),
                };
            let Some((source, pending)) = sources.next(wanted, |source| self.start(source)) else {
                break;
            };
            let (name, unreported) = (source.name().to_owned(), self.unreported());
            let status = match self.read(source, pending, level, allowance) {
                Ok(Outcome::Read) if self.are_pooled(level) => {
                    any_pooled = true;
                    continue;
                }
                Ok(Outcome::Stray) => {
                    strays.push(name);
                    continue;
                }
                Ok(Outcome::Reported) => continue,
                Ok(Outcome::Read) => Status::Ok,
                Ok(Outcome::Empty(reason)) => Status::Empty(format!("`{name}` {reason}")),
                Err(error) => Status::Failed(error.context(format!("cannot read `{name}`"))),
            };
            let inputs = self.unreported() - unreported;
            self.reported += inputs;
            self.outlet.finish(Finished { source: name, inputs, status });
        }
        if let Some(first) = strays.first() {
            let files = counted(strays.len(), "file");
            self.outlet.warn(format!("passed over {files} of another kind, such as `{first}`"));
        }
        any_pooled
    }

    fn unreported(&self) -> u64 {
        self.outlet.inputs() - self.reported
    }

    /// Lists and sitemaps repeat themselves, and an incremental run must take nothing twice.
    fn is_new(&mut self, place: &Place, level: Level) -> bool {
        let is_listed_url = level.depth > 0 && place.url().is_some();
        self.seen.insert(place.id()) || !(is_listed_url || self.options.resume.is_some())
    }

    fn read(
        &mut self,
        source: Source,
        pending: Option<Pending>,
        level: Level,
        allowance: u64,
    ) -> Result<Outcome> {
        match source {
            Source::Broken { error, .. } => Err(error),
            Source::Group(group) => self.read_group(group, true, level, allowance),
            Source::List(place) => {
                let document = self.open(place, pending)?;
                document.shape(&self.options)?;
                self.read_index(document, None, level, allowance)
            }
            Source::Single(place) => {
                let may_stray =
                    level.usual_extension.is_some_and(|usual| usual != place.extension());
                let document = self.open_source(place, pending)?;
                match document.shape(&self.options) {
                    Ok(Some(shape)) if !may_stray || self.belongs(shape) => {
                        self.read_document(document, shape, level, allowance)
                    }
                    _ if may_stray => Ok(Outcome::Stray),
                    shape => shape.map(|_| self.empty(&document)),
                }
            }
        }
    }

    /// Whether a file with an unusual extension is still what its folder is read for.
    fn belongs(&self, shape: Shape) -> bool {
        let takes_any_text = matches!(self.options.stated_kind(), Some(Kind::Lines | Kind::Text));
        takes_any_text || self.kind.is_some_and(|kind| shape == Shape::Inputs(kind))
    }

    fn empty(&mut self, document: &Document) -> Outcome {
        if let (None, Some(kind)) = (self.kind, document.label(false)) {
            self.outlet.outline.kind = kind;
        }
        Outcome::Empty("is empty")
    }

    fn read_document(
        &mut self,
        document: Document,
        shape: Shape,
        level: Level,
        allowance: u64,
    ) -> Result<Outcome> {
        let kind = self.settle(shape.kind());
        if kind == Kind::Feed || shape == Shape::Sitemap {
            self.idle_flags.retain(|flag| *flag != SINCE);
        }
        if matches!(shape, Shape::Sitemap | Shape::Opml) && shape.kind() == kind {
            return self.read_index(document, Some(shape), level, allowance);
        }
        let found = shape.kind();
        // The feed reader has better words for what is not a feed, and JSON may be laid out either way.
        let is_alike =
            matches!((kind, found), (Kind::Feed, _) | (Kind::Lines | Kind::Json, Kind::Jsonl));
        if self.options.stated_kind().is_none() && found != kind && !is_alike {
            let (found, run) = (found.described(), kind.described());
            let error = anyhow!("it is {found}, while the first source is {run}");
            return Err(hinted(
                error,
                format!("read it in a run of its own, or pass `--as {kind}`"),
            ));
        }
        match kind {
            Kind::Feed => self.read_feed(document, allowance),
            Kind::Page => self.read_pages(document, allowance),
            Kind::Text => {
                let provenance = document.provenance();
                let text = document.into_text(kind, &self.options)?;
                self.outlet.push_whole(provenance, &text.text, text.flaw);
                Ok(Outcome::Read)
            }
            Kind::Lines | Kind::Csv | Kind::Jsonl | Kind::Json => {
                let before = self.outlet.inputs();
                let resumed =
                    cut::read(document, kind, &self.options, allowance, &mut self.outlet)?;
                let has_any = resumed || self.outlet.inputs() > before;
                Ok(if has_any { Outcome::Read } else { Outcome::Empty("has no rows") })
            }
        }
    }

    /// Reads what a sitemap or OPML file links to or, with no `shape`, what a list names.
    fn read_index(
        &mut self,
        document: Document,
        shape: Option<Shape>,
        level: Level,
        allowance: u64,
    ) -> Result<Outcome> {
        let (name, base) = (document.place.name.clone(), document.url.clone());
        let text = document.into_text(Kind::Text, &self.options)?.flawless()?;
        let Index { mut links, is_nested, is_cut_short } = match shape {
            Some(Shape::Opml) => index::opml(&text)?,
            Some(_) => index::sitemap(&text)?,
            None => index::list(&text),
        };
        drop(text);
        if is_cut_short {
            self.outlet.warn(format!("`{name}` is cut short, so only its whole entries were read"));
        }
        if let (Some(since), false) = (self.options.since, is_nested || links.is_empty()) {
            links.retain(|link| link.modified.is_none_or(|modified| modified >= since));
            if links.is_empty() {
                return Ok(Outcome::Empty("has no pages that recent"));
            }
        }
        let source = |link: &index::Link| match (shape, &base) {
            (None, None) => Source::of_text(&link.target, &self.access),
            _ => Source::of_link(&link.target, base.as_ref()),
        };
        let members: Vec<_> = links.iter().map(source).collect();
        if base.is_none() {
            self.trust(&members);
        }
        self.outlet.outline.total_bytes = None;
        self.read_group(Group { name, members, is_folder: false }, !is_nested, level, allowance)
    }

    fn read_group(
        &mut self,
        Group { mut members, is_folder, .. }: Group,
        is_filtered: bool,
        level: Level,
        allowance: u64,
    ) -> Result<Outcome> {
        ensure!(level.depth < GROUP_DEPTH, "sitemaps nest more than {GROUP_DEPTH} deep, the limit");
        self.idle_flags.retain(|flag| *flag != MATCH);
        if members.is_empty() {
            return Ok(Outcome::Empty("holds nothing to read"));
        }
        if let Some(pattern) = self.options.matching.as_ref().filter(|_| is_filtered) {
            members.retain(|member| pattern.is_match(member.name()));
            if members.is_empty() {
                return Ok(Outcome::Empty("holds nothing that `--match` selects"));
            }
        }
        let usual_extension = is_folder.then(|| group::usual_extension(&members));
        let level = Level { depth: level.depth + 1, usual_extension: usual_extension.as_deref() };
        if let (None, Some(usual)) = (self.kind, level.usual_extension) {
            self.settle_by_folder(&members, usual);
        }
        let any_pooled = self.read_each(members, level, allowance);
        Ok(if any_pooled { Outcome::Read } else { Outcome::Reported })
    }
}
