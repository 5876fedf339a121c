//! Tells what a source holds from its first bytes, its name and its content type.

use anyhow::{Error, anyhow};
use serde::de::IgnoredAny;
use trommel_error::hinted;

use crate::kind::Kind;
use crate::markup::{self, Token, is_among};

/// How many bytes are looked at.
pub(crate) const HEAD: usize = 16 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Inputs(Kind),
    Sitemap,
    Opml,
}

impl Shape {
    /// The kind of the inputs that it holds or leads to.
    pub fn kind(self) -> Kind {
        match self {
            Self::Inputs(kind) => kind,
            Self::Sitemap => Kind::Page,
            Self::Opml => Kind::Feed,
        }
    }
}

/// What a file name's extension, in lower case, suggests.
pub fn by_extension(extension: &str) -> Option<Kind> {
    Some(match extension {
        "rss" | "atom" | "rdf" => Kind::Feed,
        "html" | "htm" | "xhtml" | "shtml" => Kind::Page,
        "log" => Kind::Lines,
        "csv" | "tsv" | "tab" | "psv" => Kind::Csv,
        "jsonl" | "ndjson" => Kind::Jsonl,
        "json" => Kind::Json,
        "xml" | "opml" | "md" | "markdown" | "rst" | "eml" => Kind::Text,
        _ => return None,
    })
}

/// What a content type suggests. Generic ones suggest nothing.
pub(crate) fn by_content_type(content_type: &mime::Mime) -> Option<Kind> {
    Some(match content_type.subtype().as_str() {
        "rss" | "atom" | "rdf" | "feed" => Kind::Feed,
        "html" | "xhtml" => Kind::Page,
        "csv" | "tab-separated-values" => Kind::Csv,
        "x-ndjson" | "ndjson" | "jsonl" | "jsonlines" => Kind::Jsonl,
        "json" => Kind::Json,
        "xml" | "markdown" => Kind::Text,
        _ => return None,
    })
}

/// What `head` is the start of. `label` is what its content type or its name suggests, and is
/// trusted where content proves little: a log may quote anything, and servers mislabel feeds.
pub(crate) fn shape(head: &str, label: Option<Kind>) -> Shape {
    let head = head.trim_start();
    if let Some(kind @ (Kind::Lines | Kind::Csv)) = label {
        return Shape::Inputs(kind);
    }
    if head.starts_with(['{', '[']) {
        let kind = json_kind(head, label).or(label).unwrap_or(Kind::Lines);
        return Shape::Inputs(kind);
    }
    let by_root = root(head).and_then(|root| match root.shape {
        // Prose may mention a tag, while a feed may follow a server's warnings.
        Shape::Inputs(Kind::Page | Kind::Text) if !head.starts_with('<') => None,
        Shape::Inputs(Kind::Page | Kind::Text) if !root.certain && label.is_some() => None,
        _ if !root.starts_line && !head.starts_with('<') && label.is_none() => None,
        shape => Some(shape),
    });
    by_root.unwrap_or(Shape::Inputs(label.unwrap_or(Kind::Lines)))
}

/// Whether a pipe has yet to send enough to tell its shape.
pub(crate) fn is_undecided(head: &str) -> bool {
    let head = head.trim_start();
    match head.as_bytes() {
        [] => true,
        [b'<', b'?' | b'!', ..] => root(head).is_none(),
        [b'{' | b'[', ..] => {
            let first = serde_json::Deserializer::from_str(head).into_iter::<IgnoredAny>().next();
            let element_came = head.starts_with('[') && head.contains('}');
            !element_came && first.is_some_and(|first| first.is_err_and(|error| error.is_eof()))
        }
        _ => !head.contains(['\n', '\r']),
    }
}

fn json_kind(head: &str, label: Option<Kind>) -> Option<Kind> {
    if head.starts_with('{') && head.contains("jsonfeed.org") && head.contains("\"version\"") {
        return Some(Kind::Feed);
    }
    let first_line = head.lines().next()?;
    let fits_a_line = serde_json::from_str::<IgnoredAny>(first_line).is_ok();
    let is_array_of_rows = head.starts_with('[') && (!fits_a_line || first_line == head.trim_end());
    match label {
        Some(Kind::Jsonl) if is_array_of_rows => return Some(Kind::Json),
        Some(Kind::Json | Kind::Jsonl | Kind::Feed) => return label,
        _ => {}
    }
    let mut values = serde_json::Deserializer::from_str(head).into_iter::<IgnoredAny>();
    if fits_a_line && !is_array_of_rows {
        Some(Kind::Jsonl)
    } else {
        values
            .all(|value| value.map_or_else(|error| error.is_eof(), |_| true))
            .then_some(Kind::Json)
    }
}

