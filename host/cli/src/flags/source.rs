//! How sources are cut into inputs.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use encoding_rs::Encoding;
use jiff::Timestamp;
use regex::Regex;
use trommel_error::usage;
use trommel_read::{Kind, Quoting, TableOptions};
use trommel_session::values::{delimiter, encoding, since};
use trommel_source::Options;

use super::reach::ReachFlags;

const HEADING: &str = "Sources";

#[derive(clap::Args, Clone, Debug, Default)]
pub(crate) struct SourceFlags {
    /// How to cut the sources into inputs [default: inferred from the first]
    #[arg(long = "as", value_name = "KIND", value_parser = kinds(), help_heading = HEADING)]
    kind: Option<Kind>,
    /// A reader plugin for the sources: a source file or a `.wasm`
    #[arg(long, value_name = "READER", help_heading = HEADING)]
    pub reader: Option<PathBuf>,
    /// Each XML element of this name, or each element of the array at this JSON Pointer, is an input
    #[arg(long, value_name = "NAME|POINTER", help_heading = HEADING)]
    items: Option<String>,
    /// Extract only the inputs that match, and count the others as skipped
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, help_heading = HEADING)]
    grep: Option<Regex>,
    /// Take only the first N inputs of each source
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    #[arg(help_heading = HEADING)]
    limit: Option<u64>,
    /// An input starts at each line that matches, and takes in the lines after it
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, help_heading = HEADING)]
    starts: Option<regex::bytes::Regex>,
    /// Of a crawl, listing, sitemap, list, folder or archive, read only the URLs or paths that match
    #[arg(long = "match", value_name = "REGEX", allow_hyphen_values = true, help_heading = HEADING)]
    matching: Option<Regex>,
    /// Leave out feed entries and sitemap pages from before a date, or older than an age like `7d`
    #[arg(long, value_name = "DATE", value_parser = since, help_heading = HEADING)]
    since: Option<Timestamp>,
    /// Add to each feed entry the page that it links to, as `page`
    #[arg(long, help_heading = HEADING)]
    fetch_links: bool,
    /// The encoding of sources that are not UTF-8 and do not say so, such as `windows-1252`
    #[arg(long, value_name = "LABEL", value_parser = encoding, help_heading = HEADING)]
    encoding: Option<&'static Encoding>,
    /// What separates the cells of a table, such as `;`, `tab` or `none` [default: guessed]
    #[arg(long, value_name = "C", value_parser = delimiter, help_heading = HEADING)]
    delimiter: Option<u8>,
    /// The line that a table's header is on, or 0 if it has none [default: guessed]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    header_row: Option<u64>,
    /// How a table writes a quote in a quoted cell: `double`, `backslash` or `none` [default: guessed]
    #[arg(long, value_name = "STYLE", help_heading = HEADING)]
    quoting: Option<Quoting>,
    /// The only sheet of a workbook to read [default: all that are not hidden]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    sheet: Option<String>,
    #[command(flatten)]
    reach: ReachFlags,
}

impl SourceFlags {
    /// The options of a run that does not resume. Files that flags name lie in `root`.
    pub(crate) fn options(&self, root: &Path) -> Result<Options> {
        let Self { kind, limit, matching, starts, since, fetch_links, encoding, .. } = self.clone();
        let Self { items, grep, sheet, delimiter, header_row, quoting, .. } = self.clone();
        Ok(Options {
            kind,
            limit,
            matching,
            read: trommel_read::Options {
                starts,
                since,
                fetch_links,
                encoding,
                items,
                grep,
                sheet,
                table: TableOptions { delimiter, header_row, quoting },
                ..Default::default()
            },
            ..self.reach.options(root).map_err(usage)?
        })
    }
}

fn kinds() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::ALL.map(Kind::name)).try_map(|name| name.parse::<Kind>())
}
