//! Escaped text, HTML and plain text, each made from the others.

use std::borrow::Cow;

use encoding_rs::WINDOWS_1252;

use super::markup::{self, Document, Element, Token};

/// The longest name of an HTML entity, with its `&` and `;`.
const LONGEST_ENTITY: usize = 33;

/// Replaces XML and HTML entities. An `&` that starts none is kept.
pub(super) fn unescape(mut rest: &str) -> Cow<'_, str> {
    if !rest.contains('&') {
        return rest.into();
    }
    let mut text = String::with_capacity(rest.len());
    while let Some(at) = memchr::memchr(b'&', rest.as_bytes()) {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        let name = rest.bytes().skip(1).take(LONGEST_ENTITY);
        let length =
            1 + name.take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'#').count();
        let (entity, after) = rest.split_at(length + usize::from(rest[length..].starts_with(';')));
        match entity {
            "&lt;" => text.push('<'),
            "&gt;" => text.push('>'),
            "&amp;" => text.push('&'),
            "&quot;" => text.push('"'),
            _ => match code_point(entity) {
                // As in a browser: these numbers are meant as Windows-1252.
                Some(code @ 0x80..=0x9f) => text.push_str(&WINDOWS_1252.decode(&[code as u8]).0),
                Some(code) => {
                    text.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
                }
                None => text.push_str(&html_escape::decode_html_entities(entity)),
            },
        }
        rest = after;
    }
    text.push_str(rest);
    text.into()
}

fn code_point(entity: &str) -> Option<u32> {
    let number = entity.strip_prefix("&#")?.strip_suffix(';')?;
    match number.strip_prefix(['x', 'X']) {
        Some(hex) => u32::from_str_radix(hex, 16).ok(),
        None => number.parse().ok(),
    }
}

/// Plain text as HTML.
pub(super) fn escape(text: &str) -> String {
    html_escape::encode_text(text).into_owned()
}

/// The element's content as HTML, whether it is escaped, in CDATA or written as child elements.
/// `is_plain` says that its text is not itself HTML.
pub(super) fn html(element: Element<'_>, is_plain: bool) -> String {
    if element.content().iter().all(Token::is_text) {
        return if is_plain { escape(&element.text()) } else { element.text() };
    }
    let mut html = String::new();
    for token in element.content() {
        match *token {
            Token::CData(text) if is_plain => html.push_str(&escape(text)),
            Token::Text(text) | Token::CData(text) => html.push_str(text),
            Token::Start { tag, .. } => {
                let name = markup::name_of(tag);
                html.extend(["<", markup::local(name), &tag[name.len()..], ">"]);
            }
            Token::End { name, .. } => html.extend(["</", markup::local(name), ">"]),
        }
    }
    html
}

/// What may be HTML, as one line of text. A tag without its partner, as in `Vec<T>`, is text.
pub(super) fn plain(html: &str) -> String {
    if !html.contains('<') {
        return line(&unescape(html));
    }
    let Ok(document) = Document::parse(html) else { return line(html) };
    let is_any =
        |name: &str, names: &[&str]| names.iter().any(|known| name.eq_ignore_ascii_case(known));
    let breaks = |name| is_any(name, &["br", "p", "div", "li"]);
    let mut text = String::with_capacity(html.len());
    for token in document.tokens {
        match token {
            Token::Text(piece) | Token::CData(piece) => text.push_str(&unescape(piece)),
            Token::Start { tag, end } => match markup::name_of(tag) {
                name if breaks(name) && (end.is_some() || is_any(name, &["br"])) => text.push(' '),
                name if end.is_some() || (is_any(name, &["img"]) && tag.contains('=')) => {}
                _ => text.extend(["<", &unescape(tag), ">"]),
            },
            Token::End { name, is_matched: false } => text.extend(["</", name, ">"]),
            Token::End { name, .. } => text.extend(breaks(name).then_some(' ')),
        }
    }
    line(&text)
}

/// `text` trimmed, with each run of white space as one space.
pub(super) fn line(text: &str) -> String {
    ungarble(text).trim().split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

/// Turns `cafÃ©` back into `café`.
///
/// A publisher's software garbled such a value before it wrote the feed, and often only some of
/// them, so no choice of encoding reads it right. It is mended only if all of it is garbled.
pub(super) fn ungarble(text: &str) -> Cow<'_, str> {
    if text.is_ascii()
        || !text.chars().find(|c| !c.is_ascii()).is_some_and(|c| ('Â'..='ô').contains(&c))
    {
        return text.into();
    }
    let byte = |c: char| {
        u8::try_from(c).ok().or_else(|| match *WINDOWS_1252.encode(c.encode_utf8(&mut [0; 4])).0 {
            [byte] => Some(byte),
            _ => None,
        })
    };
    let bytes: Option<Vec<u8>> = text.chars().map(byte).collect();
    // One odd pair, as in `Spaß…`, can be chance.
    let is_telling = |mended: &String| {
        ["Â", "Ã", "â€"].iter().any(|sign| text.contains(sign))
            || mended.chars().filter(|c| !c.is_ascii()).count() > 2
    };
    bytes
        .and_then(|bytes| String::from_utf8(bytes).ok())
        .filter(is_telling)
        .map_or(text.into(), Cow::Owned)
}

/// The name in `ada@example.org (Ada)` or `Ada <ada@example.org>`; anything else as it is.
pub(super) fn person(text: &str) -> &str {
    let is_address =
        |text: &str| text.contains('@') && !text.trim().contains(' ') && !text.starts_with('@');
    let split = |open, close| text.strip_suffix(close).and_then(|text| text.split_once(open));
    let name = match split('(', ')').or_else(|| split('<', '>')) {
        Some((outside, inside)) if is_address(outside) => inside,
        Some((outside, inside)) if is_address(inside) => outside,
        _ => text,
    };
    Some(name.trim().trim_matches('"')).filter(|name| !name.is_empty()).unwrap_or(text)
}
