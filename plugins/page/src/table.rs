//! A table's cells by their headings.

use std::collections::BTreeMap;

use crate::Element;

/// Layouts span any number of columns to mean all of them.
const MOST_COLUMNS: usize = 200;

pub(crate) fn rows(table: &Element) -> Vec<BTreeMap<String, Element>> {
    let lines = table.all(":scope > tr, :scope > * > tr");
    // No cell spans past the end of its `thead` or `tbody`.
    let groups = lines.chunk_by(|_, line| !line.is("tr:first-of-type"));
    let grid: Vec<_> = groups.flat_map(grid).collect();
    let is_heading = |line: &&Element| line.is("thead > tr") || line.first("> td").is_none();
    let (head, body) =
        grid.split_at(lines.iter().take_while(is_heading).count().max(1).min(grid.len()));

    let width = grid.iter().map(Vec::len).max().unwrap_or(0);
    let mut names: Vec<String> = Vec::new();
    for column in 0..width {
        let mut parts: Vec<_> =
            head.iter().filter_map(|line| line.get(column)?.as_ref()?.text("")).collect();
        parts.dedup();
        let name =
            if parts.is_empty() { format!("column_{}", column + 1) } else { parts.join(" ") };
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        names.extend([name.clone()].into_iter().chain(numbered).find(|it| !names.contains(it)));
    }
    let named = |line: &Vec<Option<Element>>| {
        names
            .iter()
            .zip(line)
            .filter_map(|(name, cell)| Some((name.clone(), cell.clone()?)))
            .collect()
    };
    body.iter().filter(|line| !line.is_empty()).map(named).collect()
}

/// The cell at each place, which is the same one wherever it spans.
fn grid(lines: &[Element]) -> Vec<Vec<Option<Element>>> {
    let mut grid: Vec<Vec<Option<Element>>> = vec![Vec::new(); lines.len()];
    for (number, line) in lines.iter().enumerate() {
        let mut column = 0;
        for cell in line.all(":scope > td, :scope > th") {
            let span = |name| cell.attr("", name).and_then(|it| it.parse().ok()).unwrap_or(1_usize);
            let rows = Some(span("rowspan")).filter(|rows| *rows > 0).unwrap_or(usize::MAX);
            column += grid[number].iter().skip(column).take_while(|it| it.is_some()).count();
            let end = column.saturating_add(span("colspan").max(1)).min(MOST_COLUMNS.max(column));
            for line in grid.iter_mut().skip(number).take(rows) {
                line.resize(line.len().max(end), None);
                line[column..end].fill(Some(cell.clone()));
            }
            column = end;
        }
    }
    grid
}
