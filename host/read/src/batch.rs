//! Inputs packed end to end, as a guest takes them.

use std::fmt::{self, Display};
use std::sync::Arc;

use encoding_rs::Encoding;
use serde::{Serialize, Serializer};

use crate::bookmark::{Bookmark, Unended, short_hash};
use crate::kind::Kind;
use crate::{feed, page};

/// Where an input came from. It displays and serialises as `app.log:12` or `feed.xml#entry-id`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The path or URL as given.
    pub source: String,
    /// The line that the input starts on, from 1.
    pub line: Option<u64>,
    /// The id of a feed's entry, or the number of an array's element.
    pub entry: Option<String>,
}

impl Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        if let Some(entry) = &self.entry {
            write!(f, "#{entry}")?;
        }
        Ok(())
    }
}

impl Serialize for Origin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// An origin that was kept as text, and displays as that text.
impl From<String> for Origin {
    fn from(source: String) -> Self {
        Self { source, ..Self::default() }
    }
}

/// One input on its own. Collect these into a [`Batch`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Item {
    pub origin: Origin,
    pub url: Option<String>,
    pub text: String,
}

/// What neighbouring inputs have in common, kept once so that a line allocates nothing.
#[derive(Clone, Debug)]
pub(crate) struct Provenance {
    pub origin: Origin,
    pub url: Option<String>,
    pub key: String,
    pub names: Option<Box<Names>>,
    /// That of a page which was not in Unicode.
    pub encoding: Option<&'static Encoding>,
}

impl Provenance {
    pub(crate) fn new(origin: Origin, url: Option<String>, key: String) -> Self {
        Self { origin, url, key, names: None, encoding: None }
    }
}

/// What a feed's entry may have been called in an earlier run. None depends on its neighbours.
#[derive(Clone, Debug)]
pub struct Names {
    /// A hash of the entry, and of its page if it has one.
    pub content: u64,
    /// The same without its `extra`, as journal format 1 has it.
    pub former_content: u64,
    /// Only an entry that is the same in every way has this name, in whichever feed.
    pub exact: String,
    /// Names that an edited copy would keep, the surest first.
    pub lasting: Vec<String>,
    /// Its key in journal format 1, which another entry may share.
    pub former: String,
    /// Whether an entry with that key is this one even if it has changed.
    pub is_former_sure: bool,
}

/// Which part of its [`Provenance`] an input is.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Position {
    Whole,
    Line(u64),
    Element(u64),
}

#[derive(Clone, Copy, Debug)]
struct Label {
    provenance: usize,
    position: Position,
}

/// Inputs in source order. Methods that take an index panic if there is no such input.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    data: String,
    ends: Vec<u32>,
    labels: Vec<Label>,
    provenances: Vec<Arc<Provenance>>,
    /// For every input or for none: the start of a hash of its content.
    hashes: Vec<u64>,
    /// By ascending index.
    flaws: Vec<(usize, String)>,
    pub marks: Marks,
}

/// What an incremental run must know of a batch as a whole. A batch may be empty but for these.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    /// Its inputs are lines of one log, and those up to this one are read again.
    pub log_lines_read: Option<u64>,
    /// Where to resume once it is done.
    pub bookmark: Option<Bookmark>,
    /// Its inputs are from a pipe, which may never end.
    pub is_piped: bool,
    /// Its only input is the last row of a file, and may be half written.
    pub unended: Option<Unended>,
    /// Its first input completes the row that was unended in the source with this id.
    pub completes: Option<String>,
    /// Its inputs are copies that were kept, under their old keys.
    pub is_retry: bool,
}

impl Marks {
    /// Whether they say something even without an input.
    pub fn stand_alone(&self) -> bool {
        self.bookmark.is_some() || self.completes.is_some()
    }
}

impl Batch {
    /// A batch of inputs, each with the [`key`](Self::key) that it had before.
    pub fn keyed(items: impl IntoIterator<Item = (String, Item)>) -> Self {
        let mut batch = Self::default();
        for (key, Item { origin, url, text }) in items {
            let provenance = Provenance::new(origin, url, key);
            batch.push(&Arc::new(provenance), Position::Whole, &text, None);
        }
        batch
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Every input's text, end to end.
    pub fn data(&self) -> &str {
        &self.data
    }

    /// Where each input ends in [`data`](Self::data).
    pub fn ends(&self) -> &[u32] {
        &self.ends
    }

    pub fn text(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.data[start as usize..self.ends[index] as usize]
    }

    pub fn origin(&self, index: usize) -> Origin {
        let origin = self.provenance(index).origin.clone();
        match self.labels[index].position {
            Position::Whole => origin,
            Position::Line(line) => Origin { line: Some(line), ..origin },
            Position::Element(number) => Origin { entry: Some(number.to_string()), ..origin },
        }
    }

    /// The address that the input was fetched from, after redirects.
    pub fn url(&self, index: usize) -> Option<&str> {
        self.provenance(index).url.as_deref()
    }

    /// What the input's links start from, if it says so itself.
    pub fn link_base(&self, index: usize, kind: Kind) -> Option<String> {
        let text = self.text(index);
        let base = match kind {
            Kind::Page => page::base(text)?,
            Kind::Feed => feed::base(text)?,
            _ => return None,
        };
        trommel_text::resolve(self.url(index), &base, None).map(String::from)
    }

    /// The encoding that the queries of its links are in, if not UTF-8.
    pub fn link_encoding(&self, index: usize) -> Option<&'static str> {
        self.provenance(index).encoding.map(Encoding::name)
    }

