//! The elements of one name in XML of any size, found by their tags so that a bad one spoils no
//! other.

use anyhow::{Result, bail, ensure};
use memchr::{memchr, memchr_iter, memmem};
use trommel_text::markup;

use super::cutter::Cutter;
use super::writer::InputWriter;
use crate::batch::Position;
use crate::limits::{MB, ROW_BYTES};
use crate::line_ends::with_line_feeds;
use crate::stream::Flow;

/// How many of the prefixes that are declared around the items are kept.
const MOST_PREFIXES: usize = 64;

pub(super) struct Items<'a> {
    /// With or without its prefix. With none, each child of the root is an item.
    name: Option<&'a str>,
    depth: usize,
    /// The depth, name and value of each `xmlns:` that is in force.
    prefixes: Vec<(usize, Vec<u8>, Vec<u8>)>,
    /// Since an item was left open, the start of another ends one.
    is_flat: bool,
    pub count: u64,
}

enum Tag<'a> {
    Start {
        name: &'a [u8],
        attributes: &'a [u8],
        is_empty: bool,
    },
    End {
        name: &'a [u8],
    },
    /// Text, a comment or a declaration.
    Other,
}

/// What `bytes` starts with and its length, if all of it is there.
fn next_tag(bytes: &[u8]) -> Option<(Tag<'_>, usize)> {
    let through = |end: &[u8]| Some((Tag::Other, memmem::find(bytes, end)? + end.len()));
    match bytes {
        [] => return None,
        _ if bytes.starts_with(b"<!--") => return through(b"-->"),
        _ if bytes.starts_with(b"<![CDATA[") => return through(b"]]>"),
        [b'<', b'?', ..] => return through(b"?>"),
        [b'<', ..] => {}
        _ => return Some((Tag::Other, memchr(b'<', bytes).unwrap_or(bytes.len()))),
    }
    let mut quote = None;
    let end = 1 + bytes[1..].iter().position(|&byte| {
        match quote {
            None if matches!(byte, b'"' | b'\'') => quote = Some(byte),
            Some(open) if open == byte => quote = None,
            _ => {}
        }
        byte == b'<' || (byte == b'>' && quote.is_none())
    })?;
    let tag = match &bytes[1..end] {
        _ if bytes[end] == b'<' => return Some((Tag::Other, end)),
        [b'/', name @ ..] => Tag::End { name: name.trim_ascii() },
        inside @ [b'A'..=b'Z' | b'a'..=b'z' | b'_' | 0x80.., ..] => {
            let length = inside.iter().take_while(|it| !it.is_ascii_whitespace() && **it != b'/');
            let (name, attributes) = inside.split_at(length.count());
            Tag::Start { name, attributes, is_empty: inside.ends_with(b"/") }
        }
        _ => Tag::Other,
    };
    Some((tag, end + 1))
}

/// The length of the element called `own` that `bytes` starts with, and whether it is closed.
fn extent(bytes: &[u8], own: &[u8], is_flat: bool) -> Option<(usize, bool)> {
    let (mut at, mut open) = (0, 0);
    loop {
        let (tag, length) = next_tag(&bytes[at..])?;
        match tag {
            Tag::Start { name, .. } if name == own && is_flat && at > 0 => {
                return Some((at, false));
            }
            Tag::Start { name, is_empty: false, .. } if name == own => open += 1,
            Tag::End { name } if name == own => open -= 1,
            _ => {}
        }
        at += length;
        if open == 0 {
            return Some((at, true));
        }
    }
}

impl<'a> Items<'a> {
    pub(super) fn new(name: Option<&'a str>) -> Self {
        Self { name, depth: 0, prefixes: Vec::new(), is_flat: false, count: 0 }
    }

    fn is_item(&self, name: &[u8]) -> bool {
        let local = name.rsplit(|byte| *byte == b':').next().unwrap_or(name);
        self.name.map_or(self.depth == 1, |wanted| [name, local].contains(&wanted.as_bytes()))
    }

    /// `item` with a declaration for each prefix that it uses, so that it parses alone.
    fn standalone(&self, item: &[u8], name: &[u8], attributes: &[u8]) -> Vec<u8> {
        let (start, rest) = item.split_at(1 + name.len());
        let mut whole = start.to_vec();
        let mut declared: Vec<_> = markup::attributes(attributes).map(|(name, _)| name).collect();
        for (_, name, uri) in self.prefixes.iter().rev() {
            let prefix = [&name["xmlns:".len()..], b":"].concat();
            let is_name = |at: usize| item[..at].last().is_some_and(|it| b"< \t\r\n".contains(it));
            if !declared.contains(&&name[..]) && memmem::find_iter(item, &prefix).any(is_name) {
                whole.extend([b" ", &name[..], b"=\"", uri, b"\""].concat());
                declared.push(name);
            }
        }
        whole.extend_from_slice(rest);
        whole
    }

    fn cut_item(
        &mut self,
        bytes: &[u8],
        (name, attributes): (&[u8], &[u8]),
        flow: Flow,
        writer: &mut InputWriter,
    ) -> Option<usize> {
        let mut found = extent(bytes, name, self.is_flat);
        if found.is_none() && (flow == Flow::Ended || bytes.len() > ROW_BYTES) {
            self.is_flat = true;
            found =
                extent(bytes, name, true).or((flow == Flow::Ended).then_some((bytes.len(), false)));
        }
        let (length, is_closed) = found?;
        let item = match String::from_utf8(self.standalone(&bytes[..length], name, attributes)) {
            Ok(item) => with_line_feeds(item).into_bytes(),
            Err(error) => error.into_bytes(),
        };
        self.count += 1;
        let flaw = (!is_closed).then(|| "it has no end tag".into());
        writer.put_at(Position::Element(self.count), &item, flaw);
        Some(length)
    }
}

impl Cutter for Items<'_> {
    fn cut(&mut self, bytes: &[u8], flow: Flow, writer: &mut InputWriter) -> Result<Option<usize>> {
        let Some((tag, mut length)) = next_tag(bytes) else {
            ensure!(flow != Flow::Ended, "it ends inside a tag, so it may be cut short");
            return Ok(None);
        };
        match tag {
            Tag::Start { name, attributes, .. } if self.is_item(name) => {
                let Some(used) = self.cut_item(bytes, (name, attributes), flow, writer) else {
                    return Ok(None);
                };
                length = used;
            }
            Tag::Start { attributes, is_empty: false, .. } => {
                self.depth += 1;
                let own =
                    markup::attributes(attributes).filter(|(it, _)| it.starts_with(b"xmlns:"));
                self.prefixes.extend(own.map(|(name, uri)| (self.depth, name.into(), uri.into())));
                self.prefixes.truncate(MOST_PREFIXES);
            }
            Tag::End { .. } => {
                self.depth = self.depth.saturating_sub(1);
                self.prefixes.retain(|(depth, ..)| *depth <= self.depth);
            }
            Tag::Start { .. } | Tag::Other => {}
        }
        writer.line += memchr_iter(b'\n', &bytes[..length]).count() as u64;
        Ok(Some(length))
    }

    fn cut_overlong(&mut self, _: &[u8], writer: &mut InputWriter) -> Result<usize> {
        bail!("the element on line {} is longer than {} MB, the limit", writer.line, ROW_BYTES / MB)
    }

    fn finish(&mut self) -> Result<()> {
        ensure!(self.depth == 0, "its elements are not all closed, so it may be cut short");
        Ok(())
    }
}
