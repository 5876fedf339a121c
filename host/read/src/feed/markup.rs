//! A reading of markup that forgives what an XML parser must refuse.
//!
//! A `<` that opens no tag is text, an end tag closes the nearest element of its name, and one that
//! matches nothing is ignored. Tokens lie in a flat list and no entity is ever defined, so neither
//! nesting nor a DTD can cost more than the document's length.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::{Result, ensure};
use memchr::memmem;

use super::text;

/// Keeps the token list within about 160 MB.
const MAX_TOKENS: usize = 5_000_000;

pub(super) struct Document<'a> {
    pub(super) tokens: Vec<Token<'a>>,
    /// The length of its text.
    pub(super) bytes: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Token<'a> {
    /// Still escaped.
    Text(&'a str),
    CData(&'a str),
    /// What stands between `<` and `>`, and the index of the token that ends the element.
    Start {
        tag: &'a str,
        end: Option<u32>,
    },
    End {
        name: &'a str,
        is_matched: bool,
    },
}

/// An element. One that is never closed holds only the text that follows its start tag.
#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    document: &'a Document<'a>,
    pub(super) index: usize,
    tag: &'a str,
    pub(super) end: Option<usize>,
}

impl<'a> Document<'a> {
    pub(super) fn parse(mut rest: &'a str) -> Result<Self> {
        let (mut tokens, bytes) = (Vec::new(), rest.len());
        while !rest.is_empty() {
            let (token, length) = next_token(rest);
            tokens.extend(token);
            ensure!(tokens.len() <= MAX_TOKENS, "it has more than {MAX_TOKENS} tags and texts");
            rest = &rest[length..];
        }
        pair_tags(&mut tokens);
        Ok(Self { tokens, bytes })
    }

    /// Every element at any depth.
    pub(super) fn elements(&self) -> impl Iterator<Item = Element<'_>> {
        (0..self.tokens.len()).filter_map(|index| self.element(index))
    }

    /// The outermost elements that start from `index` up to `end`.
    pub(super) fn between(
        &self,
        mut index: usize,
        end: usize,
    ) -> impl Iterator<Item = Element<'_>> {
        std::iter::from_fn(move || {
            let element = (index..end).find_map(|index| self.element(index))?;
            index = element.end.unwrap_or(element.index) + 1;
            Some(element)
        })
    }

    fn element(&self, index: usize) -> Option<Element<'_>> {
        let Token::Start { tag, end } = self.tokens[index] else { return None };
        Some(Element { document: self, index, tag, end: end.map(|end| end as usize) })
    }
}

impl<'a> Element<'a> {
    /// As written, with any prefix.
    pub(super) fn name(self) -> &'a str {
        name_of(self.tag)
    }

    /// Whether this is its name, in any case and under any prefix.
    pub(super) fn is(self, name: &str) -> bool {
        local(self.name()).eq_ignore_ascii_case(name)
    }

    /// Each prefix that it declares, with its URI.
    pub(super) fn namespaces(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let attributes = self.tag.contains("xmlns:").then(|| self.attributes());
        let attributes = attributes.into_iter().flatten();
        attributes.filter_map(|(name, uri)| Some((name.strip_prefix("xmlns:")?, uri)))
    }

    /// Each name, with its value still escaped.
    pub(super) fn attributes(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let text = &self.tag[self.name().len()..];
        let pairs =
            trommel_text::markup::attributes(text.strip_suffix('/').unwrap_or(text).as_bytes());
        pairs.filter_map(|(name, value)| str::from_utf8(name).ok().zip(str::from_utf8(value).ok()))
    }

    /// The attribute's value, unless it is missing or blank.
    pub(super) fn attribute(self, name: &str) -> Option<Cow<'a, str>> {
        let (_, value) = self.attributes().find(|(found, _)| found.eq_ignore_ascii_case(name))?;
        Some(text::unescape(value.trim())).filter(|value| !value.is_empty())
    }

    pub(super) fn children(self) -> impl Iterator<Item = Element<'a>> {
        self.document.between(self.index + 1, self.end.unwrap_or(self.index))
    }

    pub(super) fn content(self) -> &'a [Token<'a>] {
        let rest = &self.document.tokens[self.index + 1..];
        let length = match self.end {
            Some(end) => end.saturating_sub(self.index + 1),
            None => rest.iter().take_while(|token| token.is_text()).count(),
        };
        &rest[..length]
    }

    /// Whether it has text outside its children.
    pub(super) fn has_own_text(self) -> bool {
        let is_text = |token: &Token<'_>| token.is_text() && !token.is_blank();
        let all = self.content().iter().filter(|token| is_text(token)).count();
        let closed = self.children().filter(|child| child.end.is_some());
        all > closed.flat_map(Element::content).filter(|token| is_text(token)).count()
    }

    /// Its text, unescaped once, without the tags of any children.
    pub(super) fn text(self) -> String {
        let pieces = self.content().iter().filter_map(|token| match *token {
            Token::Text(text) => Some(text::unescape(text)),
            Token::CData(text) => Some(text.into()),
            _ => None,
        });
        pieces.collect()
    }
}

