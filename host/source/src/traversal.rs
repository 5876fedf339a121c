//! Goes through the sources in order, and accounts for each.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, anyhow, ensure};
use trommel_error::{counted, hinted};
use trommel_fetch::{Group, Pending, Prefetch, Source, SourceRef, usual_extension};
use trommel_read::index::{self, Index};
use trommel_read::{
    BatchSender, Document, Ending, Finished, Gap, Kind, Reader, Reading, Shape, Status, reader_for,
};

use crate::listing::Listing;
use crate::opener::Opener;
use crate::options::Options;

/// Lists, sitemap indexes and sitemaps inside each other.
const GROUP_DEPTH: usize = 5;

const MATCH: (&str, &str) = ("--match", "a sitemap, list, glob or folder");
const SINCE: (&str, &str) = ("--since", "a feed or sitemap");

pub(crate) struct Traversal {
    options: Options,
    opener: Opener,
    sender: BatchSender,
    /// The run's kind, once something has told it.
    kind: Option<Kind>,
    reader: Box<dyn Reader + Send>,
    /// For each site, whether a link to a next page was found.
    has_next: BTreeMap<String, bool>,
    /// Whether `matching` has picked anything, once it has had something to pick among.
    has_matched: Option<bool>,
    /// The ids of the sources that were read or are about to be.
    seen: HashSet<String>,
    /// How many inputs the [`Finished`] events so far account for.
    reported: u64,
    /// Flags that have had nothing to pick among so far, with what they would need.
    idle_flags: Vec<(&'static str, &'static str)>,
}

/// How a source that did not fail ended.
enum SourceEnd {
    Read,
    /// Why it gave nothing, to follow its name.
    Empty(&'static str),
    /// Its members have spoken for themselves.
    Reported,
    /// It lies in a folder of another kind of file.
    Stray,
}

/// Where in the sources the traversal is.
#[derive(Clone, Copy, Default)]
struct Level<'a> {
    depth: usize,
    /// Set in a folder.
    usual_extension: Option<&'a str>,
}

impl Traversal {
    pub(crate) fn new(options: Options, opener: Opener, sender: BatchSender) -> Self {
        Self {
            kind: None,
            reader: reader_for(Kind::default()),
            has_next: BTreeMap::new(),
            has_matched: None,
            seen: HashSet::new(),
            reported: 0,
            idle_flags: [
                options.matching.as_ref().map(|_| MATCH),
                options.read.since.map(|_| SINCE),
            ]
            .into_iter()
            .flatten()
            .collect(),
            options,
            opener,
            sender,
        }
    }

