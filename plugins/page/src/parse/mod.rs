//! Parses HTML into the tree that html5ever would build, but faster.
//!
//! html5ever's tokenizer can pause at any character, and pays for that at each one. With the whole
//! page at hand, ordinary markup can be cut out as slices instead. Its tree builder does the rest,
//! and its tokenizer still gets whatever is rare. That saves about 45% of a run over pages.

pub(crate) mod entities;
mod scan;

use std::borrow::Cow;

use dom_query::{Document, NodeId};
use html5ever::TokenizerResult;
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::states::RawKind;
use html5ever::tokenizer::{
    BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer, TokenizerOpts,
};
use html5ever::tree_builder::{TreeBuilder, TreeBuilderOpts};
use html5ever::{Attribute, LocalName, QualName, local_name, ns};
use memchr::memchr;

use entities::Place;

/// Past this, looking for a repeated name among a tag's attributes is left to html5ever.
const MAX_ATTRIBUTES: usize = 256;

pub(crate) fn document(html: &str) -> Document {
    let html = normalized(html);
    let mut parser = Parser::new(&html);
    parser.advance(usize::MAX);
    parser.delegate(parser.rest);
    parser.finish()
}

/// `html` without a byte order mark, and with every line ended by a line feed.
pub fn normalized(html: &str) -> Cow<'_, str> {
    let html = html.strip_prefix('\u{feff}').unwrap_or(html);
    let mut returns = memchr::memchr_iter(b'\r', html.as_bytes()).peekable();
    if returns.peek().is_none() {
        return html.into();
    }
    let (mut fed, mut from) = (String::with_capacity(html.len()), 0);
    for at in returns {
        fed.push_str(&html[from..at]);
        from = at + 1;
        if !html[from..].starts_with('\n') {
            fed.push('\n');
        }
    }
    (fed + &html[from..]).into()
}

/// Parses a page in stretches, so that the host, which has no fuel, can watch the cost.
pub struct Parser<'a> {
    html: &'a str,
    rest: &'a str,
    may_advance: bool,
    /// A copy of `html` that the nodes of the tree can share.
    shared: StrTendril,
    tokenizer: Tokenizer<TreeBuilder<NodeId, Document>>,
}

impl<'a> Parser<'a> {
    /// `html` must be [`normalized`].
    pub fn new(html: &'a str) -> Self {
        let options = TreeBuilderOpts { scripting_enabled: false, ..Default::default() };
        let builder = TreeBuilder::new(Document::default(), options);
        let options = TokenizerOpts { discard_bom: false, ..Default::default() };
        Self {
            html,
            rest: html,
            // NUL has a rule of its own in every state.
            may_advance: memchr(0, html.as_bytes()).is_none(),
            shared: StrTendril::from_slice(html),
            tokenizer: Tokenizer::new(builder, options),
        }
    }

