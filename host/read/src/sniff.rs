//! Tells what a source holds from its first bytes, its name and its content type.

use anyhow::{Error, anyhow};
use memchr::memmem;
use serde::de::IgnoredAny;
use trommel_error::hinted;
use trommel_text::markup::{self, Token, is_among};
use trommel_text::{Declares, Labels};

use crate::kind::Kind;
use crate::{archive, mail};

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
        "xml" | "opml" | "md" | "markdown" | "rst" => Kind::Text,
        "eml" | "mbox" | "mbx" => Kind::Mail,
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
        "rfc822" | "mbox" => Kind::Mail,
        _ => return None,
    })
}

/// The extension that an Office file should have, where its own misleads or says nothing.
pub(crate) fn office_extension(raw: &[u8], own: &str) -> Option<&'static str> {
    const COMPOUND: &[u8] = b"\xd0\xcf\x11\xe0";
    const SIGNS: [(&[u8], &str); 4] = [
        (b"xl/workbook.xml", "xlsx"),
        (b"word/document.xml", "docx"),
        (b"mimetypeapplication/vnd.oasis.opendocument.spreadsheet", "ods"),
        (b"W\0o\0r\0k\0b\0o\0o\0k\0\0\0", "xls"),
    ];
    if archive::is_zip(raw) || raw.starts_with(COMPOUND) {
        // A zip of workbooks has their names in it too.
        let is_unnamed = ["", "bin", "php", "asp", "aspx", "ashx", "jsp", "do"].contains(&own);
        let sign = SIGNS.iter().find(|(sign, _)| is_unnamed && memmem::find(raw, sign).is_some());
        return sign.map(|(_, extension)| *extension);
    }
    // Many a program calls its export .xls so that Excel opens it.
    let is_markup = Labels::default()
        .decode(&raw[..raw.len().min(64)], Declares::AtStart)
        .text
        .trim_start()
        .starts_with('<');
    (own == "xls").then_some(if is_markup { "html" } else { "csv" })
}

/// What `head` is the start of. `label` is what its content type or its name suggests, and is
/// trusted where content proves little: a log may quote anything, and servers mislabel feeds.
pub(crate) fn shape(head: &str, label: Option<Kind>) -> Shape {
    let head = head.trim_start();
    if let Some(kind @ (Kind::Lines | Kind::Csv | Kind::Mail)) = label {
        return Shape::Inputs(kind);
    }
    if label.is_none() && is_mail(head) {
        return Shape::Inputs(Kind::Mail);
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

/// Whether `head` starts an mbox, or with headers that only a mail program writes.
fn is_mail(head: &str) -> bool {
    let is_mbox = mail::is_separator(head.as_bytes());
    let lines = head.lines().skip(usize::from(is_mbox)).take_while(|line| !line.is_empty());
    let names = lines.filter(|line| !line.starts_with([' ', '\t'])).map_while(|line| {
        line.split_once(':')
            .map(|(name, _)| name.to_ascii_lowercase())
            .filter(|it| !it.contains(' '))
    });
    let names: Vec<_> = names.collect();
    let has = |name: &str| names.iter().any(|it| it == name);
    (is_mbox && !names.is_empty())
        || (has("from") && ["message-id", "mime-version", "received"].into_iter().any(has))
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
/// If the user says that it `is_text`, only a sure sign counts.
pub(crate) fn binary(raw: &[u8], head: &str, label: Option<Kind>, is_text: bool) -> Option<Error> {
    const UNPACK: &str = "unpack it first, or pipe it in as `-`; gzip and zstd are read directly";
    const FORMATS: &[(usize, &[u8], &str, &str)] = &[
        (
            0,
            b"PK\x03\x04",
            "a packed document that has no reader",
            "save it as .docx, .xlsx or PDF",
        ),
        (0, b"\xd0\xcf\x11\xe0", "an old Office file", "save it as .docx, .xlsx or .eml"),
        (0, b"%PDF-", "a PDF", "it is read as a page, so leave out `--as`"),
        (0, b"\xfd7zXZ", "compressed with xz", UNPACK),
        (4, b"1AY&SY", "compressed with bzip2", UNPACK),
        (0, b"7z\xbc\xaf", "a 7z archive", UNPACK),
    ];
    for (at, magic, format, hint) in FORMATS {
        if raw.get(*at..).is_some_and(|rest| rest.starts_with(magic)) {
            return Some(hinted(anyhow!("it is {format}, not text"), *hint));
        }
    }
    if !head.contains('\0') {
        return None;
    }
    // A crash, or truncation under a writer, leaves a run of NULs in a text.
    let runs = head.as_bytes().chunk_by(|a, b| (*a == 0) == (*b == 0));
    let text: Vec<u8> =
        runs.filter(|run| run[0] != 0 || run.len() < 4).flatten().copied().collect();
    let nuls = text.iter().filter(|byte| **byte == 0).count();
    if nuls > 4.max(text.len() / 3) {
        let hint = "if it is UTF-16 without a byte order mark, pass `--encoding utf-16le`";
        return Some(hinted(anyhow!("it is binary data, not text"), hint));
    }
    let controls = text.iter().filter(|byte| matches!(byte, 0..=8 | 14..=26)).count();
    let is_binary =
        controls > 4.max(text.len() / 40) || (text.is_empty() && label != Some(Kind::Lines));
    (is_binary && !is_text).then(|| {
        hinted(anyhow!("it is binary data, not text"), "if it is text, say what kind with `--as`")
    })
}
