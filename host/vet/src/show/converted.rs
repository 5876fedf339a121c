//! A document that a reader made into a page. Each of its lines says something of its own, so none
//! is left out for looking like another.

use crate::text::shorten;

/// How many of a long table's rows are shown at its start and at its end, in the order tried.
const ROWS_KEPT: [(usize, usize); 3] = [(40, 10), (12, 4), (6, 2)];

/// `html`, which has a block or a row on each line, in at most `budget` characters.
pub(super) fn abridge(html: &str, budget: usize) -> String {
    let lines: Vec<&str> = html.lines().skip(1).collect();
    let is_row = |line: &str| line.starts_with("<tr");
    let mut text = String::new();
    for (first, last) in ROWS_KEPT {
        text.clear();
        for run in lines.chunk_by(|a, b| is_row(a) && is_row(b)) {
            match run.len().checked_sub(first + last + 1) {
                Some(1..) => {
                    let note = format!("<!-- {} more rows -->", run.len() - first - last);
                    text +=
                        &[&run[..first], &[&note], &run[run.len() - last..]].concat().join("\n");
                }
                _ => text += &run.join("\n"),
            }
            text.push('\n');
        }
        if text.chars().count() <= budget {
            break;
        }
    }
    shorten(text.trim_end(), budget)
}