    /// Parses about so many `bytes`, and returns them. Once it returns none, all the
    /// [`rest`](Self::rest) is to be [delegated](Self::delegate).
    pub fn advance(&mut self, bytes: usize) -> &'a str {
        let before = self.rest;
        while self.may_advance && before.len() - self.rest.len() < bytes {
            match self.step(self.rest) {
                Some(rest) => self.rest = rest,
                None => self.may_advance = false,
            }
        }
        &before[..before.len() - self.rest.len()]
    }

    /// What [`advance`](Self::advance) has not parsed.
    pub fn rest(&self) -> &'a str {
        self.rest
    }

    /// Has html5ever's tokenizer parse `markup`.
    pub fn delegate(&self, markup: &str) {
        let queue = BufferQueue::default();
        queue.push_back(markup.into());
        while !matches!(self.tokenizer.feed(&queue), TokenizerResult::Done) {}
    }

    /// The tree so far, with its open elements.
    pub fn builder(&self) -> &TreeBuilder<NodeId, Document> {
        &self.tokenizer.sink
    }

    pub fn finish(self) -> Document {
        self.tokenizer.end();
        self.tokenizer.sink.sink
    }

    /// Consumes some text or one piece of markup, and returns what follows it. `None` leaves all of
    /// `rest` to html5ever.
    fn step(&self, rest: &'a str) -> Option<&'a str> {
        match rest.as_bytes() {
            [] => None,
            [b'<', first, ..] if first.is_ascii_alphabetic() => {
                self.tag(TagKind::StartTag, &rest[1..])
            }
            [b'<', b'/', first, ..] if first.is_ascii_alphabetic() => {
                self.tag(TagKind::EndTag, &rest[2..])
            }
            [b'<', b'!', b'-', b'-', ..] => {
                let (comment, after) = scan::comment(&rest[4..])?;
                let _ = self.emit(Token::CommentToken(self.slice(comment)));
                Some(after)
            }
            [b'<', b'!', b'[', ..] if self.is_in_svg_or_mathml() => None,
            // A doctype, or something malformed that reads as a comment.
            [b'<', b'!' | b'/' | b'?', ..] => {
                let (markup, after) = rest.split_at(rest.find('>')? + 1);
                self.delegate(markup);
                Some(after)
            }
            [_, tail @ ..] => {
                let (text, after) =
                    rest.split_at(memchr(b'<', tail).map_or(rest.len(), |at| at + 1));
                self.characters(self.decoded(text, Place::Text));
                Some(after)
            }
        }
    }

    fn tag(&self, kind: TagKind, rest: &'a str) -> Option<&'a str> {
        let (name, mut rest) = scan::tag_name(rest);
        let (name, attrs) = (lower_case(name), Vec::new());
        let mut tag =
            Tag { kind, name, attrs, self_closing: false, had_duplicate_attributes: false };
        loop {
            rest = rest.trim_ascii_start();
            if let Some(after) = rest.strip_prefix('>') {
                return Some(self.close_tag(tag, after));
            } else if let Some(after) = rest.strip_prefix('/') {
                (tag.self_closing, rest) = (after.starts_with('>'), after);
            } else if tag.attrs.len() < MAX_ATTRIBUTES {
                let (name, value, after) = scan::attribute(rest)?;
                self.add_attribute(&mut tag, lower_case(name), value);
                rest = after;
            } else {
                return None;
            }
        }
    }

    fn add_attribute(&self, tag: &mut Tag, name: LocalName, value: &str) {
        if tag.attrs.iter().any(|earlier| earlier.name.local == name) {
            tag.had_duplicate_attributes = true;
        } else {
            let value = self.decoded(value, Place::Attribute);
            tag.attrs.push(Attribute { name: QualName::new(None, ns!(), name), value });
        }
    }

    /// Emits `tag`, and for an element such as `<script>` its raw contents too.
    fn close_tag(&self, tag: Tag, rest: &'a str) -> &'a str {
        let name = tag.name.clone();
        let (end, has_entities) = match self.emit(Token::TagToken(tag)) {
            TokenSinkResult::RawData(RawKind::Rcdata) => (scan::end_tag(rest, &name), true),
            TokenSinkResult::RawData(RawKind::Rawtext) => (scan::end_tag(rest, &name), false),
            TokenSinkResult::RawData(_) => (scan::end_of_script(rest), false),
            TokenSinkResult::Plaintext => (None, false),
            _ => return rest,
        };
        let (text, after) = rest.split_at(end.unwrap_or(rest.len()));
        self.characters(if has_entities {
            self.decoded(text, Place::Text)
        } else {
            self.slice(text)
        });
        after
    }

    fn is_in_svg_or_mathml(&self) -> bool {
        self.tokenizer.sink.adjusted_current_node_present_but_not_in_html_namespace()
    }

    fn characters(&self, text: StrTendril) {
        if !text.is_empty() {
            let _ = self.emit(Token::CharacterTokens(text));
        }
    }

    fn emit(&self, token: Token) -> TokenSinkResult<NodeId> {
        self.tokenizer.sink.process_token(token, 1)
    }

    fn decoded(&self, text: &str, place: Place) -> StrTendril {
        match memchr(b'&', text.as_bytes()) {
            Some(_) => entities::decode(text, place).into(),
            None => self.slice(text),
        }
    }

    /// `part`, which lies within the page, without copying it.
    fn slice(&self, part: &str) -> StrTendril {
        let offset = part.as_ptr().addr() - self.html.as_ptr().addr();
        // SAFETY: `shared` is a copy of the page, and a `str` starts and ends between characters.
        unsafe { self.shared.unsafe_subtendril(offset as u32, part.len() as u32) }
    }
}

fn lower_case(name: &str) -> LocalName {
    // Making a name copies or hashes it, and these few are most of any page.
    macro_rules! usual {
        ($($usual:tt)+) => {
            match name {
                $($usual => local_name!($usual),)+
                _ if name.bytes().any(|it| it.is_ascii_uppercase()) => name.to_ascii_lowercase().into(),
                _ => name.into(),
            }
        };
    }
    usual!(
        "a" "b" "br" "code" "div" "em" "i" "img" "li" "option" "p" "script" "span" "strong" "td" "tr" "ul"
        "alt" "class" "content" "height" "href" "id" "name" "rel" "src" "style" "title" "type" "value" "width"
    )
}
