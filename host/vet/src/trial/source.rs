//! An input as a place to look values up in.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use html_escape::decode_html_entities;
use serde_json::Value;

use crate::input::{Format, Input};
use crate::page::{Page, Region};
use crate::text::{TAG, collapse, has_digit, has_letter, hash, normal, pattern, plain};

/// An element with more text or nodes than this holds several values.
const SLOT_TEXT: usize = 400;
const SLOT_NODES: usize = 40;
/// A text longer than this is not a number with its unit.
const NUMBER_TEXT: usize = 40;
const LABEL_TEXT: usize = 40;

/// A way to find a value again in another input.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Anchor {
    Label(Arc<str>),
    Key(Arc<str>),
    Element(Arc<str>),
}

impl Anchor {
    /// What the input calls the value.
    pub(super) fn name(&self) -> Option<&str> {
        match self {
            Self::Label(name) | Self::Key(name) => Some(name),
            Self::Element(_) => None,
        }
    }

    /// Whether it is more than bare tags, which hold all kinds of things.
    pub(super) fn is_specific(&self) -> bool {
        !matches!(self, Self::Element(selector) if !selector.contains(['.', '#', '[']))
    }
}

impl fmt::Display for Anchor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Label(label) => write!(f, "after the label `{label}`"),
            Self::Key(key) => write!(f, "under the key `{key}`"),
            Self::Element(selector) => write!(f, "in `{selector}`"),
        }
    }
}

#[derive(Default)]
pub(super) struct Source {
    /// What a person would see.
    pub(super) shown: String,
    /// All of it, attributes and scripts too, as [`normal`] words.
    pub(super) words: String,
    /// The magnitudes of the numbers in it, ascending.
    numbers: Vec<f64>,
    /// The texts at each anchor. An empty key of a JSON input has none.
    pub(super) slots: BTreeMap<Anchor, Vec<String>>,
    anchors: HashMap<u64, Vec<Anchor>>,
}

impl Source {
    pub(super) fn new(input: Input) -> Self {
        let mut source = Self::default();
        let mut unseen = String::new();
        match input.format {
            Format::Html => {
                source.add_page(&Page::parse(input.text));
                unseen = decode_html_entities(&unescape(input.text)).into_owned();
            }
            Format::Json if let Ok(value) = serde_json::from_str(input.text) => {
                source.add_json(&value, "");
                unseen = unescape(input.text);
            }
            Format::Json | Format::Text => source.add_text(input.text),
        }
        source.words = normal(&source.shown) + &normal(&unseen);
        source.numbers.extend(magnitudes(&source.shown));
        source.numbers.sort_by(f64::total_cmp);
        source
    }

    /// The texts at `anchor`.
    pub(super) fn at(&self, anchor: &Anchor) -> &[String] {
        self.slots.get(anchor).map_or(&[], Vec::as_slice)
    }

    /// Where a value with this [`key`] stands by itself.
    pub(super) fn anchors_of(&self, key: u64) -> &[Anchor] {
        self.anchors.get(&key).map_or(&[], Vec::as_slice)
    }

    /// Whether it shows a number from `low` up to, but without, `high`.
    pub(super) fn has_number_in(&self, low: f64, high: f64) -> bool {
        let next = self.numbers.get(self.numbers.partition_point(|&number| number < low));
        next.is_some_and(|&number| number < high)
    }

    pub(super) fn has_number(&self, number: f64) -> bool {
        let slack = number.abs() * 1e-12 + 1e-12;
        self.has_number_in(number.abs() - slack, number.abs() + slack)
    }

    fn add(&mut self, anchor: Anchor, text: String) {
        // An element with several numbers is around the one that has the value.
        let is_wrapper = anchor.name().is_none() && has_several_numbers(&text);
        for key in keys(&text).into_iter().take(if is_wrapper { 1 } else { usize::MAX }) {
            let anchors = self.anchors.entry(key).or_default();
            if !anchors.contains(&anchor) {
                anchors.push(anchor.clone());
            }
        }
        let texts = self.slots.entry(anchor).or_default();
        texts.extend(text.contains(char::is_alphanumeric).then_some(text));
    }

