//! A quick look at HTML or XML, for questions that do not deserve a tree.

use memchr::{memchr, memchr_iter, memchr2, memmem};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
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

impl<'a> Token<'a> {
    /// What stands after the name, if this opens the element `tag`.
    pub fn attributes_of(self, tag: &str) -> Option<&'a [u8]> {
        match self {
            Self::Open { name, attributes, .. } if is_among(name, &[tag]) => Some(attributes),
            _ => None,
        }
    }
}

const OPAQUE: &[&str] = &["script", "style", "title", "noscript", "template", "textarea"];

pub fn is_among(name: &[u8], names: &[&str]) -> bool {
    names.iter().any(|candidate| name.eq_ignore_ascii_case(candidate.as_bytes()))
}

/// The text and tags of `markup`, without its comments and declarations.
pub fn tokens(mut markup: &[u8]) -> impl Iterator<Item = Token<'_>> {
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
                    let (name, attributes) = split_name(&take_tag(&mut markup)[1..]);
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
    let at = if let [byte] = end { memchr(*byte, markup) } else { memmem::find(markup, end) };
    let (taken, rest) = markup.split_at(at.unwrap_or(markup.len()));
    *markup = rest.strip_prefix(end).unwrap_or(rest);
    taken
}

/// The same up to the first `>` that is not in a quoted value.
fn take_tag<'a>(markup: &mut &'a [u8]) -> &'a [u8] {
    let whole = *markup;
    while let Some(at) = memchr2(b'>', b'=', markup) {
        let (found, rest) = (markup[at], &markup[at + 1..]);
        *markup = rest;
        match rest.trim_ascii_start() {
            _ if found == b'>' => return &whole[..whole.len() - rest.len() - 1],
            [quote @ (b'"' | b'\''), value @ ..] => {
                *markup = memchr(*quote, value).map_or(&[], |end| &value[end + 1..]);
            }
            _ => {}
        }
    }
    *markup = &[];
    whole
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

/// Each name in a tag, with its value still escaped.
pub fn attributes(mut tag: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    fn take_until<'a>(text: &mut &'a [u8], ends: impl Fn(u8) -> bool) -> &'a [u8] {
        let taken;
        (taken, *text) = text.split_at(text.iter().position(|it| ends(*it)).unwrap_or(text.len()));
        taken
    }
    std::iter::from_fn(move || {
        take_until(&mut tag, |byte| !byte.is_ascii_whitespace() && byte != b'/');
        tag.first()?;
        let name = take_until(&mut tag, |byte| byte.is_ascii_whitespace() || b"=/".contains(&byte));
        let Some(rest) = tag.trim_ascii_start().strip_prefix(b"=") else {
            return Some((name, &tag[..0]));
        };
        tag = rest.trim_ascii_start();
        let value = match tag {
            [quote @ (b'"' | b'\''), rest @ ..] => {
                tag = rest;
                take_through(&mut tag, &[*quote])
            }
            _ => take_until(&mut tag, |byte| byte.is_ascii_whitespace()),
        };
        Some((name, value))
    })
}

/// The value of the first attribute called `name`.
pub fn attribute<'a>(tag: &'a [u8], name: &str) -> Option<&'a [u8]> {
    attributes(tag).find(|(found, _)| is_among(found, &[name])).map(|(_, value)| value)
}
