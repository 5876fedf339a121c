//! A page, looked at for where it leads.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::{Result, anyhow};
use dom_query::{Matcher, NodeId, NodeRef, Selection};
use encoding_rs::{Encoding, UTF_8};
use trommel_error::{hinted, usage};
use trommel_text::markup::{self, Token};
use url::Url;

use super::links::{attribute, base, leads_on};
use super::tree::parse_html;

/// An entry with more HTML than this is a part of the layout, and only its link is kept.
const ENTRY_BYTES: usize = 32 * 1024;

pub struct Html<'a> {
    pub text: Cow<'a, str>,
    encoding: &'static Encoding,
    base: Option<Url>,
}

/// A CSS selector for links, or for what holds one.
#[derive(Clone, Debug)]
pub struct Selector(Matcher);

/// A link of a listing, with the HTML of what the listing says about it.
pub struct ListingEntry {
    pub href: String,
    pub html: String,
}

impl Selector {
    /// `flag` is what it was given to.
    pub fn parse(flag: &str, css: &str) -> Result<Self> {
        Matcher::new(css).map(Self).map_err(|_| {
            let error = anyhow!("`{flag} {css}` is not a valid CSS selector");
            usage(hinted(error, "write one as in `a[rel=next]` or `.product h3 a`"))
        })
    }
}

impl<'a> Html<'a> {
    pub fn new(text: Cow<'a, str>, url: Option<&Url>, encoding: Option<&'static Encoding>) -> Self {
        let stated = base(&text).and_then(|it| Url::options().base_url(url).parse(&it).ok());
        Self { base: stated.or(url.cloned()), encoding: encoding.unwrap_or(UTF_8), text }
    }

    /// Where a browser would take `href` to lead.
    pub fn resolve(&self, href: &str) -> Option<Url> {
        let encode: &dyn Fn(&str) -> Cow<'_, [u8]> = &|query| self.encoding.encode(query).0;
        Url::options().base_url(self.base.as_ref()).encoding_override(Some(encode)).parse(href).ok()
    }

    /// Why no extractor could read it.
    pub fn flaw(&self) -> Option<String> {
        super::flaw_of(&self.text, false)
    }

    fn tokens(&self) -> impl Iterator<Item = Token<'_>> {
        markup::tokens(self.text.as_bytes())
    }

    /// Its text as it is written, without tags and scripts.
    pub fn text_runs(&self) -> impl Iterator<Item = &[u8]> {
        self.tokens()
            .filter_map(|token| if let Token::Text(run) = token { Some(run) } else { None })
    }

    /// The data in its scripts, as JSON.
    pub fn script_data(&self) -> impl Iterator<Item = String> {
        let code = self.tokens().filter_map(|token| match token {
            Token::Open { content, .. } if token.attributes_of("script").is_some() => {
                str::from_utf8(content).ok()
            }
            _ => None,
        });
        code.flat_map(trommel_text::script::data).map(|(_, json)| json)
    }

    /// Every link that a visitor could follow, and its frames.
    pub fn links(&self) -> impl Iterator<Item = String> {
        const PLACES: [(&str, &str); 4] =
            [("a", "href"), ("area", "href"), ("frame", "src"), ("iframe", "src")];
        let href = |token| PLACES.iter().find_map(|(tag, name)| attribute(token, tag, name));
        self.tokens()
            .filter_map(move |token| href(token).or_else(|| rel_next(token)))
            .filter(|it| leads_on(it))
    }

    /// The link that has `rel=next`.
    pub fn rel_next(&self) -> Option<String> {
        self.tokens().find_map(rel_next)
    }

    /// The first match that is a link or holds one. A last page often keeps a disabled link.
    pub fn selected_link(&self, selector: &Selector) -> Option<String> {
        let page = parse_html(&self.text);
        page.select_matcher(&selector.0).nodes().iter().find_map(link_of)
    }

    /// Each link that `selector` picks, once. Its entry is the largest element around it that
    /// holds none of the others.
    pub fn entries(&self, selector: &Selector) -> Vec<ListingEntry> {
        let page = parse_html(&self.text);
        let selected = page.select_matcher(&selector.0);
        // Only into this very page does a fragment lead somewhere else, as the route `#/p/1` does.
        let target = |node| {
            let href = link_of(node)?;
            let page = href.split('#').next()?;
            let is_route =
                href[page.len()..].starts_with("#/") || href[page.len()..].starts_with("#!");
            Some(
                if is_route && self.resolve(page) == self.resolve("") { &href } else { page }
                    .to_owned(),
            )
        };
        let links: Vec<_> =
            selected.nodes().iter().filter_map(|it| Some((it, target(it)?))).collect();
        // For each element, the one link below it, or none if there are several.
        let mut owners: HashMap<NodeId, Option<&str>> = HashMap::new();
        for (node, href) in &links {
            for holder in node.ancestors_it(None) {
                match owners.get(&holder.id) {
                    None => owners.insert(holder.id, Some(href)),
                    Some(Some(other)) if other != href => owners.insert(holder.id, None),
                    Some(_) => break,
                };
            }
        }
        let mut hrefs = std::collections::HashSet::new();
        let firsts = links.iter().filter(|(_, href)| hrefs.insert(href));
        let entries: Vec<_> = firsts
            .map(|(node, href)| {
                let is_own = |it: &NodeRef<'_>| owners[&it.id].is_some() && !is_layout(it);
                let is_link = node.has_attr("href");
                let holders = node.ancestors_it(None).take_while(|it| is_link && is_own(it));
                (holders.last().unwrap_or(**node), **node, href)
            })
            .collect();
        // An entry is read apart from its page, so its links must stand alone.
        for (name, selector) in [("href", "[href]"), ("src", "[src]")] {
            for element in page.select(selector).nodes() {
                if let Some(url) = element.attr(name).and_then(|it| self.resolve(&it)) {
                    element.set_attr(name, url.as_str());
                }
            }
        }
        let entry = |(entry, node, href): (NodeRef<'_>, NodeRef<'_>, &String)| {
            let fitting =
                [entry, node].into_iter().map(standalone).find(|it| it.len() <= ENTRY_BYTES);
            ListingEntry { href: href.clone(), html: fitting.unwrap_or_default() }
        };
        entries.into_iter().map(entry).collect()
    }
}

/// A listing's only link must not take the whole page for its entry.
fn is_layout(element: &NodeRef<'_>) -> bool {
    const LAYOUT: &[&str] = &["html", "body", "main", "nav", "tbody", "table", "ul", "ol"];
    element.node_name().is_none_or(|name| LAYOUT.contains(&&*name))
}

/// A parser drops the tags of rows and cells that are in no table.
fn standalone(element: NodeRef<'_>) -> String {
    match element.node_name().as_deref() {
        Some("tr" | "td" | "th") => format!("<table>{}</table>", element.html()),
        _ => element.html().into(),
    }
}

fn link_of(element: &NodeRef<'_>) -> Option<String> {
    let inner = || Selection::from(*element).select("a[href]").attr("href");
    let href = element.attr("href").or_else(inner)?;
    leads_on(href.trim()).then(|| href.trim().into())
}

/// In a feed too, where the element may have a prefix.
fn rel_next(token: Token<'_>) -> Option<String> {
    let tag = ["a", "link", "atom:link", "atom10:link"].into_iter().find(|tag| {
        attribute(token, tag, "rel")
            .is_some_and(|rel| rel.split_whitespace().any(|it| it.eq_ignore_ascii_case("next")))
    })?;
    attribute(token, tag, "href").filter(|href| leads_on(href))
}
