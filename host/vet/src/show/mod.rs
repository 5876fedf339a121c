//! Showing inputs to a model: which ones, and how much of each.

mod choose;
mod content;
mod converted;
mod focus;
mod json;
mod links;
mod markup;
mod metadata;
mod rank;
mod repeats;

use serde_json::Value;

pub use self::choose::choose;
pub use self::content::{Content, first_release_content, render_content};
pub use self::focus::Focus;
pub use self::links::{LinkGroup, link_groups};
use crate::input::{Format, Input};
use crate::page::{Page, is_converted};
use crate::text::{collapse, fit, pattern, shorten};

/// Renders `inputs` for someone who is to write code for them, in `budget` characters in all.
///
/// Pages keep their markup, reduced. Each page after the first shows how it differs from that one.
pub fn render_samples(inputs: &[Input], budget: usize) -> Vec<String> {
    Focus::default().samples(inputs, budget)
}

impl Focus {
    /// [`render_samples`], which prefers what the schema asks for.
    pub fn samples(&self, inputs: &[Input], budget: usize) -> Vec<String> {
        let pages: Vec<Page> = inputs
            .iter()
            .filter(|input| input.format == Format::Html && !is_converted(input.text))
            .map(|input| Page::parse(input.text))
            .collect();
        let mut pages_done = 0;
        let mut rendered = Vec::new();
        for (input, share) in inputs.iter().zip(shares(inputs, budget)) {
            rendered.push(match input.format {
                Format::Text => shorten(input.text, share),
                Format::Json => json::sample(input.text, share),
                Format::Html if is_converted(input.text) => converted::abridge(input.text, share),
                Format::Html => {
                    pages_done += 1;
                    markup::reduce(&pages, pages_done - 1, self, share)
                }
            });
        }
        rendered
    }

    /// At most `budget` characters of a page's markup around the first thing that has a field's name.
    pub fn excerpt(&self, input: Input, budget: usize) -> Option<String> {
        let page = (input.format == Format::Html).then(|| Page::parse(input.text))?;
        let after_heading = page.heading().unwrap_or(0)..page.nodes.len();
        let is_named = |at: &usize| {
            self.names(&page.nodes[*at])
                || (page.nodes[*at].is_text() && self.matches(&page.nodes[*at].text))
        };
        after_heading.filter(is_named).take(8).find_map(|at| markup::near(&page, at, budget))
    }
}

/// Divides `budget`: short inputs leave what they do not need, and the first page counts double.
fn shares(inputs: &[Input], mut budget: usize) -> Vec<usize> {
    let first_page =
        inputs.iter().position(|it| it.format == Format::Html && !is_converted(it.text));
    let weight = |index| if Some(index) == first_page { 2 } else { 1 };
    let mut by_length: Vec<usize> = (0..inputs.len()).collect();
    by_length.sort_by_key(|&index| inputs[index].text.len());
    let mut weights: usize = by_length.iter().map(|&index| weight(index)).sum();
    let mut shares = vec![0; inputs.len()];
    for index in by_length {
        // Parsing adds the tags that a page leaves implied.
        let slack = if inputs[index].format == Format::Html { 1000 } else { 0 };
        shares[index] = (budget / weights * weight(index)).min(inputs[index].text.len() + slack);
        budget -= shares[index];
        weights -= weight(index);
    }
    shares
}

/// At most `budget` characters of the input's own text or markup around `value`, if it is there.
pub fn excerpt(input: Input, value: &str, budget: usize) -> Option<String> {
    let value = collapse(value);
    if value.is_empty() {
        return None;
    }
    if input.format == Format::Html
        && let Some(markup) = markup::around(&Page::parse(input.text), &value, budget)
    {
        return Some(markup);
    }
    // A number may be written with other marks, or in several elements.
    if input.format == Format::Html
        && value.parse::<f64>().is_ok()
        && let Some(markup) = markup::around_number(&Page::parse(input.text), &value, budget)
    {
        return Some(markup);
    }
    let text = pattern!(r"\s+").replace_all(input.text, " ");
    let escaped = Value::from(value.as_str()).to_string();
    let start = text.find(&value).or_else(|| text.find(&escaped[1..escaped.len() - 1]))?;
    let before = budget.saturating_sub(value.chars().count() + 2) / 2;
    let from = text[..start].char_indices().rev().take(before).last().map_or(start, |(at, _)| at);
    let lead = if from > 0 { "…" } else { "" };
    Some(fit(&format!("{lead}{}", &text[from..]), budget))
}