    pub(crate) fn run(mut self, arguments: &[String]) {
        if let Some(kind) = self.options.stated_kind() {
            self.settle(kind);
        }
        let sources = arguments.iter().map(|text| Source::of_argument(text, &self.opener.access));
        let sources: Vec<_> = sources.collect();
        self.opener.trust(&sources);
        if self.options.limit.is_none() && self.options.read.next.is_none() {
            self.sender.outline.total_bytes =
                sources.iter().map(|source| source.bytes(&self.opener.access)).sum();
        }
        self.read_each(sources, Level::default(), self.options.limit.unwrap_or(u64::MAX));
        for (flag, needed) in self.idle_flags.iter().filter(|_| self.sender.inputs() > 0) {
            self.sender.warn(format!("`{flag}` did nothing, as no source is {needed}"));
        }
        for (site, _) in self.has_next.iter().filter(|(_, has_next)| !**has_next) {
            let site = if site.is_empty() { "the files".into() } else { format!("`{site}`") };
            let warning = format!(
                "only first pages of {site} were read\nhint: mend `--next`, or leave it out"
            );
            self.sender.report_gap(Gap { warning, summary: "a next page that was not found" });
        }
        if self.has_matched == Some(false) {
            let warning = "`--match` selects nothing".into();
            self.sender.report_gap(Gap { warning, summary: "a pattern that matched nothing" });
        }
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

    /// Whether sources at `level` count as one, with one limit and one status. Those in a folder
    /// do, and pages in anything; a list of feeds is so many sources.
    fn are_pooled(&self, level: Level) -> bool {
        level.usual_extension.is_some()
            || (level.depth > 0 && self.kind.is_none_or(Kind::is_document))
    }

    /// Returns whether any of `sources` was read and still needs a status.
    fn read_each(&mut self, mut sources: Vec<Source>, level: Level, allowance: u64) -> bool {
        sources
            .retain(|source| source.source_ref().is_none_or(|single| self.is_new(single, level)));
        let first_input = self.sender.inputs();
        let (mut sources, mut strays, mut any_pooled) = (Prefetch::new(sources), Vec::new(), false);
        while !self.sender.is_closed() {
            let (allowance, wanted) =
                match allowance.saturating_sub(self.sender.inputs() - first_input) {
                    _ if !self.are_pooled(level) => (allowance, u64::MAX),
                    0 => break,
                    left => (left, left),
                };
            let start = |source| (self.opener.start(&source, self.kind), source);
            let Some((pending, source)) = sources.next(wanted, start) else { break };
            let (name, unreported) = (source.name().to_owned(), self.unreported());
            let status = match self.read(source, pending, level, allowance) {
                Ok(SourceEnd::Read) if self.are_pooled(level) => {
                    any_pooled = true;
                    continue;
                }
                Ok(SourceEnd::Stray) => {
                    strays.push(name);
                    continue;
                }
                Ok(SourceEnd::Reported) => continue,
                Ok(SourceEnd::Read) => Status::Ok,
                Ok(SourceEnd::Empty(reason)) => Status::Empty(format!("`{name}` {reason}")),
                Err(error) => Status::Failed(error.context(format!("cannot read `{name}`"))),
            };
            let inputs = self.unreported() - unreported;
            self.reported += inputs;
            self.sender.finish(Finished { source: name, inputs, status });
        }
        if let Some(first) = strays.first() {
            let files = counted(strays.len(), "file");
            self.sender.warn(format!("passed over {files} of another kind, such as `{first}`"));
        }
        any_pooled
    }

    fn unreported(&self) -> u64 {
        self.sender.inputs() - self.reported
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
            Source::Group(group) => self.read_group(group, true, level, allowance),
            Source::List(single) => {
                let document = self.opener.open(&single, pending?)?;
                document.shape()?;
                self.read_index(document, None, level, allowance)
            }
            Source::Single(single) => {
                let may_stray =
                    level.usual_extension.is_some_and(|usual| usual != single.extension());
                let document = self.opener.open_as(&single, pending?, self.kind)?;
                match document.shape() {
                    Ok(Some(shape)) if !may_stray || self.belongs(shape) => {
                        self.read_document(&single, document, shape, level, allowance)
                    }
                    _ if may_stray => Ok(SourceEnd::Stray),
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

    fn empty(&mut self, document: &Document) -> SourceEnd {
        if let (None, Some(kind)) = (self.kind, document.label(false)) {
            self.sender.outline.kind = kind;
        }
        SourceEnd::Empty("is empty")
    }

    fn read_document(
        &mut self,
        source: &SourceRef,
        document: Document,
        shape: Shape,
        level: Level,
        allowance: u64,
    ) -> Result<SourceEnd> {
        let kind = self.settle(shape.kind());
        log::debug!(
            "`{}` looks like {}, and is read as `{kind}` (--as)",
            source.name,
            shape.kind().described()
        );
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
        let Self { options, opener, sender, seen, has_next, reader, .. } = self;
        let mut reading = Reading { options: &options.read, allowance, sender, linked: opener };
        if kind.is_page() {
            return Listing { opener, seen, has_next, reading }
                .read(source, document)
                .map(|()| SourceEnd::Read);
        }
        Ok(match reader.read(document, &mut reading)? {
            Ending::Empty(reason) => SourceEnd::Empty(reason),
            Ending::Read | Ending::Continued(_) => SourceEnd::Read,
        })
    }

    /// Reads what a sitemap or OPML file links to or, with no `shape`, what a list names.
    fn read_index(
        &mut self,
        document: Document,
        shape: Option<Shape>,
        level: Level,
        allowance: u64,
    ) -> Result<SourceEnd> {
        let (name, base) = (document.name.clone(), document.url.clone());
        let text = document.into_string()?;
        let Index { mut links, is_nested, is_cut_short } = match shape {
            Some(Shape::Opml) => index::opml(&text)?,
            Some(_) => index::sitemap(&text)?,
            None => index::list(&text),
        };
        drop(text);
        if is_cut_short {
            let warning = format!("`{name}` is cut short, so only its whole entries were read");
            self.sender.report_gap(Gap { warning, summary: "a source that is cut short" });
        }
        if let (Some(since), false) = (self.options.read.since, is_nested || links.is_empty()) {
            links.retain(|link| link.modified.is_none_or(|modified| modified >= since));
            if links.is_empty() {
                return Ok(SourceEnd::Empty("has no pages that recent"));
            }
        }
        let source = |link: &index::Listed| match (shape, &base) {
            (None, None) => Source::of_text(&link.target, &self.opener.access),
            _ => Source::of_link(&link.target, base.as_ref()),
        };
        let members: Vec<_> = links.iter().map(source).collect();
        if base.is_none() {
            self.opener.trust(&members);
        }
        self.sender.outline.total_bytes = None;
        self.read_group(Group { name, members, is_folder: false }, !is_nested, level, allowance)
    }

    fn read_group(
        &mut self,
        Group { mut members, is_folder, .. }: Group,
        is_filtered: bool,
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
        if let Some(pattern) = self.options.matching.as_ref().filter(|_| is_filtered) {
            // A name has its credentials masked.
            let url = |member: &Source| {
                member.source_ref()?.url().map(|it| pattern.is_match(it.as_str()))
            };
            members.retain(|member| pattern.is_match(member.name()) || url(member) == Some(true));
            *self.has_matched.get_or_insert(false) |= !members.is_empty();
            if members.is_empty() {
                return Ok(SourceEnd::Empty("holds nothing that `--match` selects"));
            }
        }
        let usual_extension = is_folder.then(|| usual_extension(&members));
        let level = Level { depth: level.depth + 1, usual_extension: usual_extension.as_deref() };
        if let (None, Some(usual)) = (self.kind, level.usual_extension) {
            self.settle_by_folder(&members, usual);
        }
        let any_pooled = self.read_each(members, level, allowance);
        Ok(if any_pooled { SourceEnd::Read } else { SourceEnd::Reported })
    }

    /// Takes the run's kind from a folder's usual files, as a README may sort before them.
    fn settle_by_folder(&mut self, members: &[Source], usual_extension: &str) {
        let files = members.iter().filter_map(Source::source_ref);
        let mut usual = files.filter(|file| file.extension() == usual_extension);
        if let Some(shape) = usual.find_map(|file| self.opener.peek(file).ok()?.shape().ok()?) {
            self.settle(shape.kind());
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
