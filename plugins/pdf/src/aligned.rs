//! Tables whose columns are not drawn, but show in how the pieces of lines line up.

use std::cmp::Reverse;
use std::ops::Range;

use crate::lines::{Line, Piece};
use crate::table::{Block, Cell, Row};

/// With fewer pieces, a line is as likely a label and its value, or two columns of prose.
const FEWEST_COLUMNS: usize = 3;
/// Rows are at most this many times their letters' size apart.
const ROW_GAP: f64 = 3.2;
/// This many lines with fewer pieces, such as wrapped text, may lie between two full rows.
const MOST_SHORT_ROWS: usize = 6;
/// Letters this many times as large as a table's head a new part of the page.
const HEADING_SIZE: f64 = 1.15;

/// `lines`, with each run of those that line up as a table.
pub(crate) fn blocks(mut lines: &[Line]) -> Vec<Block> {
    let mut blocks = Vec::new();
    while !lines.is_empty() {
        let (count, columns) = leading_rows(lines);
        let run;
        (run, lines) = lines.split_at(count);
        match run {
            [line] => blocks.push(Block::Line(line.clone())),
            _ => blocks.push(Block::Table(run.iter().map(|line| row(line, &columns)).collect())),
        }
    }
    blocks
}

/// How many of the first `lines` are rows of one table, or else 1, and that table's columns.
fn leading_rows(lines: &[Line]) -> (usize, Vec<Range<f64>>) {
    let is_full = |line: &Line| line.pieces.len() >= FEWEST_COLUMNS;
    let (mut count, mut known) = (1, Vec::new());
    if !is_full(&lines[0]) {
        return (count, known);
    }
    widen(&mut known, &lines[0]);
    for (index, [above, line]) in lines.array_windows().enumerate() {
        let is_far = line.baseline - above.baseline > ROW_GAP * line.size.max(above.size);
        let is_heading =
            line.pieces.len() == 1 && line.size > HEADING_SIZE * above.size.max(lines[0].size);
        if is_far || is_heading || index + 1 > count + MOST_SHORT_ROWS {
            break;
        }
        let met = line.pieces.iter().filter(|it| !overlapped(&known, it).is_empty()).count();
        if is_full(line) && met * 2 <= line.pieces.len().min(known.len()) {
            break;
        }
        // Two pieces are a row with empty cells, if each is in a column of its own.
        let fits = |piece| overlapped(&known, piece).len() == 1;
        if is_full(line) || matches!(&line.pieces[..], [a, b] if fits(a) && fits(b)) {
            widen(&mut known, line);
            count = index + 2;
        }
    }
    (count, columns(&lines[..count]))
}

fn columns(lines: &[Line]) -> Vec<Range<f64>> {
    // The fullest lines come first, so that a heading over several columns does not join them.
    let mut by_fullness: Vec<_> = lines.iter().collect();
    by_fullness.sort_by_key(|line| Reverse(line.pieces.len()));
    let mut columns = Vec::new();
    by_fullness.into_iter().for_each(|line| widen(&mut columns, line));

    // A heading that is set to the left may miss its numbers that are set to the right.
    let has = |line: &Line, column: &Range<f64>| {
        line.pieces.iter().any(|piece| piece.left < column.end && column.start < piece.right)
    };
    let (head, body) = lines.split_first().expect("a table has a row");
    let in_body = |column: &Range<f64>| body.iter().any(|line| has(line, column));
    let has_words = |column: &Range<f64>| {
        let mut pieces = body.iter().flat_map(|line| &line.pieces);
        pieces.any(|it| column.contains(&it.left) && !it.text.contains(char::is_numeric))
    };
    columns.dedup_by(|right, left| {
        let is_one = !in_body(left) && !has(head, right) && !has_words(right);
        if is_one {
            left.end = right.end;
        }
        is_one
    });
    columns
}

/// Makes room in `columns` for the pieces of `line`.
fn widen(columns: &mut Vec<Range<f64>>, line: &Line) {
    for piece in &line.pieces {
        let found = overlapped(columns, piece);
        match &mut columns[found.clone()] {
            [] => columns.insert(found.start, piece.left..piece.right),
            [column] => *column = column.start.min(piece.left)..column.end.max(piece.right),
            _ => {}
        }
    }
}

/// The columns that `piece` lies in. If there are none, the range starts where one would be.
fn overlapped(columns: &[Range<f64>], piece: &Piece) -> Range<usize> {
    let start = columns.partition_point(|column| column.end < piece.left);
    start..columns.partition_point(|column| column.start <= piece.right).max(start)
}

fn row(line: &Line, columns: &[Range<f64>]) -> Row {
    let mut cells: Vec<Cell> = Vec::new();
    let pad = |cells: &mut Vec<Cell>, end: usize| {
        let start = cells.last().map_or(0, |cell| cell.columns.end);
        cells.extend((start..end).map(|at| Cell::empty(at..at + 1, columns[at].start)));
    };
    for piece in &line.pieces {
        let found = overlapped(columns, piece);
        match cells.last_mut().filter(|cell| found.start < cell.columns.end) {
            Some(cell) => {
                cell.columns.end = cell.columns.end.max(found.end);
                cell.lines[0].extend([" ", &piece.text]);
            }
            None => {
                pad(&mut cells, found.start);
                let lines = vec![piece.text.clone()];
                cells.push(Cell { lines, ..Cell::empty(found, piece.left) });
            }
        }
    }
    pad(&mut cells, columns.len());
    Row { baseline: line.baseline, cells }
}
