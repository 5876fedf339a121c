//! One input as compact text, for a model that is to read values from it.

use serde_json::Value;
use trommel_read::split_listing;

use super::json;
use super::rank::piece;
use crate::input::{Format, Input};
use crate::page::{Node, Page, Region};
use crate::text::{TAG, fit, shorten};

/// Longer addresses are mostly tracking, and are the first to go.
const SHORT_LINK: usize = 100;
const METADATA: usize = 3000;
const BARE_PAGE: usize = 2000;
/// Layouts span any number of columns to mean all of them.
const WIDEST_CELL: usize = 50;
const WIDEST_TABLE: usize = 200;

/// An input, rendered for reading.
#[derive(Clone, Debug)]
pub struct Content {
    pub text: String,
    /// Whether anything but menus and dialogs is missing, so that absence proves nothing.
    pub cut: bool,
}

/// Everything that `input` shows, with its structure and links, in at most `budget` characters.
pub fn render_content(input: Input, budget: usize) -> Content {
    let fits = |text: &str| text.chars().count() <= budget;
    match input.format {
        Format::Html => {
            let (page, entry) = split_listing(input.text);
            let entry = entry.map_or(String::new(), |entry| {
                let text = page_content(&Page::parse(entry), budget / 4).text;
                fit(&format!("\n\nIts entry in the listing that links to it:\n{text}"), budget / 3)
            });
            let Content { text, cut } =
                page_content(&Page::parse(page), budget - entry.chars().count());
            Content { text: text + &entry, cut }
        }
        Format::Json if let Ok(mut value) = serde_json::from_str(input.text) => {
            strip_markup(&mut value);
            match value.to_string() {
                text if fits(&text) => Content { text, cut: false },
                _ => Content { text: json::within(&value, budget, budget), cut: true },
            }
        }
        Format::Json | Format::Text => {
            Content { text: shorten(input.text, budget), cut: !fits(input.text) }
        }
    }
}

fn strip_markup(value: &mut Value) {
    match value {
        Value::String(text) if TAG.is_match(text) => {
            *text = visible(&Page::parse(text), Region::Consent, usize::MAX);
        }
        Value::Array(items) => items.iter_mut().for_each(strip_markup),
        Value::Object(members) => members.values_mut().for_each(strip_markup),
        _ => {}
    }
}

fn page_content(page: &Page, budget: usize) -> Content {
    let steps = [
        (Region::Chrome, usize::MAX, false),
        (Region::Hidden, usize::MAX, false),
        (Region::Content, SHORT_LINK, true),
    ];
    let mut text = String::new();
    for (region, longest_link, cut) in steps {
        text = visible(page, region, longest_link);
        if let Some(room) = budget.checked_sub(text.chars().count()) {
            let metadata = metadata(page, room.min(METADATA));
            let data = script_data(page, room - metadata.chars().count());
            // Where a page shows little, its scripts are its content.
            let cut = cut || (data.cut && text.len() < BARE_PAGE);
            let data =
                if text.len() < BARE_PAGE { data.text } else { shorten(&data.text, METADATA) };
            return Content { text: text + &metadata + &data, cut };
        }
    }
    // Unmarked menus come before the heading; they get no more than a tenth.
    if let Some(heading) = text.find("\n# ") {
        text = shorten(&text[..heading], budget / 10) + &text[heading..];
    }
    Content { text: fit(&text, budget), cut: true }
}

/// What the page says of itself to machines, in `room` characters.
fn metadata(page: &Page, room: usize) -> String {
    const HEADING: &str = "\n\nMetadata, not shown on the page:";
    let line = |node: &Node| match node.tag.as_str() {
        "meta" => Some(format!("\n{}: {}", node.property()?, shorten(piece(node)?, 200))),
        "link" => Some(format!("\n{}: {}", node.property().unwrap_or("canonical"), piece(node)?)),
        "script" if node.attribute("type")?.contains("ld+") => {
            Some(format!("\nJSON-LD: {}", json::sample(&node.text, room / 2)))
        }
        _ => None,
    };
    let lines: String = page.nodes.iter().filter_map(line).collect();
    if lines.is_empty() || room < 4 * HEADING.len() {
        return String::new();
    }
    fit(&format!("{HEADING}{lines}"), room)
}

/// The data in its scripts, other than JSON-LD, in `room` characters.
fn script_data(page: &Page, room: usize) -> Content {
    let is_data = |node: &&Node| {
        node.tag == "script" && !node.attribute("type").is_some_and(|it| it.contains("ld+"))
    };
    let scripts: String =
        page.nodes.iter().filter(is_data).flat_map(|it| ["\n", &it.text]).collect();
    let text =
        if scripts.is_empty() { scripts } else { format!("\n\nData in its scripts:{scripts}") };
    Content { cut: text.chars().count() > room, text: fit(&text, room) }
}