struct Root {
    shape: Shape,
    /// The element is one that only this shape has at its root.
    certain: bool,
    starts_line: bool,
}

/// The document's element, looking past the bits of HTML that PHP prints before a feed.
fn root(head: &str) -> Option<Root> {
    const FRAGMENTS: &[&str] = &[
        "a", "b", "base", "br", "center", "div", "dl", "font", "form", "h1", "h2", "h3", "hr", "i",
        "iframe", "img", "li", "link", "main", "meta", "nav", "noscript", "ol", "p", "pre",
        "script", "span", "strong", "style", "table", "td", "th", "title", "tr", "ul",
    ];
    if head.get(..14).is_some_and(|start| start.eq_ignore_ascii_case("<!doctype html")) {
        return Some(Root { shape: Shape::Inputs(Kind::Page), certain: true, starts_line: true });
    }
    let mut fragment = None;
    let mut starts_line = true;
    for token in markup::tokens(head.as_bytes()) {
        let name = match token {
            Token::Open { name, .. } => name.rsplit(|byte| *byte == b':').next()?,
            Token::Text(text) => {
                starts_line = text.ends_with(b"\n");
                continue;
            }
            Token::Close { .. } => continue,
        };
        let (shape, certain) = match &name.to_ascii_lowercase()[..] {
            b"rss" | b"feed" | b"rdf" | b"channel" => (Shape::Inputs(Kind::Feed), true),
            b"urlset" | b"sitemapindex" => (Shape::Sitemap, true),
            b"opml" => (Shape::Opml, true),
            b"html" | b"head" | b"body" => (Shape::Inputs(Kind::Page), true),
            _ if is_among(name, FRAGMENTS) && !head.starts_with("<?xml") => {
                let shape = Shape::Inputs(Kind::Page);
                fragment.get_or_insert(Root { shape, certain: false, starts_line });
                continue;
            }
            _ if fragment.is_some() => break,
            // A chat log has `<name>` too, but never closes it.
            _ if !head.starts_with("<?xml") && !head.contains("</") => return None,
            _ => (Shape::Inputs(Kind::Text), false),
        };
        return Some(Root { shape, certain, starts_line });
    }
    fragment
}

/// The refusal of a file that is not text. `raw` and `head` are its start, as read and decoded.
pub(crate) fn binary(raw: &[u8], head: &str, label: Option<Kind>) -> Option<Error> {
    const UNPACK: &str = "unpack it first, or pipe it in as `-`; only gzip is read directly";
    const EXPORT: &str = "save a spreadsheet as CSV, or unpack an archive";
    const FORMATS: &[(usize, &[u8], &str, &str)] = &[
        (0, b"PK\x03\x04", "a zip archive or an Office file", EXPORT),
        (0, b"\xd0\xcf\x11\xe0", "an Office file", EXPORT),
        (0, b"%PDF-", "a PDF", "turn it into text first, with `pdftotext` for instance"),
        (0, b"\x28\xb5\x2f\xfd", "compressed with zstd", UNPACK),
        (0, b"\xfd7zXZ", "compressed with xz", UNPACK),
        (4, b"1AY&SY", "compressed with bzip2", UNPACK),
        (257, b"ustar\0", "a tar archive", "unpack it, and pass the folder"),
        (257, b"ustar  \0", "a tar archive", "unpack it, and pass the folder"),
    ];
    for (at, magic, format, hint) in FORMATS {
        if raw.get(*at..).is_some_and(|rest| rest.starts_with(magic)) {
            return Some(hinted(anyhow!("it is {format}, not text"), *hint));
        }
    }
    // A log that was truncated under its writer starts with a hole.
    let text = if label == Some(Kind::Lines) { head.trim_start_matches('\0') } else { head };
    let controls = text.bytes().filter(|byte| matches!(byte, 0..=8 | 14..=26)).count();
    (text.contains('\0') && controls > 4.max(text.chars().count() / 20)).then(|| {
        let hint = "if it is UTF-16 without a byte order mark, pass `--encoding utf-16le`";
        hinted(anyhow!("it is binary data, not text"), hint)
    })
}
