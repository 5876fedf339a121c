//! A whole HTML page as one input.

use anyhow::{Result, anyhow};
use dom_query::Matcher;
use memchr::{memchr_iter, memmem};
use trommel_error::{hinted, usage};

use crate::document::{Document, Text};
use crate::kind::Kind;
use crate::limits::HTML_DEPTH;
use crate::markup::{self, Token, is_among};
use crate::reader::{Ending, Link, Reader, Reading};

/// The most text that a notice such as "Loading…" or "Please enable JavaScript" has.
const NOTICE_BYTES: usize = 160;
/// The least that a script with a page's data in it holds.
const DATA_BYTES: usize = 256;

pub(crate) struct Pages;

impl Reader for Pages {
    fn read(&mut self, document: Document, reading: &mut Reading<'_>) -> Result<Ending> {
        let provenance = document.provenance();
        let Text { text, flaw } = document.into_text(Kind::Page)?;
        let unreadable = flaw_of(&text);
        let selector = reading.options.next.as_deref().filter(|_| unreadable.is_none());
        let link = selector.map(matcher).transpose()?.and_then(|next| next_link(&text, &next));
        reading.sender.push_whole(provenance, &text, flaw.or(unreadable));
        Ok(link.map_or(Ending::Read, Ending::Continued))
    }
}

/// The HTML of `document`, if an extractor could read it.
pub fn readable_page(document: Document) -> Result<String> {
    let html = document.into_text(Kind::Page)?.flawless()?;
    flaw_of(&html).map_or(Ok(html), |flaw| Err(anyhow!(flaw)))
}

/// Why no extractor could read `html`.
fn flaw_of(html: &str) -> Option<String> {
    if is_too_deep(html.as_bytes()) {
        return Some(format!("it nests more than {HTML_DEPTH} elements deep, the limit for HTML"));
    }
    is_shell(html.as_bytes()).then(|| {
        "the page is an empty JavaScript shell, which only a browser fills; \
         save it from a browser, or read the JSON that it loads"
            .into()
    })
}

/// Counts only elements that stay open until they are closed; `<p>` and `<li>` close each other.
fn is_too_deep(html: &[u8]) -> bool {
    const NESTING: &[&str] =
        &["div", "ul", "ol", "dl", "table", "section", "blockquote", "article"];
    if memchr_iter(b'<', html).count() <= HTML_DEPTH {
        return false;
    }
    let mut depth = 0_usize;
    markup::tokens(html).any(|token| {
        match token {
            Token::Open { name, .. } if is_among(name, NESTING) => depth += 1,
            Token::Close { name } if is_among(name, NESTING) => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > HTML_DEPTH
    })
}

/// Whether the page has scripts to run, but nothing to read in its body or in embedded data.
fn is_shell(html: &[u8]) -> bool {
    let mut text = Vec::new();
    let mut has_script = false;
    for token in markup::tokens(html) {
        match token {
            Token::Text(run) if text.len() + run.trim_ascii().len() > NOTICE_BYTES => return false,
            Token::Text(run) => text.extend_from_slice(run.trim_ascii()),
            Token::Open { name, attributes, content } if is_among(name, &["script"]) => {
                if holds_data(attributes, content) {
                    return false;
                }
                has_script = true;
            }
            Token::Open { name, attributes, .. } if is_among(name, &["a", "img"]) => {
                // A gallery has no text either.
                text.extend(attributes.iter().take(NOTICE_BYTES / 8).map(|_| b' '));
            }
            _ => {}
        }
    }
    let is_bare = text.len() <= NOTICE_BYTES;
    let text = String::from_utf8_lossy(&text).to_lowercase();
    let text = text.replace("&nbsp;", "");
    let text = text.trim();
    let is_notice = ["loading", "please wait"].iter().any(|start| text.starts_with(start))
        && text.len() < NOTICE_BYTES / 4
        || text.contains("javascript")
            && ["enable", "requir"].iter().any(|word| text.contains(word));
    has_script && is_bare && (text.is_empty() || is_notice)
}

fn holds_data(attributes: &[u8], script: &[u8]) -> bool {
    let is_json = markup::setting(attributes, "type").is_some_and(|ty| ty.ends_with(b"json"));
    let script = script.trim_ascii();
    (is_json && script.len() > "{}".len())
        || (script.len() >= DATA_BYTES && memmem::find_iter(script, b"\":").count() >= 8)
}

/// Refuses what cannot select the link to a next page.
pub fn check_selector(selector: &str) -> Result<()> {
    matcher(selector).map(drop)
}

fn matcher(selector: &str) -> Result<Matcher> {
    Matcher::new(selector).map_err(|_| {
        let error = anyhow!("`--next {selector}` is not a valid CSS selector");
        usage(hinted(error, "it selects the link to the next page, as in `a[rel=next]`"))
    })
}

/// The first match that is a link or holds one. A last page often keeps a disabled link.
fn next_link(html: &str, selector: &Matcher) -> Option<Link> {
    let page = dom_query::Document::from(html);
    let href = page.select_matcher(selector).iter().find_map(|found| {
        let href = found.attr("href").or_else(|| found.select("a[href]").attr("href"))?;
        let href = href.trim();
        let leads_on = !href.is_empty() && !href.starts_with('#');
        (leads_on && !href.starts_with("javascript:")).then(|| href.to_owned())
    })?;
    Some(Link { href, base: page.select("base[href]").attr("href").map(String::from) })
}
