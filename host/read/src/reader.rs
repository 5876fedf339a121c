use anyhow::Result;
use encoding_rs::Encoding;
use jiff::Timestamp;

use crate::bookmark::Resume;
use crate::document::Document;
use crate::sender::BatchSender;

/// Turns one kind of document into inputs.
///
/// A reader sends inputs in the document's order, no more than its allowance, and stops once the
/// sender is closed. Damage that spoils one input is sent as that input's flaw; an error means that
/// the rest of the document is lost, and what was sent before it stands. A reader opens nothing,
/// and lasts for one run.
pub trait Reader {
    fn read(&mut self, document: Document, reading: &mut Reading<'_>) -> Result<Ending>;
}

/// What a [`Reader`] works with.
pub struct Reading<'a> {
    pub options: &'a Options,
    pub allowance: u64,
    pub sender: &'a mut BatchSender,
    pub linked: &'a dyn LinkedPages,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Matches the first line of each entry, where entries span lines.
    pub starts: Option<regex::bytes::Regex>,
    /// A CSS selector for a page's link to the next one.
    pub next: Option<String>,
    /// Leaves out older feed entries and sitemap pages.
    pub since: Option<Timestamp>,
    /// Adds each feed entry's linked page to it, as `page`.
    pub fetch_links: bool,
    /// Overrides what a source declares, though not its byte order mark.
    pub encoding: Option<&'static Encoding>,
    pub table: TableOptions,
    /// Set for an incremental run.
    pub resume: Option<Resume>,
}

/// What is left out is guessed.
#[derive(Clone, Copy, Debug, Default)]
pub struct TableOptions {
    pub delimiter: Option<u8>,
    /// The line that the header starts on, from 1. With 0 there is none.
    pub header_row: Option<u64>,
}

/// Gets pages for a reader.
pub trait LinkedPages {
    /// The HTML at each of `urls`, in order.
    fn pages(&self, urls: Vec<String>) -> Box<dyn Iterator<Item = Result<String>> + '_>;
}

/// How a document that did not fail ended.
pub enum Ending {
    Read,
    /// Why it gave nothing, to follow its name.
    Empty(&'static str),
    /// It goes on in another.
    Continued(Link),
}

/// A link, and the `<base>` of its page.
pub struct Link {
    pub href: String,
    pub base: Option<String>,
}
