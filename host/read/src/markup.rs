//! A quick look at HTML or XML, for questions that do not deserve a tree.

use memchr::{memchr, memchr_iter, memmem};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    Text(&'a [u8]),
    /// `content` is that of an element which holds no markup, such as a script.
    Open {
        name: &'a [u8],
        attributes: &'a [u8],
        content: &'a [u8],
    },
    Close {
        name: &'a [u8],
    },
}

const OPAQUE: &[&str] = &["script", "style", "title", "noscript", "template", "textarea"];

pub(crate) fn is_among(name: &[u8], names: &[&str]) -> bool {
    names.iter().any(|candidate| name.eq_ignore_ascii_case(candidate.as_bytes()))
}

/// The text and tags of `markup`, without its comments and declarations.
pub(crate) fn tokens(mut markup: &[u8]) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        loop {
            match markup {
                [] => return None,
                [b'<', b'!', b'-', b'-', ..] => _ = take_through(&mut markup, b"-->"),
                [b'<', b'!' | b'?', ..] => _ = take_through(&mut markup, b">"),
                [b'<', b'/', ..] => {
                    let (name, _) = split_name(&take_through(&mut markup, b">")[2..]);
                    return Some(Token::Close { name });
                }
                [b'<', first, ..] if first.is_ascii_alphabetic() => {
                    let (name, attributes) = split_name(&take_through(&mut markup, b">")[1..]);
                    let opaque = is_among(name, OPAQUE) && !attributes.ends_with(b"/");
                    let content;
                    (content, markup) = markup.split_at(if opaque { end(markup, name) } else { 0 });
                    return Some(Token::Open { name, attributes, content });
                }
                [_, rest @ ..] => {
                    let text;
                    (text, markup) = markup.split_at(1 + memchr(b'<', rest).unwrap_or(rest.len()));
                    return Some(Token::Text(text));
                }
            }
        }
    })
}

/// What comes before `end`. `markup` moves past both.
fn take_through<'a>(markup: &mut &'a [u8], end: &[u8]) -> &'a [u8] {
    let (taken, rest) = markup.split_at(memmem::find(markup, end).unwrap_or(markup.len()));
    *markup = rest.strip_prefix(end).unwrap_or(rest);
    taken
}

fn split_name(tag: &[u8]) -> (&[u8], &[u8]) {
    let end = tag.iter().position(|byte| byte.is_ascii_whitespace() || *byte == b'/');
    tag.split_at(end.unwrap_or(tag.len()))
}

/// Where the element `name` is closed.
fn end(markup: &[u8], name: &[u8]) -> usize {
    let closes = |&at: &usize| {
        let tag = markup[at + 1..].strip_prefix(b"/").and_then(|tag| tag.get(..name.len()));
        tag.is_some_and(|tag| tag.eq_ignore_ascii_case(name))
    };
    memchr_iter(b'<', markup).find(closes).unwrap_or(markup.len())
}

/// The value that follows `name=` in a tag or declaration, up to a quote, space or semicolon.
pub(crate) fn setting<'a>(tag: &'a [u8], name: &str) -> Option<&'a [u8]> {
    (0..tag.len()).find_map(|at| {
        let (found, rest) = tag[at..].split_at_checked(name.len())?;
        let rest = found.eq_ignore_ascii_case(name.as_bytes()).then_some(rest)?;
        let value = rest.trim_ascii_start().strip_prefix(b"=")?;
        value.split(|byte| b"\"'; \t\r\n".contains(byte)).find(|part| !part.is_empty())
    })
}
