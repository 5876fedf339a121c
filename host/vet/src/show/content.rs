//! One input as compact text, for a model that is to read values from it.

use serde_json::Value;
use trommel_read::split_listing;

use super::focus::Focus;
use super::json;
use super::metadata::{HEADING, SCRIPTS_HEADING, metadata, script_data};
use crate::input::{Format, Input};
use crate::page::{Node, Page, Region};
use crate::text::{TAG, fit, shorten};

/// Longer addresses are mostly tracking, and are the first to go.
const SHORT_LINK: usize = 100;
const METADATA: usize = 3000;
/// What one call reads of a page, and how long a page may be to keep its menus.
const PAGE: usize = 40_000;
const WITH_MENUS: usize = 6000;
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

impl Content {
    /// What a page shows, if data follows that and was shortened. Most pages have such data.
    pub fn before_cut_data(&self) -> Option<&str> {
        let start = self.text.find(HEADING).or_else(|| self.text.find(SCRIPTS_HEADING))?;
        let (shown, data) = self.text.split_at(start);
        data.contains('…').then_some(shown)
    }
}

/// Everything that `input` shows, with its structure and links, in at most `budget` characters.
pub fn render_content(input: Input, budget: usize) -> Content {
    Focus::default().content(input, budget)
}

/// What the first release's [`render_content`] gave for a page.
pub fn first_release_content(html: &str, budget: usize) -> String {
    page_content(&Page::parse_as(html, true), &Focus::default(), budget).text
}

impl Focus {
    /// [`render_content`], with the metadata that the schema asks for, and without what it does not.
    pub fn content(&self, input: Input, budget: usize) -> Content {
        let fits = |text: &str| text.chars().count() <= budget;
        match input.format {
            Format::Html => {
                let (page, entry) = split_listing(input.text);
                let entry = entry.map_or(String::new(), |entry| {
                    let text = page_content(&Page::parse(entry), self, budget / 4).text;
                    fit(
                        &format!("\n\nIts entry in the listing that links to it:\n{text}"),
                        budget / 3,
                    )
                });
                let Content { text, cut } =
                    page_content(&Page::parse(page), self, budget - entry.chars().count());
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

fn page_content(page: &Page, focus: &Focus, budget: usize) -> Content {
    let longest_link = |usual| if focus.drops_links { 0 } else { usual };
    // With a focus, metadata has its room before the text.
    let reserved = (!focus.is_empty()).then(|| metadata(page, focus, budget.min(PAGE) * 2 / 5));
    let budget = budget - reserved.as_ref().map_or(0, |it| it.chars().count());
    let steps = [
        (
            Region::Chrome,
            usize::MAX,
            if focus.is_empty() { budget } else { budget.min(WITH_MENUS) },
        ),
        (Region::Hidden, usize::MAX, budget),
        (Region::Content, SHORT_LINK, budget),
    ];
    let mut text = String::new();
    for (region, link, most) in steps {
        text = visible(page, region, longest_link(link));
        let length = text.chars().count();
        if length <= most {
            let mut room = budget - length;
            let metadata = reserved.unwrap_or_else(|| {
                let metadata = metadata(page, focus, room.min(METADATA));
                room -= metadata.chars().count();
                metadata
            });
            let data = if page.is_former { String::new() } else { script_data(page) };
            // Where a page shows little, its scripts are its content.
            let is_bare = text.len() < BARE_PAGE;
            let cut = region == Region::Content || (is_bare && data.chars().count() > room);
            let data = shorten(&data, if is_bare { room } else { room.min(METADATA) });
            return Content { text: text + &metadata + &data, cut };
        }
    }
    // Unmarked menus come before the heading; they get no more than a tenth.
    if let Some(heading) = text.find("\n# ") {
        text = shorten(&text[..heading], budget / 10) + &text[heading..];
    }
    Content { text: fit(&text, budget) + &reserved.unwrap_or_default(), cut: true }
}

/// The text of the regions up to `region`, laid out much as Markdown would be.
fn visible(page: &Page, region: Region, longest_link: usize) -> String {
    let mut out = Lines { ignores_spans: page.is_former, ..Lines::default() };
    let mut open: Vec<(&Node, usize)> = Vec::new();
    for (at, node) in page.nodes.iter().enumerate().filter(|(_, node)| node.region <= region) {
        while let Some((element, start)) = open.pop_if(|(element, _)| element.end <= at) {
            out.close(element, start, longest_link);
        }
        out.open(node);
        if node.tag == "sup" && page.is_raised_digits(at) {
            out.write("^");
        }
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
    ignores_spans: bool,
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
        let rows = Some(span("rowspan")).filter(|rows| *rows > 0).unwrap_or(usize::MAX);
        self.rows_left.iter_mut().take(self.next).skip(start).for_each(|it| *it = rows);
        start - std::mem::replace(&mut self.last, start)
    }
}

impl Lines {
    fn open(&mut self, node: &Node) {
        self.space |= node.spaced;
        if node.tag == "table" {
            self.tables.push(Columns::default());
        } else if let ("thead" | "tbody" | "tfoot", Some(columns)) =
            (&*node.tag, self.tables.last_mut())
        {
            // No cell spans into the next group of rows.
            columns.rows_left.clear();
        }
        match node.tag.as_str() {
            "" => self.write(&node.text),
            "td" | "th" => {
                let cell = if self.ignores_spans { &Node::default() } else { node };
                self.borders += self.tables.last_mut().map_or(0, |columns| columns.place(cell));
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
