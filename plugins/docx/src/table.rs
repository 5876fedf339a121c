//! Where a table's cells lie.

use crate::xml::{self, Node};

/// Word allows 63.
const MOST_COLUMNS: usize = 1000;

pub(crate) struct Cell<'a> {
    /// None for a place that its row leaves out.
    pub content: Option<Node<'a>>,
    start: usize,
    pub columns: usize,
    pub rows: usize,
}

/// The cells of each row, less those that only continue the one above.
pub(crate) fn rows(table: Node<'_>) -> Vec<Vec<Cell<'_>>> {
    let mut rows: Vec<Vec<Cell>> = Vec::new();
    // Where the cells that reach the last row are.
    let mut open: Vec<(usize, usize)> = Vec::new();
    for row in
        members(table, "tr").into_iter().filter(|it| xml::find(*it, &["trPr", "del"]).is_none())
    {
        let count = |node, path: &[&str]| xml::number(node, path).map(|it| it.min(MOST_COLUMNS));
        let left_out = |start| Cell { content: None, start, columns: 1, rows: 1 };
        let mut start = count(row, &["trPr", "gridBefore"]).unwrap_or(0);
        let mut cells: Vec<_> = (0..start).map(left_out).collect();
        let above = std::mem::take(&mut open);
        for node in members(row, "tc") {
            let columns = count(node, &["tcPr", "gridSpan"]).unwrap_or(1).max(1);
            let merge = xml::find(node, &["tcPr", "vMerge"]);
            let continues = merge.is_some_and(|it| xml::attribute(it, "val") != Some("restart"));
            match above.iter().find(|(row, nth)| continues && rows[*row][*nth].start == start) {
                Some(&(row, nth)) => {
                    rows[row][nth].rows += 1;
                    open.push((row, nth));
                }
                None => {
                    open.push((rows.len(), cells.len()));
                    cells.push(Cell { content: Some(node), start, columns, rows: 1 });
                }
            }
            start += columns;
        }
        cells
            .extend((start..start + count(row, &["trPr", "gridAfter"]).unwrap_or(0)).map(left_out));
        rows.push(cells);
    }
    rows
}

/// The children called `tag`, and those that a content control wraps.
fn members<'a>(parent: Node<'a>, tag: &str) -> Vec<Node<'a>> {
    let of_child = |child| match xml::name(child) {
        "sdt" | "sdtContent" | "customXml" => members(child, tag),
        name if name == tag => vec![child],
        _ => Vec::new(),
    };
    parent.children().flat_map(of_child).collect()
}
