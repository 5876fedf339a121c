//! Where each piece of markup ends, by the HTML standard. `None` means that the page ends first.

use memchr::{memchr, memchr_iter, memchr2_iter};

fn ends_name(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == b'/' || byte == b'>'
}

fn split_where(text: &str, from: usize, stop: impl Fn(u8) -> bool) -> (&str, &str) {
    let length = text.as_bytes()[from..].iter().position(|&byte| stop(byte));
    text.split_at(length.map_or(text.len(), |length| from + length))
}

/// The name that `text` starts with, and what follows it.
pub(super) fn tag_name(text: &str) -> (&str, &str) {
    split_where(text, 0, ends_name)
}

/// The name and value of the attribute that `text` starts with, and what follows it.
pub(super) fn attribute(text: &str) -> Option<(&str, &str, &str)> {
    if text.is_empty() {
        return None;
    }
    let (name, rest) = split_where(text, 1, |byte| ends_name(byte) || byte == b'=');
    let Some(rest) = rest.trim_ascii_start().strip_prefix('=').map(str::trim_ascii_start) else {
        return Some((name, &rest[..0], rest));
    };
    if let [quote @ (b'"' | b'\''), quoted @ ..] = rest.as_bytes() {
        let end = 1 + memchr(*quote, quoted)?;
        return Some((name, &rest[1..end], &rest[end + 1..]));
    }
    let (value, rest) = split_where(rest, 0, |byte| byte.is_ascii_whitespace() || byte == b'>');
    Some((name, value, rest))
}

/// The contents of the comment whose `<!--` came just before `text`, and what follows it.
pub(super) fn comment(text: &str) -> Option<(&str, &str)> {
    memchr_iter(b'>', text.as_bytes()).find_map(|at| {
        let contents = match &text[..at] {
            abrupt @ ("" | "-") => &abrupt[..0],
            before => before.strip_suffix("--").or_else(|| before.strip_suffix("--!"))?,
        };
        Some((contents, &text[at + 1..]))
    })
}

/// Whether `text` starts with `opening`, then the whole tag name `name` in any case.
fn opens(text: &[u8], opening: &[u8], name: &str) -> bool {
    let spelt = text.strip_prefix(opening).and_then(|text| text.split_at_checked(name.len()));
    matches!(spelt, Some((spelt, &[next, ..])) if spelt.eq_ignore_ascii_case(name.as_bytes()) && ends_name(next))
}

/// Where the end tag of the element `name` starts.
pub(super) fn end_tag(text: &str, name: &str) -> Option<usize> {
    let text = text.as_bytes();
    memchr_iter(b'<', text).find(|&at| opens(&text[at..], b"</", name))
}

/// Like [`end_tag`], but between `<!--` and `-->` a script may hold a whole other script.
pub(super) fn end_of_script(text: &str) -> Option<usize> {
    let text = text.as_bytes();
    let (mut in_comment, mut in_inner_script) = (false, false);
    for at in memchr2_iter(b'<', b'>', text) {
        let (before, here) = text.split_at(at);
        if here[0] == b'>' && before.ends_with(b"--") {
            (in_comment, in_inner_script) = (false, false);
        } else if here.starts_with(b"<!--") {
            in_comment = true;
        } else if in_comment && opens(here, b"<", "script") {
            in_inner_script = true;
        } else if opens(here, b"</", "script") && !std::mem::take(&mut in_inner_script) {
            return Some(at);
        }
    }
    None
}