impl Token<'_> {
    pub(super) fn is_blank(&self) -> bool {
        matches!(self, Self::Text(text) if text.trim().is_empty())
    }

    pub(super) fn is_text(&self) -> bool {
        matches!(self, Self::Text(_) | Self::CData(_))
    }
}

/// The token that `text` starts with, if it is one to keep, and its length.
fn next_token(text: &str) -> (Option<Token<'_>>, usize) {
    let until = |start: usize, closer: &str| match memmem::find(
        &text.as_bytes()[start..],
        closer.as_bytes(),
    ) {
        Some(length) => (&text[start..start + length], start + length + closer.len()),
        None => (&text[start..], text.len()),
    };
    if text.starts_with("<![CDATA[") {
        let (data, length) = until("<![CDATA[".len(), "]]>");
        return (Some(Token::CData(data)), length);
    }
    if text.starts_with("<!--") {
        return (None, until("<!--".len(), "-->").1);
    }
    let Some(tag) = tag_at(text) else {
        let length = memchr::memchr(b'<', &text.as_bytes()[1..]).map_or(text.len(), |at| at + 1);
        return (Some(Token::Text(&text[..length])), length);
    };
    let token = match tag.strip_prefix('/') {
        Some(name) => Some(Token::End { name: name.trim(), is_matched: false }),
        None if tag.starts_with(['!', '?']) => None,
        None => Some(Token::Start { tag, end: None }),
    };
    (token, tag.len() + 2)
}

/// What stands between `<` and `>`, if `text` starts with a tag.
fn tag_at(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('<')?;
    if !rest.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '/' | '!' | '?')) {
        return None;
    }
    let (mut quote, mut previous) = (None, b'<');
    for (at, byte) in rest.bytes().enumerate() {
        match (byte, quote) {
            (b'<', _) => return None,
            (b'>', None) => return Some(&rest[..at]),
            (b'"' | b'\'', None) if previous == b'=' => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
        if !byte.is_ascii_whitespace() {
            previous = byte;
        }
    }
    None
}

fn pair_tags(tokens: &mut [Token<'_>]) {
    let mut open = Vec::new();
    // Says without a search whether an end tag has anything to close.
    let mut counts = Vec::<usize>::new();
    // Each name's place in `counts`.
    let mut numbers = HashMap::new();
    for index in 0..tokens.len() {
        let closed = match &mut tokens[index] {
            Token::Start { tag, .. } if tag.ends_with('/') => index,
            Token::Start { tag, .. } => {
                let number = *numbers.entry(lower_case(name_of(tag))).or_insert(counts.len());
                counts.resize(numbers.len(), 0);
                counts[number] += 1;
                open.push((index, number));
                continue;
            }
            Token::End { name, is_matched } => {
                let Some(&number) = numbers.get(&lower_case(name)) else { continue };
                *is_matched = counts[number] > 0;
                let mut popped = std::iter::from_fn(|| open.pop_if(|_| *is_matched));
                let found = popped.find(|&(_, open)| {
                    counts[open] -= 1;
                    open == number
                });
                let Some((start, _)) = found else { continue };
                start
            }
            _ => continue,
        };
        if let Token::Start { end, .. } = &mut tokens[closed] {
            *end = Some(index as u32);
        }
    }
}

pub(super) fn name_of(tag: &str) -> &str {
    let end = tag.bytes().position(|byte| byte.is_ascii_whitespace() || byte == b'/');
    &tag[..end.unwrap_or(tag.len())]
}

/// A name without its prefix.
pub(super) fn local(name: &str) -> &str {
    name.bytes().position(|byte| byte == b':').map_or(name, |colon| &name[colon + 1..])
}

fn lower_case(name: &str) -> Cow<'_, str> {
    let has_capitals = name.bytes().any(|byte| byte.is_ascii_uppercase());
    if has_capitals { name.to_ascii_lowercase().into() } else { name.into() }
}
