//! The strict Atom that every feed is mended into.
//!
//! Of the formats that feed-rs reads, Atom alone comes through whole: from the others it drops
//! items without a link and enclosures with a relative one, and makes up `updated`.

use std::borrow::Cow;
use std::fmt::Write;

use url::{ParseError, Url};

use super::date::Dates;
use super::text;

/// An Atom document being written. Blank values are left out.
#[derive(Default)]
pub(super) struct Atom {
    pub(super) xml: String,
    pub(super) dates: Dates,
    /// Whether the original broke off before its end.
    pub(super) is_cut_short: bool,
}

impl Atom {
    /// Writes the `feed` or an `entry`. `base` is its `xml:base`.
    pub(super) fn nest(&mut self, name: &str, base: Option<&str>, fill: impl FnOnce(&mut Self)) {
        self.start(name, &[("xml:base", base.filter(is_base))]);
        fill(self);
        self.xml.extend(["</", name, ">"]);
    }

    pub(super) fn text(&mut self, name: &str, value: Option<impl AsRef<str>>) {
        let Some(value) = value else { return };
        let value = without_controls(value.as_ref());
        let mut value = Cow::Borrowed(value.trim());
        if value.contains("]]>") {
            value = value.replace("]]>", "]]]]><![CDATA[>").into();
        }
        if !value.is_empty() {
            self.xml.extend(["<", name, "><![CDATA[", &value, "]]></", name, ">"]);
        }
    }

    pub(super) fn html(&mut self, name: &str, value: Option<String>) {
        self.text(name, value.as_deref().map(text::ungarble));
    }

    pub(super) fn date(&mut self, name: &str, value: Option<String>) {
        let value = value.map(|value| text::line(&without_controls(&value)));
        self.dates.note(value.as_deref().unwrap_or_default());
        self.text(name, value);
    }

    pub(super) fn author(&mut self, person: &str) {
        self.nest("author", None, |atom| atom.text("name", Some(text::person(person))));
    }

    pub(super) fn category(&mut self, term: &str) {
        if !term.is_empty() {
            self.empty("category", &[("term", Some(term))]);
        }
    }

    pub(super) fn link(&mut self, href: &str, base: Option<&str>) {
        self.empty("link", &[("href", Some(href)), ("xml:base", base.filter(is_base))]);
    }

    pub(super) fn enclosure(&mut self, href: &str, media_type: Option<&str>, length: Option<&str>) {
        let rel = ("rel", Some("enclosure"));
        self.empty("link", &[rel, ("href", Some(href)), ("type", media_type), ("length", length)]);
    }

    fn empty(&mut self, name: &str, attributes: &[(&str, Option<&str>)]) {
        self.start(name, attributes);
        self.xml.extend(["</", name, ">"]);
    }

    fn start(&mut self, name: &str, attributes: &[(&str, Option<&str>)]) {
        self.xml.extend(["<", name]);
        for (name, value) in attributes {
            if let Some(value) = value {
                let value = quick_xml::escape::escape(without_controls(value));
                let _ = write!(self.xml, " {name}=\"{value}\"");
            }
        }
        self.xml.push('>');
    }
}

/// feed-rs gives up the whole feed over a base that is no URL, and copies it for every element.
fn is_base(base: &&str) -> bool {
    base.len() <= 2048
        && matches!(Url::parse(base), Ok(_) | Err(ParseError::RelativeUrlWithoutBase))
}

fn without_controls(text: &str) -> Cow<'_, str> {
    let is_control = |byte: u8| byte < b' ' && byte != b'\n' && byte != b'\t';
    // Without an early exit, this loop is vectorised.
    if text.bytes().fold(false, |found, byte| found | is_control(byte)) {
        text.replace(|c| u8::try_from(c).is_ok_and(is_control), "").into()
    } else {
        text.into()
    }
}
