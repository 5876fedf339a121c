//! RSS, Atom and JSON Feed as publishers really write them.
//!
//! [`parse`] decodes the bytes, mends the document into strict Atom, has feed-rs read that, and
//! returns plain [`Entry`] values. What could not be kept is named in [`Feed::warnings`].

mod atom;
mod date;
mod decode;
mod entry;
mod json;
mod markup;
mod text;
mod vocabulary;
mod xml;

use std::time::SystemTime;

use anyhow::{Context, Error, Result, anyhow};
use trommel_error::hinted;
use url::Url;

pub use self::date::parse_date;
pub use self::entry::{Enclosure, Entry};
use self::markup::{Document, Token};

/// How a page marks the link to its feed.
const FEED_TYPES: [&str; 4] = ["rss+xml", "atom+xml", "rdf+xml", "feed+json"];

/// What a feed holds.
#[derive(Debug, Clone, PartialEq)]
pub struct Feed {
    /// In the order of the document.
    pub entries: Vec<Entry>,
    /// For the user: the feed is empty or cut short, or has dates that cannot be read.
    pub warnings: Vec<String>,
    pub is_cut_short: bool,
}

/// Reads a feed. `url` resolves relative links if it is an HTTP address, `content_type` is the
/// HTTP header, and `encoding` is the label given to `--encoding`.
pub fn parse(
    bytes: &[u8],
    url: Option<&str>,
    content_type: Option<&str>,
    encoding: Option<&str>,
) -> Result<Feed> {
    let text = decode::decode(bytes, content_type, encoding)?;
    let base = url.filter(|url| is_web_address(url)).and_then(|url| Url::parse(url).ok());
    let atom = if text.trim_start().starts_with('{') {
        json::mend(&text)?
    } else {
        let document = Document::parse(&text)?;
        xml::mend(&document).ok_or_else(|| not_a_feed(&document, base.as_ref()))?
    };
    let date_warnings = atom.dates.warnings();
    let parser = feed_rs::parser::Builder::new()
        .base_uri(base)
        // Its own ids can be random.
        .id_generator(|_, _, _| String::new())
        .timestamp_parser(move |text| {
            Some(SystemTime::try_from(atom.dates.time(text)?).ok()?.into())
        })
        .build();
    let entries =
        entry::entries(parser.parse(atom.xml.as_bytes()).context("cannot read the feed")?)?;

    let mut warnings = Vec::new();
    if atom.is_cut_short {
        warnings.push("the feed is cut short, so only its whole entries were read".into());
    }
    if entries.is_empty() {
        warnings.push("the feed has no entries".into());
    }
    warnings.extend(date_warnings);
    Ok(Feed { entries, warnings, is_cut_short: atom.is_cut_short })
}

/// Whether a document that starts with these bytes is a feed. A few kilobytes are enough.
pub fn looks_like_feed(start: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(&start[..start.len().min(8 * 1024)]);
    let text = text.trim_start();
    if text.starts_with(['{', '[']) {
        return json::looks_like_feed(text);
    }
    Document::parse(text).is_ok_and(|document| xml::looks_like_feed(&document))
}

fn is_web_address(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}

fn not_a_feed(document: &Document<'_>, base: Option<&Url>) -> Error {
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
        let address = base.and_then(|base| base.join(&href).ok()).map_or(href.into(), String::from);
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
