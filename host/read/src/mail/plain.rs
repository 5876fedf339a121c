//! The text of a message that has only HTML. mail-parser's own runs blocks and cells together.

use html_escape::decode_html_entities;
use trommel_text::markup::{self, Token, is_among};

const BLOCKS: &[&str] = &[
    "blockquote",
    "br",
    "dd",
    "div",
    "dt",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "hr",
    "li",
    "p",
    "pre",
    "table",
    "tr",
];

/// A line for each block or row, with a tab between cells.
pub(super) fn text_of(html: &str) -> String {
    let mut text = String::new();
    for token in markup::tokens(html.as_bytes()) {
        match token {
            Token::Text(run) => {
                let run = String::from_utf8_lossy(run);
                text += &decode_html_entities(&run).replace(char::is_whitespace, " ");
            }
            Token::Open { name, .. } | Token::Close { name } if is_among(name, BLOCKS) => {
                text.push('\n')
            }
            Token::Open { name, .. } if is_among(name, &["td", "th"]) => text.push('\t'),
            Token::Open { .. } | Token::Close { .. } => {}
        }
    }
    let line = |line: &str| {
        let line = line.trim_start_matches(' ');
        let cells = line.strip_prefix('\t').unwrap_or(line).split('\t');
        let cells = cells.map(|cell| cell.split_whitespace().collect::<Vec<_>>().join(" "));
        cells.collect::<Vec<_>>().join("\t").trim_end().to_owned()
    };
    text.lines().map(line).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}
