//! A page's markup, reduced to the pieces that rank highest and the elements around them.

use std::fmt::Write as _;

use html_escape::encode_text;
use trommel_error::clip;

use super::focus::Focus;
use super::json;
use super::rank::{piece, ranked};
use super::repeats::repeats;
use crate::page::{Node, Page, Region};
use crate::text::{fit, shorten};

const FIRST_NOTE: &str = "<!-- Reduced: … marks what is left out, and so are scripts without data. The code gets the whole page. -->\n";
const LATER_NOTE: &str =
    "<!-- Only what differs from the first page. <…> stands for wrappers that are left out. -->\n";

const TEXT: usize = 220;
const SCRIPT: usize = 2400;
/// Later pages keep this many elements around a piece, and beyond them only those with an id.
const NEAR: usize = 3;
const VOID: &[&str] = &["br", "hr", "img", "input", "link", "meta"];

/// `pages[which]` in at most `budget` characters.
pub(super) fn reduce(pages: &[Page], which: usize, focus: &Focus, budget: usize) -> String {
    let page = &pages[which];
    let repeated = repeats(page);
    let ranked = ranked(pages, which, focus, &repeated);
    let note = if which == 0 { FIRST_NOTE } else { LATER_NOTE };
    let render = |count: usize| {
        let mut view = View::new(page, &repeated, focus, SCRIPT.min(budget / 5));
        for at in ranked[..count].iter().flat_map(|&(at, label)| label.into_iter().chain([at])) {
            view.keep(at, if which == 0 { usize::MAX } else { NEAR });
        }
        format!("{note}{}", view.render())
    };
    // A piece takes at least a character.
    let (mut fits, mut too_many) = (0, ranked.len().min(budget) + 1);
    while fits + 1 < too_many {
        let middle = fits.midpoint(too_many);
        if render(middle).chars().count() <= budget { fits = middle } else { too_many = middle }
    }
    fit(&render(fits), budget)
}

/// The markup around the smallest element that shows `value`, as much as `budget` allows.
pub(super) fn around(page: &Page, value: &str, budget: usize) -> Option<String> {
    around_first(page, budget, |text| text.contains(value))
}

/// The same for a number, however it is written.
pub(super) fn around_number(page: &Page, number: &str, budget: usize) -> Option<String> {
    let digits = |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "");
    let wanted = digits(number.trim_end_matches(".0"));
    let is_it = |text: &str| {
        digits(text).strip_prefix(&wanted).is_some_and(|rest| ["", "0", "00"].contains(&rest))
    };
    around_first(page, budget, is_it)
}

fn around_first(page: &Page, budget: usize, shows: impl Fn(&str) -> bool) -> Option<String> {
    let shows = |&at: &usize| page.span(at).len() <= 40 && shows(&page.text(at));
    let at = (1..page.nodes.len()).filter(shows).min_by_key(|&at| {
        let in_head = page.ancestors(at).any(|holder| page.nodes[holder].tag == "head");
        (in_head, page.nodes[at].region != Region::Content, page.text(at).len())
    })?;
    near(page, at, budget)
}

/// The markup of the node `at`, with as much around it as `budget` allows.
pub(super) fn near(page: &Page, at: usize, budget: usize) -> Option<String> {
    let (repeated, focus) = (vec![false; page.nodes.len()], Focus::default());
    let widened = (0..40).map(|margin| {
        let mut view = View::new(page, &repeated, &focus, 0);
        let span = at.saturating_sub(margin)..(page.nodes[at].end + margin).min(page.nodes.len());
        span.filter(|&other| other == at || page.nodes[other].is_text())
            .for_each(|at| view.keep(at, NEAR));
        view.render()
    });
    let fitting = widened.take_while(|markup| markup.chars().count() <= budget).last();
    // A value deep inside a long text is shown better by the characters around it.
    fitting.filter(|_| page.text(at).chars().count() <= TEXT)
}

/// Some of a page's nodes.
struct View<'a> {
    page: &'a Page,
    repeated: &'a [bool],
    focus: &'a Focus,
    kept: Vec<bool>,
    script_budget: usize,
}

impl<'a> View<'a> {
    fn new(page: &'a Page, repeated: &'a [bool], focus: &'a Focus, script_budget: usize) -> Self {
        Self { page, repeated, focus, kept: vec![false; page.nodes.len()], script_budget }
    }

