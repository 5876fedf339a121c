//! A page's blocks as HTML. Extractors are written against this, so its form must not change.

use std::fmt::Write as _;

use crate::lines::Line;
use crate::table::{Block, Row};

pub(crate) const HEAD: &str =
    "<!doctype html><meta name=\"generator\" content=\"trommel\"><body>\n";
pub(crate) const TAIL: &str = "</body>\n";

pub(crate) fn page(html: &mut String, number: usize, blocks: &[Block]) {
    let mut sizes: Vec<f64> = blocks
        .iter()
        .filter_map(|block| if let Block::Line(line) = block { Some(line.size) } else { None })
        .collect();
    sizes.sort_by(f64::total_cmp);
    // Small print often has more lines than the text proper.
    let usual_size = sizes.get(sizes.len().saturating_sub(1) * 2 / 3).copied().unwrap_or_default();

    let _ = writeln!(html, "<section data-page=\"{number}\">");
    for block in blocks {
        match block {
            Block::Line(own) => line(html, own, usual_size),
            Block::Table(rows) => {
                html.push_str("<table>\n");
                rows.iter().for_each(|own| row(html, own));
                html.push_str("</table>\n");
            }
        }
    }
    html.push_str("</section>\n");
}

fn line(html: &mut String, line: &Line, usual_size: f64) {
    let tag = match line.size / usual_size {
        1.6.. => "h1",
        1.2.. => "h2",
        _ => "p",
    };
    let _ = write!(html, "<{tag} data-y=\"{}\">", points(line.baseline));
    for (index, piece) in line.pieces.iter().enumerate() {
        html.extend((index > 0).then_some(' '));
        let _ = write!(html, "<span data-x=\"{}\">", points(piece.left));
        text(html, &piece.text);
        html.push_str("</span>");
    }
    let _ = writeln!(html, "</{tag}>");
}

fn row(html: &mut String, row: &Row) {
    let _ = write!(html, "<tr data-y=\"{}\">", points(row.baseline));
    for cell in &row.cells {
        let _ = write!(html, "<td data-x=\"{}\"", points(cell.left));
        for (name, count) in [("colspan", cell.columns.len()), ("rowspan", cell.rows)] {
            if count > 1 {
                let _ = write!(html, " {name}=\"{count}\"");
            }
        }
        html.push('>');
        for (index, line) in cell.lines.iter().enumerate() {
            html.extend((index > 0).then_some("<br>"));
            text(html, line);
        }
        html.push_str("</td>");
    }
    html.push_str("</tr>\n");
}

fn points(length: f64) -> i32 {
    length.round() as i32
}

fn text(html: &mut String, text: &str) {
    for letter in text.chars() {
        match letter {
            '&' => html.push_str("&amp;"),
            '<' => html.push_str("&lt;"),
            _ => html.push(letter),
        }
    }
}
