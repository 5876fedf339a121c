//! What a page says of its links as a whole: their base, and a refresh.

use encoding_rs::Encoding;
use html_escape::decode_html_entities;
use memchr::memmem;
use trommel_text::markup::{self, Token};
use url::Url;

/// How far into a page its refresh is looked for.
pub(super) const STUB_BYTES: usize = 16 * 1024;
/// A page that waits longer than this many seconds is there to be read, unless it says little.
const PROMPT_REFRESH: u32 = 1;
const SLOW_REFRESH: u32 = 10;
const STUB_TEXT_BYTES: usize = 400;

/// A link, and what its page says of how to read it.
pub struct Link {
    pub href: String,
    /// The `href` of the page's `<base>`.
    pub base: Option<String>,
    encoding: &'static Encoding,
}

impl Link {
    fn new(href: &str, html: &str, encoding: &'static Encoding) -> Self {
        Self { href: href.into(), base: base(html), encoding }
    }

    /// Where it leads from the page at `url`.
    pub fn resolve(&self, url: Option<&Url>) -> Option<Url> {
        let url = url.map(Url::as_str);
        let base = self.base.as_ref().and_then(|base| trommel_text::resolve(url, base, None));
        let base = base.as_ref().map(Url::as_str).or(url);
        trommel_text::resolve(base, &self.href, Some(self.encoding.name()))
    }
}

pub(super) fn attribute(token: Token<'_>, tag: &str, name: &str) -> Option<String> {
    let value = markup::attribute(token.attributes_of(tag)?, name)?;
    Some(decode_html_entities(str::from_utf8(value).ok()?).into())
}

/// The `href` of the page's `<base>`.
pub(crate) fn base(html: &str) -> Option<String> {
    ["<base", "<BASE", "<Base"]
        .iter()
        .find_map(|tag| memmem::find(html.as_bytes(), tag.as_bytes()))?;
    markup::tokens(html.as_bytes()).find_map(|token| attribute(token, "base", "href"))
}

/// Where a `<meta http-equiv=refresh>` leads, if nobody is meant to read its page.
pub(super) fn refresh(html: &str, encoding: &'static Encoding) -> Option<Link> {
    let tokens = || markup::tokens(html.as_bytes());
    let content = tokens().find_map(|token| {
        attribute(token, "meta", "http-equiv").filter(|it| it.eq_ignore_ascii_case("refresh"))?;
        attribute(token, "meta", "content")
    })?;
    let (seconds, target) = content.trim().split_once([';', ',', ' '])?;
    let seconds: u32 = seconds.split('.').next()?.parse().ok()?;
    let target = target.trim_start_matches([';', ',', ' ']);
    let target = match target.split_once('=') {
        Some((name, value)) if name.trim().eq_ignore_ascii_case("url") => value,
        _ => target,
    };
    let href = target.trim().trim_matches(['\'', '"']);
    let length = |token| if let Token::Text(text) = token { text.trim_ascii().len() } else { 0 };
    let says_little =
        || html.len() < STUB_BYTES && tokens().map(length).sum::<usize>() < STUB_TEXT_BYTES;
    let is_stub = seconds <= PROMPT_REFRESH || (seconds <= SLOW_REFRESH && says_little());
    (is_stub && leads_on(href)).then(|| Link::new(href, html, encoding))
}

pub(super) fn leads_on(href: &str) -> bool {
    let is_anchor = href.starts_with('#') && !href[1..].starts_with(['/', '!']);
    !href.is_empty() && !is_anchor && !href.starts_with("javascript:")
}