    fn keep(&mut self, at: usize, levels: usize) {
        self.kept[at] = true;
        for (level, holder) in self.page.ancestors(at).enumerate() {
            self.kept[holder] |=
                level < levels || self.page.nodes[holder].attribute("id").is_some();
        }
    }

    fn render(&self) -> String {
        let mut out = String::new();
        let mut open: Vec<&Node> = Vec::new();
        let mut gap = Gap::default();
        for (at, node) in self.page.nodes.iter().enumerate().skip(1) {
            while let Some(element) = open.pop_if(|element| element.end <= at) {
                gap.flush(&mut out);
                close(element, &mut out);
            }
            let is_break = node.tag == "br" && self.kept[node.parent] && self.kept[at - 1];
            // A row keeps all of its cells, or the others would seem to be in other columns.
            let is_cell = matches!(node.tag.as_str(), "td" | "th") && self.kept[node.parent];
            if !self.kept[at] && !is_break && !is_cell {
                gap.has_content |= piece(node).is_some();
                if self.repeated[at] && !self.repeated[node.parent] && self.kept[node.parent] {
                    gap.repeats += 1;
                    gap.tag = &node.tag;
                }
                continue;
            }
            gap.flush(&mut out);
            if node.spaced && !node.is_block() && !out.ends_with('\n') {
                out.push(' ');
            }
            if node.parent != 0 && !self.kept[node.parent] {
                out.push_str("<…>");
            }
            self.open(node, &mut out);
            if !node.is_text() && !VOID.contains(&node.tag.as_str()) {
                open.push(node);
            }
        }
        gap.flush(&mut out);
        open.into_iter().rev().for_each(|element| close(element, &mut out));
        out.trim().to_owned()
    }

    fn open(&self, node: &Node, out: &mut String) {
        if node.is_text() {
            return out.push_str(&encode_text(&shorten(&node.text, TEXT)));
        }
        out.extend(["<", &node.tag]);
        let mut data_attributes = 0;
        for (name, value) in &node.attributes {
            data_attributes += usize::from(name.starts_with("data-"));
            let is_wanted = self.focus.data(node).any(|(wanted, _)| wanted == name);
            if let Some(limit) =
                attribute_limit(name, value, data_attributes).or(is_wanted.then_some(60))
            {
                let _ = write!(out, " {name}=\"{}\"", clip(value, limit).replace('"', "&quot;"));
            }
        }
        out.push('>');
        if let Some(data) = node.named_data() {
            for (name, value) in &data {
                let _ = write!(
                    out,
                    "… {name} = {}; ",
                    json::focused(value, self.focus, 120, self.script_budget / data.len())
                );
            }
        } else if node.tag == "script" {
            out.push_str(&match serde_json::from_str(&node.text) {
                Ok(value) => json::focused(&value, self.focus, 120, self.script_budget),
                Err(_) => shorten(&node.text, self.script_budget),
            });
        }
    }
}

fn close(element: &Node, out: &mut String) {
    out.extend(["</", &element.tag, ">"]);
    if element.is_block() && !matches!(element.tag.as_str(), "td" | "th" | "dt") {
        out.push('\n');
    }
}

/// How much to show of an attribute that a selector may use or that may hold a value.
fn attribute_limit(name: &str, value: &str, data_attributes: usize) -> Option<usize> {
    match name {
        "content" => Some(160),
        "id" | "class" | "href" | "src" | "itemtype" => Some(90),
        "itemprop" | "property" | "name" | "rel" | "role" | "type" | "datetime" | "value"
        | "lang" | "alt" | "title" | "aria-label" | "hidden" | "colspan" | "rowspan" => Some(60),
        "style" if value.contains("none") && value.contains("display") => Some(30),
        _ if name.starts_with("data-") && data_attributes <= 4 => Some(40),
        _ => None,
    }
}

/// What was left out since the last node shown.
#[derive(Default)]
struct Gap<'a> {
    has_content: bool,
    repeats: usize,
    tag: &'a str,
}

impl Gap<'_> {
    fn flush(&mut self, out: &mut String) {
        let Self { has_content, repeats, tag } = std::mem::take(self);
        if has_content && repeats > 0 {
            let _ = write!(out, "<!-- {repeats} more <{tag}> alike -->");
        } else if has_content {
            out.push('…');
        }
    }
}