    fn add_text(&mut self, text: &str) {
        self.shown = text.to_owned();
        let pairs =
            pattern!(r#"(?m)\b([A-Za-z_]\w*)=("[^"]*"|[^\s,;]*)|^([A-Za-z][\w -]{0,30}): +(.+)"#);
        for pair in pairs.captures_iter(text) {
            let (_, [label, value]) = pair.extract();
            self.add(Anchor::Label(label.into()), value.to_owned());
        }
    }

    fn add_json(&mut self, value: &Value, path: &str) {
        match value {
            Value::Object(members) => {
                let dot = if path.is_empty() { "" } else { "." };
                members
                    .iter()
                    .for_each(|(key, item)| self.add_json(item, &format!("{path}{dot}{key}")));
            }
            Value::Array(items) if !items.is_empty() => {
                items.iter().for_each(|item| self.add_json(item, path));
            }
            Value::Array(_) | Value::Null => self.add(Anchor::Key(path.into()), String::new()),
            scalar => {
                let text = match plain(scalar) {
                    markup if TAG.is_match(&markup) => Page::parse(&markup).text(0),
                    text => decode_html_entities(&text).into_owned(),
                };
                self.shown.extend([&text, "\n"]);
                self.add(Anchor::Key(path.into()), text);
            }
        }
    }

    fn add_page(&mut self, page: &Page) {
        self.shown = page.text(0);
        // Digits of neighbouring elements may run together in that.
        self.numbers.extend(
            page.nodes
                .iter()
                .filter(|it| it.is_text() && has_digit(&it.text))
                .flat_map(|it| magnitudes(&it.text)),
        );
        for at in page.tagged("sup").filter(|&at| page.is_raised_digits(at)) {
            let whole = page.nodes[at - 1].text.trim_end_matches(['.', ',']);
            self.numbers.extend(magnitudes(&format!("{whole}.{0} {whole},{0}", page.text(at))));
        }
        let mut label: Option<usize> = None;
        let selectors = selectors(page);
        for (at, node) in page.nodes.iter().enumerate().filter(|(_, n)| n.region < Region::Chrome) {
            let is_only_child = node.is_text() && page.span(node.parent).len() == 2;
            if let Some(text) = slot_text(page, at).filter(|_| !is_only_child) {
                // A second class on the parent tends to mark a variant, such as a featured entry.
                let outer =
                    pattern!(r"^([^.]*\.[^.]*)\.[\w-]+").replace(&selectors[node.parent], "$1");
                let own = if node.is_text() { "(own text)" } else { &selectors[at] };
                self.add(Anchor::Element(format!("{outer} > {own}").into()), text);
            }
            // What follows the label of a form's field is its value, and not the help below it.
            if let Some(value) = node.attribute("value").filter(|_| node.tag == "input")
                && let Some(label) = label.take()
            {
                self.add_labelled(&page.nodes[label].text, value);
            }
            if !node.is_text() || !node.text.contains(char::is_alphanumeric) {
                continue;
            }
            if let Some(label) = label.take().filter(|_| !node.text.ends_with(':')) {
                let holders = page.ancestors(at).take_while(|&holder| holder > label);
                let text = holders.last().and_then(|holder| slot_text(page, holder));
                self.add_labelled(
                    &page.nodes[label].text,
                    &text.unwrap_or_else(|| node.text.clone()),
                );
            } else if let Some((label, value)) = node.text.split_once(": ") {
                self.add_labelled(label, value);
            } else if is_label(page, at) {
                label = Some(at);
            }
        }
    }

    fn add_labelled(&mut self, label: &str, text: &str) {
        if label.len() <= LABEL_TEXT && has_letter(label) {
            let label = label.trim_end_matches([':', ' ']);
            self.add(Anchor::Label(label.into()), collapse(text.trim_start_matches(':')));
        }
    }
}

/// Each node's selector. A class says more than the tag, and a cell's column says more again.
fn selectors(page: &Page) -> Vec<String> {
    let mut selectors: Vec<String> = page
        .nodes
        .iter()
        .map(|node| pattern!(r"^\w+\.").replace(&node.selector(), ".").into_owned())
        .collect();
    for row in page.tagged("tr") {
        for (column, cell) in (1..).zip(page.children(row)) {
            selectors[cell] += &format!(":nth-child({column})");
        }
    }
    selectors
}

fn slot_text(page: &Page, at: usize) -> Option<String> {
    let text = (page.span(at).len() <= SLOT_NODES).then(|| page.text(at))?;
    (!text.is_empty() && text.len() <= SLOT_TEXT).then_some(text)
}

fn is_label(page: &Page, at: usize) -> bool {
    let holder = &page.nodes[page.nodes[at].parent];
    let is_first_of_two = || {
        let cells: Vec<usize> = page.children(holder.parent).take(3).collect();
        cells.len() == 2 && cells[0] == page.nodes[at].parent
    };
    match holder.tag.as_str() {
        "dt" | "label" => true,
        "th" | "td" if is_first_of_two() => true,
        _ => page.nodes[at].text.ends_with(':'),
    }
}

/// `text` with the escapes of JSON strings undone, wherever in it they are.
fn unescape(text: &str) -> String {
    let escapes = pattern!(r"(?:\\u[0-9a-fA-F]{4})+|\\[nrt]");
    let undo = |found: &regex::Captures| {
        serde_json::from_str::<String>(&format!("\"{}\"", &found[0])).unwrap_or_default()
    };
    escapes.replace_all(text, undo).into_owned()
}

/// What a value is looked up by. Case, spacing and punctuation do not count.
pub(super) fn key(value: &Value) -> u64 {
    match value.as_f64() {
        Some(number) => number.to_bits(),
        None => text_key(&plain(value)),
    }
}

fn text_key(text: &str) -> u64 {
    hash(0, &normal(text).replace(' ', ""))
}

/// The [`key`] of each value that `text` can be read as: itself, then its first number.
pub(super) fn keys(text: &str) -> Vec<u64> {
    let mut keys = vec![text_key(text)];
    let first_number =
        pattern!(r"(^[-−]\p{Sc}?|^\p{Sc}-)?(\d{1,3}(?: \d{3})+(?:[.,]\d+)?|\d(?:[\d.,]*\d)?)");
    if text.len() <= NUMBER_TEXT
        && text.bytes().any(|byte| byte.is_ascii_digit())
        && let Some(found) = first_number.captures(text)
    {
        let sign = if found.get(1).is_some() { -1.0 } else { 1.0 };
        keys.extend(readings(&found[2].replace(' ', "")).map(|number| (sign * number).to_bits()));
    }
    keys
}

fn has_several_numbers(text: &str) -> bool {
    text.len() <= NUMBER_TEXT && pattern!(r"[0-9][^0-9]{2,}[0-9]").is_match(text)
}

/// What `digits` can mean, with either a point or a comma for decimals.
fn readings(digits: &str) -> impl Iterator<Item = f64> {
    [(',', '.'), ('.', ',')].into_iter().filter_map(move |(group, decimal)| {
        let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, "0"));
        let is_grouped = !whole.contains(group)
            || (!whole.starts_with('0')
                && whole.split(group).skip(1).all(|group| group.len() == 3));
        format!("{}.{fraction}", whole.replace(group, "")).parse().ok().filter(|_| is_grouped)
    })
}

fn magnitudes(text: &str) -> Vec<f64> {
    let mut numbers = Vec::new();
    for digits in pattern!(r"[0-9](?:[0-9.,]*[0-9])?").find_iter(text).map(|found| found.as_str()) {
        let before = numbers.len();
        numbers.extend(readings(digits));
        // An address, a version or a list.
        if numbers.len() == before {
            numbers.extend(digits.split(['.', ',']).filter_map(|part| part.parse::<f64>().ok()));
        }
    }
    for spaced in pattern!(r"\b[0-9]{1,3}(?: [0-9]{3})+(?:[.,][0-9]+)?").find_iter(text) {
        numbers.extend(readings(&spaced.as_str().replace(' ', "")));
    }
    numbers
}
