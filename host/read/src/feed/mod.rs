//! RSS, Atom and JSON Feed as publishers really write them.
//!
//! [`parse`] mends a feed into a strict one of its own format, and has feed-rs read that. What
//! feed-rs has no field for is set aside while mending, and becomes each [`Entry::extra`].

mod date;
mod entry;
mod fields;
mod json;
mod markup;
mod text;
mod xml;

use std::time::SystemTime;

use anyhow::{Context, Error, Result, anyhow};
use serde_json::{Map, Value};
use trommel_error::hinted;
use trommel_text::{Declares, Labels, resolve};

use self::date::Dates;
pub use self::date::parse_date;
pub(crate) use self::entry::base;
pub use self::entry::{Enclosure, Entry, without_extra};
use self::markup::{Document, Token};
use crate::document::Text;

/// How a page marks the link to its feed.
const FEED_TYPES: [&str; 4] = ["rss+xml", "atom+xml", "rdf+xml", "feed+json"];

/// What a feed holds.
#[derive(Debug, Clone, PartialEq)]
pub struct Feed {
    /// In the order of the document.
    pub entries: Vec<Entry>,
    /// For the user: the feed is empty or cut short, or has dates or bytes that cannot be read.
    pub warnings: Vec<String>,
    pub is_cut_short: bool,
    /// Why some of its text is U+FFFD.
    pub flaw: Option<String>,
}

/// A feed that feed-rs accepts, and what was set aside to make it so.
#[derive(Default)]
struct Mended {
    text: String,
    /// One for each entry.
    extras: Vec<Map<String, Value>>,
    dates: Dates,
    is_cut_short: bool,
}

/// Reads a feed. `url` resolves relative links if it is an HTTP address.
pub fn parse(bytes: &[u8], url: Option<&str>, labels: Labels<'_>) -> Result<Feed> {
    let Text { text, flaw, .. } = Text::decode(bytes, labels, Declares::AsFeed);
    let url = url.filter(|url| is_web_address(url));
    let Mended { text, extras, dates, is_cut_short } = mend(text, url)?;
    let date_warnings = dates.warnings();
    let parser = feed_rs::parser::Builder::new()
        .sanitize_content(false)
        // Its own ids can be random.
        .id_generator(|_, _, _| String::new())
        .timestamp_parser(move |text| {
            let time = dates.time(text).and_then(|time| SystemTime::try_from(time).ok());
            Some(time.unwrap_or_else(entry::no_date).into())
        })
        .build();
    let feed = parser.parse(text.as_bytes()).context("cannot read the feed")?;
    let entries = entry::entries(feed, extras)?;

    let mut warnings = Vec::new();
    if is_cut_short {
        warnings.push("the feed is cut short, so only its whole entries were read".into());
    }
    if entries.is_empty() {
        warnings.push("the feed has no entries".into());
    }
    warnings.extend(date_warnings.into_iter().chain(flaw.clone()));
    Ok(Feed { entries, warnings, is_cut_short, flaw })
}

/// Takes `text`, so that its memory is free for what follows.
fn mend(text: String, url: Option<&str>) -> Result<Mended> {
    if text.trim_start().starts_with('{') {
        return json::mend(&text, url);
    }
    let document = Document::parse(&text)?;
    xml::mend(&document, url).ok_or_else(|| not_a_feed(&document, url))
}

fn is_web_address(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}

/// `link` as it is, if it cannot be made absolute.
fn absolute(base: Option<&str>, link: &str) -> String {
    resolve(base, link, None).map_or_else(|| link.into(), String::from)
}

fn not_a_feed(document: &Document<'_>, url: Option<&str>) -> Error {
    if document.tokens.iter().all(Token::is_blank) {
        return anyhow!("it is empty, not a feed");
    }
    let links = document.elements().filter(|element| element.is("link"));
    let mut feeds = links.filter_map(|link| {
        let ty = link.attribute("type")?.to_ascii_lowercase();
        let is_feed = FEED_TYPES.iter().any(|feed| ty.contains(feed));
        link.attribute("href").filter(|_| is_feed)
    });
    if let Some(href) = feeds.next() {
        let address = absolute(url, &href);
        let error = anyhow!("it is a web page, not a feed; it links to the feed `{address}`");
        return hinted(error, "give that address instead, or read the page with `--as page`");
    }
    if document.elements().any(|element| element.is("html") || element.is("body")) {
        return hinted(
            anyhow!("it is a web page, and links to no feed"),
            "read it with `--as page`",
        );
    }
    hinted(anyhow!("it is not an RSS, Atom or JSON feed"), "say what it is with `--as`")
}
