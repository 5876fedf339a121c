//! Notices a next page that nobody asked for, and finds the flag that would read it.

use serde_json::Value;
use trommel_read::{Document, Kind};
use url::Url;

use super::counts::Counts;
use super::json::{self, Member};

pub(crate) struct Announced {
    /// Where it is, if that is said.
    pub url: Option<Url>,
    /// How to read it.
    pub advice: String,
}

/// `kind` is what `document` holds.
pub(crate) fn announced(
    document: &mut Document<'_>,
    kind: Kind,
    is_listing: bool,
) -> Option<Announced> {
    let url = document.url.clone()?;
    let by_link = |url| Announced { url: Some(url), advice: "pass `--next auto`".into() };
    if let Some(href) = &document.next {
        return url.join(href).ok().map(by_link);
    }
    if json::is_json(document) {
        return in_envelope(&json::parse(document)?, &url);
    }
    let html = matches!(kind, Kind::Page | Kind::Feed).then(|| document.html())??;
    let next = html.resolve(&html.rel_next()?)?;
    (is_listing || kind == Kind::Feed || is_paging(&url, &next)).then(|| by_link(next))
}

/// A blog's `rel=next` leads to its next post, which is no more of this one.
fn is_paging(from: &Url, to: &Url) -> bool {
    let (path, rest) = to.path().trim_end_matches('/').rsplit_once('/').unwrap_or_default();
    let is_counted = rest.contains(|c: char| c.is_ascii_digit());
    let has_counter = to.query_pairs().any(|(name, _)| {
        ["page", "offset", "start", "cursor", "after", "skip"]
            .iter()
            .any(|it| name.to_lowercase().contains(it))
    });
    has_counter
        || (is_counted && (path.ends_with("/page") || rest.starts_with("page")))
        || (from.path() == to.path() && from.query().is_none() && to.query().is_some())
}

fn in_envelope(envelope: &Value, url: &Url) -> Option<Announced> {
    const LINKS: &[&str] = &[
        "next",
        "nexturl",
        "nextpage",
        "nextpageurl",
        "nextlink",
        "odatanextlink",
        "nextrecordsurl",
        "nextpageuri",
        "hydranext",
    ];
    const CURSORS: &[(&str, &str)] = &[
        ("nextcursor", "cursor"),
        ("nextpagetoken", "pageToken"),
        ("nexttoken", "nextToken"),
        ("endcursor", "after"),
        ("nextoffset", "offset"),
        ("nextpage", "page"),
        ("next", "cursor"),
    ];
    let members = json::members(envelope);
    let count = members.iter().filter_map(|it| it.value.as_array()).map(Vec::len).max()?;
    let has_more = json::has_more(envelope);
    if has_more == Some(false) {
        return None;
    }
    let link = members.iter().find_map(|Member { pointer, name, value }| {
        let is_named = LINKS.contains(&&**name)
            || ["/next/href", "/next/link", "/next/url"].iter().any(|it| pointer.ends_with(it));
        let href = value.as_str().filter(|href| is_named && json::is_link(href))?;
        Some(Announced { url: url.join(href).ok(), advice: format!("pass `--next {pointer}`") })
    });
    let cursor = || {
        let is_given = |value: &Value| {
            (value.is_number() && count > 0) || value.as_str().is_some_and(|it| !it.is_empty())
        };
        members.iter().filter(|it| is_given(it.value) && (it.name != "next" || it.is_about_paging())).find_map(|Member { pointer, name, .. }| {
            let (_, parameter) = CURSORS.iter().find(|(known, _)| known == name)?;
            Some(format!("pass `--next '{parameter}={pointer}'`, with the API's own name for `{parameter}`"))
        })
    };
    let counter = || {
        (has_more == Some(true) || Counts::of(&members, Some(url)).go_past(count as u64)).then(
            || "write `{page}` for its number in the URL, or pass `--next 'NAME=/POINTER'`".into(),
        )
    };
    link.or_else(|| cursor().or_else(counter).map(|advice| Announced { url: None, advice }))
}
