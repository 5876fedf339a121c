//! How sources are fetched and cut into inputs.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use encoding_rs::Encoding;
use jiff::Timestamp;
use regex::Regex;
use trommel_net::{HeaderName, HeaderValue};
use trommel_read::{Kind, Quoting, TableOptions};
use trommel_session::values::{delimiter, encoding, header, since};
use trommel_source::Options;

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
    /// Of a sitemap, list, folder or archive, read only the URLs or paths that match
    #[arg(long = "match", value_name = "REGEX", allow_hyphen_values = true, help_heading = HEADING)]
    matching: Option<Regex>,
    /// Follow the link that this selects from page to page, such as `a[rel=next]`
    #[arg(long, value_name = "CSS", help_heading = HEADING)]
    next: Option<String>,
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
    /// Send a header to the sites that you name; may be repeated
    #[arg(long = "header", value_name = "NAME: VALUE", value_parser = header)]
    #[arg(help_heading = HEADING)]
    headers: Vec<(HeaderName, HeaderValue)>,
    /// The least time between two requests to one site, such as `500ms`
    #[arg(long, value_name = "TIME", value_parser = delay, help_heading = HEADING)]
    delay: Option<Duration>,
    /// Fetch nothing, and read what earlier runs fetched
    #[arg(long, help_heading = HEADING)]
    offline: bool,
}

impl SourceFlags {
    /// The options of a run that does not resume.
    pub(crate) fn options(&self) -> Options {
        let Self { kind, limit, matching, headers, delay, offline, .. } = self.clone();
        let Self { starts, next, since, fetch_links, encoding, .. } = self.clone();
        let Self { items, grep, sheet, delimiter, header_row, quoting, .. } = self.clone();
        let (headers, delay) = (headers.into_iter().collect(), delay.unwrap_or_default());
        Options {
            kind,
            limit,
            matching,
            fetch: trommel_fetch::Options { headers, delay, offline },
            read: trommel_read::Options {
                starts,
                next,
                since,
                fetch_links,
                encoding,
                items,
                grep,
                sheet,
                table: TableOptions { delimiter, header_row, quoting },
                ..Default::default()
            },
            ..Options::default()
        }
    }
}

fn kinds() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::ALL.map(Kind::name)).try_map(|name| name.parse::<Kind>())
}

/// A bare number is seconds.
fn delay(text: &str) -> Result<Duration> {
    match text.parse() {
        Ok(seconds) => Ok(Duration::try_from_secs_f64(seconds)?),
        Err(_) => Ok(humantime::parse_duration(text)?),
    }
}
