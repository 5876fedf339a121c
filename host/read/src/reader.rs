use std::str::FromStr;

use anyhow::{Error, Result, bail};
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
    fn read(&mut self, document: Document<'_>, reading: &mut Reading<'_>) -> Result<Ending>;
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
    /// The user said what the sources are, which overrules any guess that they hold nothing.
    pub is_kind_stated: bool,
    /// The name of the XML elements that are the inputs, or a JSON Pointer to their array.
    pub items: Option<String>,
    /// Only inputs that it matches are sent on.
    pub grep: Option<regex::Regex>,
    /// The only sheet of a workbook to read.
    pub sheet: Option<String>,
    /// Matches the first line of each entry, where entries span lines.
    pub starts: Option<regex::bytes::Regex>,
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
    pub quoting: Option<Quoting>,
}

impl TableOptions {
    /// The delimiter of a table with one column. No UTF-8 holds it.
    pub const NO_DELIMITER: u8 = 0xff;
}

/// How a table writes a quote inside a quoted cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    Double,
    Backslash,
    /// No cell is quoted, so a quote is a character like any other.
    None,
}

impl Quoting {
    /// The word that `--quoting` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Double => "double",
            Self::Backslash => "backslash",
            Self::None => "none",
        }
    }
}

impl FromStr for Quoting {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match [Self::Double, Self::Backslash, Self::None].into_iter().find(|it| it.name() == name) {
            Some(quoting) => Ok(quoting),
            None => bail!("expected `double`, `backslash` or `none`"),
        }
    }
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
    /// The same, where a flag has left out all that it holds.
    Unselected(&'static str),
}
