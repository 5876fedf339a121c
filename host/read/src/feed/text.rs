//! Escaped text, HTML and plain text, each made from the others.

use std::borrow::Cow;

use encoding_rs::WINDOWS_1252;

use super::markup::{self, Document, Element, Token};

/// The longest name of an HTML entity, with its `&` and `;`.
const LONGEST_ENTITY: usize = 33;
const VOID: &[&str] =
    &["area", "br", "col", "embed", "hr", "img", "input", "source", "track", "wbr"];

/// Replaces XML and HTML entities. An `&` that starts none is kept.
pub(super) fn unescape(mut rest: &str) -> Cow<'_, str> {
    if !rest.contains('&') {
        return rest.into();
    }
    let mut text = String::with_capacity(rest.len());
    // The first half of a character that is written as two references, as UTF-16 has it.
    let mut lead = None;
    while let Some(at) = memchr::memchr(b'&', rest.as_bytes()) {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        let name = rest.bytes().skip(1).take(LONGEST_ENTITY);
        let length =
            1 + name.take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'#').count();
        let (entity, after) = rest.split_at(length + usize::from(rest[length..].starts_with(';')));
        let previous = lead.take().filter(|_| at == 0);
        match entity {
            "&lt;" => text.push('<'),
            "&gt;" => text.push('>'),
            "&amp;" => text.push('&'),
            "&quot;" => text.push('"'),
            _ => match code_point(entity) {
                // As in a browser: these numbers are meant as Windows-1252.
                Some(code @ 0x80..=0x9f) => text.push_str(&WINDOWS_1252.decode(&[code as u8]).0),
                Some(trail @ 0xdc00..=0xdfff) if let Some(lead) = previous => {
                    text.pop();
                    text.push_str(&String::from_utf16_lossy(&[lead, trail as u16]));
                }
                Some(code) => {
                    lead = (0xd800..0xdc00).contains(&code).then_some(code as u16);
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
                let (local, attributes) = (markup::local(name), &tag[name.len()..]);
                // To HTML, `<a/>` opens an element that never ends.
                match attributes.strip_suffix('/').filter(|_| !VOID.contains(&local)) {
                    Some(attributes) => html.extend(["<", local, attributes, "></", local, ">"]),
                    None => html.extend(["<", local, attributes, ">"]),
                }
            }
            // And `</br>` is a second break.
            Token::End { name, .. } if VOID.contains(&markup::local(name)) => {}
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
    let mut line = String::with_capacity(text.len());
    for word in text.trim().split_ascii_whitespace() {
        line.extend([if line.is_empty() { "" } else { " " }, word]);
    }
    line
}

pub(super) fn without_controls(text: &str) -> Cow<'_, str> {
    let is_control = |byte: u8| byte < b' ' && byte != b'\n' && byte != b'\t';
    // Without an early exit, this loop is vectorised.
    if text.bytes().fold(false, |found, byte| found | is_control(byte)) {
        text.replace(|c| u8::try_from(c).is_ok_and(is_control), "").into()
    } else {
        text.into()
    }
}
