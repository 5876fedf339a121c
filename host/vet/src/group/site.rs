//! The site that a page is from.

use trommel_text::markup::{self, Token};
use url::Url;

use crate::page::is_converted;

const MOST_NAME_CHARS: usize = 100;

/// The host of the page's `url`, or else of its canonical link. It can name a folder.
pub fn site_of(url: Option<&str>, html: &str) -> Option<String> {
    if is_converted(html) {
        return None;
    }
    let head =
        || markup::tokens(html.as_bytes()).take_while(|it| it.attributes_of("body").is_none());
    let stated = |place| head().find_map(|token| host(address(token, place)?));
    url.and_then(host)
        .or_else(|| stated(["link", "rel", "canonical", "href"]))
        .or_else(|| stated(["meta", "property", "og:url", "content"]))
}

fn address<'a>(token: Token<'a>, [tag, name, value, holder]: [&str; 4]) -> Option<&'a str> {
    let attributes = token.attributes_of(tag)?;
    markup::attribute(attributes, name).filter(|it| markup::is_among(it, &[value]))?;
    str::from_utf8(markup::attribute(attributes, holder)?).ok()
}

fn host(address: &str) -> Option<String> {
    let scheme = if address.trim().starts_with("//") { "https:" } else { "" };
    let url = Url::parse(&format!("{scheme}{}", address.trim())).ok()?;
    let host = url.host_str()?.trim_start_matches("www.").trim_matches('.');
    let safe = |c: char| if c.is_ascii_alphanumeric() || ".-".contains(c) { c } else { '_' };
    Some(host.chars().map(safe).take(MOST_NAME_CHARS).collect()).filter(|_| !host.is_empty())
}
