//! Ranks the pieces of a page by how likely an extractor is to need them.

use std::collections::HashSet;

use super::focus::Focus;
use super::json::has_focus;
use crate::page::{Node, Page, Region};
use crate::text::pattern;

/// Text up to this long can be the label of what follows it.
const LABEL: usize = 40;
/// Worth halves at this many pieces from the heading.
const REACH: f32 = 80.0;

/// What a node says, if it is text or an element that carries its value in an attribute.
pub(super) fn piece(node: &Node) -> Option<&str> {
    let for_browsers = pattern!(r"(?i)viewport|robots|verif|theme|msapp|apple|csrf|generator|^fb:");
    let value = match node.tag.as_str() {
        "" | "script" => Some(node.text.as_str()),
        "meta" if for_browsers.is_match(node.property()?) => None,
        "meta" => node.attribute("content"),
        "link" if node.attribute("rel") == Some("canonical") => node.attribute("href"),
        "link" => node.attribute("itemprop").and(node.attribute("href")),
        "img" => node.attribute("src").or(node.attribute("data-src")),
        "input" => node.attribute("value"),
        "a" if node.attribute("title").or(node.attribute("aria-label")).is_some() => {
            node.attribute("href")
        }
        _ => ["content", "datetime", "data-value"].iter().find_map(|name| node.attribute(name)),
    };
    value.filter(|value| !value.is_empty())
}

/// Pieces of `pages[which]` to show, best first, each with the label that goes before it.
pub(super) fn ranked(
    pages: &[Page],
    which: usize,
    focus: &Focus,
    repeated: &[bool],
) -> Vec<(usize, Option<usize>)> {
    let page = &pages[which];
    let pieces: Vec<usize> = (0..page.nodes.len())
        .filter(|&at| !repeated[at] && page.nodes[at].region != Region::Consent)
        .filter(|&at| {
            piece(&page.nodes[at]).is_some() || focus.data(&page.nodes[at]).next().is_some()
        })
        .collect();
    let others: Vec<HashSet<_>> = match which {
        0 => pages[1..].iter().map(sayings).collect(),
        _ => vec![sayings(&pages[0])],
    };
    let differs: Vec<bool> = pieces
        .iter()
        .map(|&at| others.is_empty() || others.iter().any(|said| !said.contains(&saying(page, at))))
        .collect();
    let centre = centre(page, &pieces, &differs);

    let mut scored = Vec::new();
    for (place, &at) in pieces.iter().enumerate() {
        let label = label(page, &pieces[..place], at);
        let is_labelled = label.is_some_and(|label| names_a_value(page, label));
        let nearby = &differs[place.saturating_sub(3)..(place + 4).min(pieces.len())];
        let is_wanted = is_wanted(page, at, label, focus);
        let novelty = match (differs[place], nearby.contains(&true)) {
            (true, _) => 1.0,
            // "In stock" is the same on all pages, and still the value.
            _ if is_wanted && page.nodes[at].region == Region::Content => 0.6,
            _ if which > 0 && !(is_labelled && nearby.contains(&true)) => continue,
            _ if page.nodes[at].region != Region::Content => continue,
            // A value can be the same on the few pages at hand by chance.
            (false, true) => 0.3,
            (false, false) => 0.04,
        };
        let nearness = match page.nodes[at].tag.as_str() {
            "meta" | "script" | "link" => 1.0,
            _ => REACH / (REACH + place.abs_diff(centre) as f32),
        };
        let worth = worth(page, at) * if is_labelled { 3.0 } else { 1.0 };
        let worth = match (is_wanted, &*page.nodes[at].tag) {
            (true, _) => worth * 4.0,
            (false, "script") if !focus.is_empty() => worth / 8.0,
            _ => worth,
        };
        scored.push((novelty * nearness * worth, at, label));
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, at, label)| (at, label)).collect()
}

/// Whether the piece, its label or what holds it has a name that the schema asks for.
fn is_wanted(page: &Page, at: usize, label: Option<usize>, focus: &Focus) -> bool {
    let node = &page.nodes[at];
    let is_label = |at: usize| {
        page.nodes[at].is_text()
            && page.nodes[at].text.len() <= LABEL
            && focus.matches(&page.nodes[at].text)
    };
    !focus.is_empty()
        && ([at]
            .into_iter()
            .chain(page.ancestors(at).take(2))
            .any(|it| focus.names(&page.nodes[it]))
            || label.into_iter().chain([at]).any(is_label)
            || focus.data(node).next().is_some()
            || (node.tag == "script" && has_focus(&node.text, focus)))
}

fn saying(page: &Page, at: usize) -> (&str, Option<&str>) {
    (&page.nodes[page.nodes[at].parent].tag, piece(&page.nodes[at]))
}

fn sayings(page: &Page) -> HashSet<(&str, Option<&str>)> {
    (0..page.nodes.len()).map(|at| saying(page, at)).collect()
}

/// Where among `pieces` the content starts: at the heading, else at the first text that differs.
fn centre(page: &Page, pieces: &[usize], differs: &[bool]) -> usize {
    let start = page.heading().or_else(|| page.tagged("body").next()).unwrap_or_default();
    let starts_content = |(&at, &differs): (&usize, &bool)| {
        let node = &page.nodes[at];
        at >= start && differs && node.is_text() && node.region == Region::Content
    };
    pieces.iter().zip(differs).position(starts_content).unwrap_or_default()
}

/// The short text just before the text `at`, past a separator of its own.
fn label(page: &Page, before: &[usize], at: usize) -> Option<usize> {
    let says_something = |&&at: &&usize| {
        page.nodes[at].is_text() && page.nodes[at].text.contains(char::is_alphanumeric)
    };
    let label = *before.iter().rev().take(2).find(says_something)?;
    let (node, before) = (&page.nodes[at], &page.nodes[label]);
    (node.is_text() && before.text.len() <= LABEL && before.region == node.region && at - label < 8)
        .then_some(label)
}

fn names_a_value(page: &Page, label: usize) -> bool {
    let node = &page.nodes[label];
    node.text.ends_with(':')
        || matches!(page.nodes[node.parent].tag.as_str(), "dt" | "th" | "label")
}

/// What a piece is worth for what it is and what holds it.
fn worth(page: &Page, at: usize) -> f32 {
    let node = &page.nodes[at];
    let holders = || page.ancestors(at).take(3).map(|holder| &page.nodes[holder]);
    let held_by = |tags: &[&str]| holders().any(|holder| tags.contains(&holder.tag.as_str()));
    let kind = match node.tag.as_str() {
        "script" if node.attribute("type").is_some_and(|kind| kind.contains("ld+")) => 4.0,
        // A list of records is often all that a page has to show.
        "script" if node.text.contains("},{") => 2.0,
        "script" | "meta" | "link" => 0.9,
        "img" | "input" | "a" if node.attribute("itemprop").is_none() => 0.25,
        _ if held_by(&["h1", "title"]) => 10.0,
        _ if holders().any(|holder| holder.attribute("itemprop").is_some()) => 3.0,
        _ if held_by(&["h2", "h3"]) => 1.5,
        _ if held_by(&["a", "button"]) || node.text.len() > 200 => 0.6,
        _ => 1.0,
    };
    kind * match node.region {
        Region::Content => 1.0,
        Region::Hidden => 0.3,
        Region::Chrome | Region::Consent => 0.03,
    }
}
