//! Paragraphs, lists and tables as HTML. Extractors are written against this, so its form must not
//! change.

use std::collections::HashMap;
use std::fmt::Write as _;

use crate::numbering::{LEVELS, Numbering};
use crate::styles::Styles;
use crate::table;
use crate::xml::{self, Node, escape};

/// What a reader of the document does not see: deleted text, the second form of a drawing, and
/// settings.
const UNSEEN: &[&str] = &["del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "tcPr", "sectPr"];

pub(crate) struct Writer {
    pub html: String,
    /// Whether a whole other file stands in the text.
    pub has_embedded: bool,
    styles: Styles,
    numbering: Numbering,
    links: HashMap<String, String>,
    /// The lists that are open, each with an open item: their depth, number and tag.
    lists: Vec<(usize, usize, &'static str)>,
}

impl Writer {
    pub(crate) fn new(styles: Styles, numbering: Numbering) -> Self {
        let (html, links, lists) = Default::default();
        Self { html, has_embedded: false, styles, numbering, links, lists }
    }

    /// Adds the text of a part inside `tag`, if it has any.
    pub(crate) fn part(&mut self, tag: &str, root: Node<'_>, links: HashMap<String, String>) {
        self.links = links;
        let html = self.apart(root);
        if !html.is_empty() {
            let _ = writeln!(self.html, "<{tag}>\n{html}</{tag}>");
        }
    }

    /// The HTML of the blocks in `parent`, which take no part in the lists around it.
    fn apart(&mut self, parent: Node<'_>) -> String {
        let (html, lists) = (std::mem::take(&mut self.html), std::mem::take(&mut self.lists));
        self.blocks(parent);
        self.close_lists(|_| true);
        self.lists = lists;
        std::mem::replace(&mut self.html, html)
    }

    fn blocks(&mut self, parent: Node<'_>) {
        for node in parent.children() {
            match xml::name(node) {
                "p" => self.paragraph(node),
                "tbl" => self.table(node),
                "altChunk" => self.has_embedded = true,
                name if UNSEEN.contains(&name) => {}
                _ => self.blocks(node),
            }
        }
    }

    fn paragraph(&mut self, node: Node<'_>) {
        let (mut text, mut boxes) = (String::new(), Vec::new());
        self.inline(node, &mut text, &mut boxes);
        let text = text.replace("</b><b>", "").replace("</i><i>", "");
        let (text, style) = (text.trim(), self.styles.of(node));
        let depth = style.level.unwrap_or(0).min(LEVELS - 1);
        let item = style.list.and_then(|list| Some((list, self.numbering.next(list, depth)?)));
        let label = match &item {
            Some((_, label)) if !label.is_empty() => format!(" data-label=\"{}\"", escape(label)),
            _ => String::new(),
        };
        match (style.outline.filter(|rank| *rank < LEVELS), item) {
            _ if text.is_empty() => {}
            (None, Some((list, _))) => {
                self.open_item((depth, list, if label.is_empty() { "ul" } else { "ol" }));
                let _ = write!(self.html, "<li{label}>{text}");
            }
            (rank, _) => {
                self.close_lists(|_| true);
                let tag = rank.map_or("p".into(), |rank| format!("h{}", rank.min(5) + 1));
                let _ = writeln!(self.html, "<{tag}{label}>{text}</{tag}>");
            }
        }
        boxes.into_iter().for_each(|text_box| self.blocks(text_box));
    }

    /// Closes and opens lists until an item of `list` can follow.
    fn open_item(&mut self, list @ (depth, _, tag): (usize, usize, &'static str)) {
        self.close_lists(|open| open.0 >= depth && *open != list);
        if self.lists.last() == Some(&list) {
            self.html.push_str("</li>\n");
        } else {
            let _ = writeln!(self.html, "<{tag}>");
            self.lists.push(list);
        }
    }

    fn close_lists(&mut self, ends: impl Fn(&(usize, usize, &'static str)) -> bool) {
        while let Some((.., tag)) = self.lists.pop_if(|list| ends(list)) {
            let _ = writeln!(self.html, "</li>\n</{tag}>");
        }
    }

    /// Adds the text in `parent` to `text`, and leaves its text boxes for later.
    fn inline<'a>(&self, parent: Node<'a>, text: &mut String, boxes: &mut Vec<Node<'a>>) {
        for node in parent.children() {
            match xml::name(node) {
                "t" => *text += &escape(node.text().unwrap_or_default()),
                "tab" | "ptab" => text.push('\t'),
                "br" | "cr" if xml::attribute(node, "type") == Some("page") => text.push(' '),
                "br" | "cr" => text.push_str("<br>"),
                "noBreakHyphen" => text.push('-'),
                "checkBox" => {
                    let switch = xml::find(node, &["checked"]).map_or("default", |_| "checked");
                    text.push(if xml::is_on(node, &[switch]) { '☒' } else { '☐' });
                }
                "ddList" => *text += &escape(choice(node).unwrap_or_default()),
                "sym" => text.push(symbol(node)),
                // The parts of an equation would otherwise run together, as 1 over 2 to `12`.
                name @ ("num" | "den" | "sup" | "sub") => {
                    let mut part = String::new();
                    self.inline(node, &mut part, boxes);
                    let is_plain = part.chars().all(char::is_alphanumeric);
                    *text += &match name {
                        "sup" | "sub" if part.is_empty() => part,
                        "sup" | "sub" => format!("<{name}>{part}</{name}>"),
                        _ if is_plain => part,
                        _ => format!("({part})"),
                    };
                    text.extend((name == "num").then_some('/'));
                }
                "txbxContent" => boxes.push(node),
                "r" if xml::is_on(node, &["rPr", "vanish"]) => {}
                name if UNSEEN.contains(&name) => {}
                _ => {
                    let start = text.len();
                    self.inline(node, text, boxes);
                    if !text[start..].trim().is_empty() {
                        self.wrap(node, text, start);
                    }
                }
            }
        }
    }

    /// Marks the `text` of a run or a link, which begins at `start`, as what it is.
    fn wrap(&self, node: Node<'_>, text: &mut String, start: usize) {
        let mut surround = |tag: &str, attributes: &str| {
            text.insert_str(start, &format!("<{tag}{attributes}>"));
            text.extend(["</", tag, ">"]);
        };
        let target = xml::attribute(node, "id").and_then(|id| self.links.get(id));
        if let Some(target) = target.filter(|_| xml::name(node) == "hyperlink") {
            surround("a", &format!(" href=\"{}\"", escape(target)));
        }
        if xml::value(node, &["rPr", "vertAlign"]) == Some("superscript") {
            surround("sup", "");
        }
        for (switch, tag) in [("strike", "s"), ("i", "i"), ("b", "b")] {
            if xml::is_on(node, &["rPr", switch]) {
                surround(tag, "");
            }
        }
    }

    fn table(&mut self, node: Node<'_>) {
        self.close_lists(|_| true);
        self.html.push_str("<table>\n");
        for row in table::rows(node) {
            self.html.push_str("<tr>");
            for cell in row {
                self.html.push_str("<td");
                for (name, count) in [("colspan", cell.columns), ("rowspan", cell.rows)] {
                    if count > 1 {
                        let _ = write!(self.html, " {name}=\"{count}\"");
                    }
                }
                let content = cell.content.map(|it| self.apart(it)).unwrap_or_default();
                let _ = write!(self.html, ">{}</td>", content.replace(">\n", ">"));
            }
            self.html.push_str("</tr>\n");
        }
        self.html.push_str("</table>\n");
    }
}

/// What is chosen in the drop-down `list` of a form.
fn choice(list: Node<'_>) -> Option<&str> {
    let chosen = xml::value(list, &["result"]).or(xml::value(list, &["default"]));
    let mut entries = list.children().filter(|it| xml::name(*it) == "listEntry");
    xml::attribute(entries.nth(chosen.map_or(Ok(0), str::parse).ok()?)?, "val")
}

/// A character of a symbol font. Only the ticks and boxes of forms are known.
fn symbol(node: Node<'_>) -> char {
    let code = xml::attribute(node, "char").and_then(|it| u16::from_str_radix(it, 16).ok());
    match (xml::attribute(node, "font"), code.map(|it| it & 0xff)) {
        (Some("Wingdings"), Some(0x78 | 0xfd | 0xfe))
        | (Some("Wingdings 2"), Some(0x51..=0x54)) => '☒',
        (Some("Wingdings"), Some(0x6f..=0x72 | 0xa8))
        | (Some("Wingdings 2"), Some(0x2a | 0xa3)) => '☐',
        (Some("Wingdings"), Some(0xfc)) | (Some("Wingdings 2"), Some(0x50)) => '✓',
        (Some("Wingdings"), Some(0xfb)) | (Some("Wingdings 2"), Some(0x4f)) => '✗',
        _ => char::REPLACEMENT_CHARACTER,
    }
}