/// The text of the regions up to `region`, laid out much as Markdown would be.
fn visible(page: &Page, region: Region, longest_link: usize) -> String {
    let mut out = Lines::default();
    let mut open: Vec<(&Node, usize)> = Vec::new();
    for (at, node) in page.nodes.iter().enumerate().filter(|(_, node)| node.region <= region) {
        while let Some((element, start)) = open.pop_if(|(element, _)| element.end <= at) {
            out.close(element, start, longest_link);
        }
        out.open(node);
        open.push((node, out.text.len()));
    }
    for (element, start) in open.into_iter().rev() {
        out.close(element, start, longest_link);
    }
    out.text
}

/// Text whose separators are written only once something follows them.
#[derive(Default)]
struct Lines {
    text: String,
    space: bool,
    new_line: bool,
    /// Cell borders passed since the last text, so that empty cells keep their column.
    borders: usize,
    /// The columns of each table that is open, the innermost last.
    tables: Vec<Columns>,
    marker: &'static str,
}

/// Which columns of a table are taken.
#[derive(Default)]
struct Columns {
    /// For each, how many more rows a cell reaches down, this one included.
    rows_left: Vec<usize>,
    /// The column that the last cell of this row starts in, and the one after it.
    last: usize,
    next: usize,
}

impl Columns {
    fn start_row(&mut self) {
        self.rows_left.iter_mut().for_each(|rows| *rows = rows.saturating_sub(1));
        (self.last, self.next) = (0, 0);
    }

    /// Places a cell, and says how many borders lie between it and the start of the last one.
    fn place(&mut self, cell: &Node) -> usize {
        let span = |name| cell.attribute(name).and_then(|it| it.trim().parse().ok()).unwrap_or(1);
        let start =
            self.next + self.rows_left.iter().skip(self.next).take_while(|it| **it > 0).count();
        self.next = start + span("colspan").clamp(1, WIDEST_CELL);
        self.rows_left.resize(self.rows_left.len().max(self.next).min(WIDEST_TABLE), 0);
        self.rows_left.iter_mut().take(self.next).skip(start).for_each(|it| *it = span("rowspan"));
        start - std::mem::replace(&mut self.last, start)
    }
}

impl Lines {
    fn open(&mut self, node: &Node) {
        self.space |= node.spaced;
        if node.tag == "table" {
            self.tables.push(Columns::default());
        }
        match node.tag.as_str() {
            "" => self.write(&node.text),
            "td" | "th" => {
                self.borders += self.tables.last_mut().map_or(0, |columns| columns.place(node));
                self.new_line &= self.borders == 0 || self.marker == "| ";
            }
            "img" => {
                if let Some(alt) = node.attribute("alt").filter(|alt| !alt.is_empty()) {
                    self.write(&format!("[image: {alt}]"));
                }
            }
            "del" | "s" | "strike" => self.write("~~"),
            tag if node.is_block() => {
                self.new_line |= self.borders == 0;
                if tag == "tr" {
                    (self.borders, self.new_line) = (0, true);
                    self.tables.last_mut().into_iter().for_each(Columns::start_row);
                }
                self.marker = marker(tag).unwrap_or(self.marker);
            }
            _ => {}
        }
    }

    /// Ends `element`, which was opened when the text was `start` bytes long.
    fn close(&mut self, element: &Node, start: usize, longest_link: usize) {
        let has_text = self.text.len() > start;
        self.tables.pop_if(|_| element.tag == "table");
        let leads_away = |href: &&str| !href.starts_with('#') && !href.starts_with("javascript:");
        let target = match element.tag.as_str() {
            "a" if has_text || element.attribute("title").is_some() => element.attribute("href"),
            "img" if element.attribute("alt").is_some_and(|alt| !alt.is_empty()) => {
                element.attribute("src")
            }
            "time" => element.attribute("datetime"),
            _ => None,
        };
        if let Some(target) = target.filter(leads_away).filter(|t| t.len() <= longest_link)
            && !target.starts_with("data:")
        {
            self.space = true;
            self.write(&format!("<{target}>"));
        }
        match element.tag.as_str() {
            "del" | "s" | "strike" => self.text.push_str("~~"),
            "td" | "th" => {}
            "tr" => (self.borders, self.marker, self.new_line) = (0, "", true),
            tag if element.is_block() => {
                self.new_line |= has_text;
                self.marker = if marker(tag).is_some() { "" } else { self.marker };
            }
            _ => {}
        }
    }

    fn write(&mut self, text: &str) {
        if self.new_line && !self.text.is_empty() {
            self.text.push('\n');
        } else if (self.space || self.borders > 0) && !self.text.is_empty() {
            self.text.push(' ');
        }
        self.text.extend([self.marker, &"| ".repeat(self.borders), text]);
        (self.space, self.new_line, self.borders, self.marker) = (false, false, 0, "");
    }
}

fn marker(tag: &str) -> Option<&'static str> {
    match tag {
        "title" => Some("Page title: "),
        "h1" => Some("# "),
        "h2" => Some("## "),
        "h3" | "h4" | "h5" | "h6" => Some("### "),
        "li" => Some("- "),
        "tr" => Some("| "),
        _ => None,
    }
}