    /// Names the input by its place.
    pub fn key(&self, index: usize) -> String {
        match self.labels[index].position {
            Position::Line(number) | Position::Element(number) => {
                format!("{}:{number}", self.source(index))
            }
            Position::Whole => self.source(index).to_owned(),
        }
    }

    /// The id of the file, pipe or log that a row is from.
    pub fn source(&self, index: usize) -> &str {
        &self.provenance(index).key
    }

    /// The line that a row starts on, or the number of an element. Otherwise 0.
    pub fn number(&self, index: usize) -> u64 {
        match self.labels[index].position {
            Position::Line(number) | Position::Element(number) => number,
            Position::Whole => 0,
        }
    }

    /// The start of a BLAKE3 hash of what the input is.
    pub fn hash(&self, index: usize) -> u64 {
        let given =
            self.names(index).map(|names| names.content).or(self.hashes.get(index).copied());
        given.unwrap_or_else(|| short_hash(self.text(index).as_bytes()))
    }

    /// How a feed's entry is recognised, in an incremental run.
    pub fn names(&self, index: usize) -> Option<&Names> {
        self.provenance(index).names.as_deref()
    }

    /// Gives an entry or page the key that earlier runs knew it by.
    pub fn set_key(&mut self, index: usize, key: String) {
        Arc::make_mut(&mut self.provenances[self.labels[index].provenance]).key = key;
    }

    /// Why the input could not be read. Its text is then the best that could be kept.
    pub fn flaw(&self, index: usize) -> Option<&str> {
        let found = self.flaws.binary_search_by_key(&index, |(flawed, _)| *flawed).ok()?;
        Some(&self.flaws[found].1)
    }

    pub fn has_flaws(&self) -> bool {
        !self.flaws.is_empty()
    }

    /// The inputs at `indices`, in that order, with this batch's marks.
    pub fn subset(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        let mut subset = Self { marks: self.marks.clone(), ..Self::default() };
        for index in indices {
            let flaw = self.flaw(index).map(str::to_owned);
            let position = self.labels[index].position;
            subset.push(self.provenance(index), position, self.text(index), flaw);
            subset.hashes.extend(self.hashes.get(index));
        }
        subset
    }

    /// Its pages as a guest takes them, if any has an entry of a listing to be left off.
    pub fn without_listings(&self) -> Option<Self> {
        let parts = |index| page::split_listing(self.text(index));
        (0..self.len()).find_map(|index| parts(index).1)?;
        let mut pages = Self::default();
        for index in 0..self.len() {
            pages.push(self.provenance(index), Position::Whole, parts(index).0, None);
        }
        Some(pages)
    }

    pub fn item(&self, index: usize) -> Item {
        let url = self.url(index).map(str::to_owned);
        Item { origin: self.origin(index), url, text: self.text(index).to_owned() }
    }

    /// An empty batch with room for what this one holds.
    pub(crate) fn successor(&mut self) -> Self {
        let usual = self.data.len() + self.data.len() / 16;
        // Documents vary in size, and a window would hold the spare room of all its batches.
        let data = if self.data.capacity() > usual + usual / 8 {
            let exact = self.data.clone();
            let mut roomy = std::mem::replace(&mut self.data, exact);
            roomy.clear();
            roomy
        } else {
            String::with_capacity(usual)
        };
        Self {
            data,
            ends: Vec::with_capacity(self.len()),
            labels: Vec::with_capacity(self.len()),
            ..Self::default()
        }
    }

    #[inline]
    pub(crate) fn push(
        &mut self,
        provenance: &Arc<Provenance>,
        position: Position,
        text: &str,
        flaw: Option<String>,
    ) {
        if !self.provenances.last().is_some_and(|last| Arc::ptr_eq(last, provenance)) {
            self.provenances.push(Arc::clone(provenance));
        }
        if let Some(flaw) = flaw {
            self.flaws.push((self.len(), flaw));
        }
        self.data.push_str(text);
        self.ends.push(u32::try_from(self.data.len()).expect("a batch is smaller than 4 GB"));
        self.labels.push(Label { provenance: self.provenances.len() - 1, position });
    }

    /// Hashes the inputs here, so that the pipeline need not.
    pub(crate) fn hash_all(&mut self) {
        self.hashes = (0..self.len()).map(|index| self.hash(index)).collect();
    }

    fn provenance(&self, index: usize) -> &Arc<Provenance> {
        &self.provenances[self.labels[index].provenance]
    }
}

/// Each input's key is its origin.
impl FromIterator<Item> for Batch {
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Self {
        Self::keyed(items.into_iter().map(|item| (item.origin.to_string(), item)))
    }
}
