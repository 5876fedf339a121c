//! What a page is laid out as.

use std::ops::Range;

use crate::lines::Line;

pub(crate) enum Block {
    Line(Line),
    /// It has a row.
    Table(Vec<Row>),
}

pub(crate) struct Row {
    pub baseline: f64,
    /// With those that reach down from above, they cover every column.
    pub cells: Vec<Cell>,
}

pub(crate) struct Cell {
    pub columns: Range<usize>,
    pub rows: usize,
    pub left: f64,
    pub lines: Vec<String>,
}

impl Block {
    pub(crate) fn top(&self) -> f64 {
        match self {
            Self::Line(line) => line.baseline,
            Self::Table(rows) => rows[0].baseline,
        }
    }
}

impl Cell {
    pub(crate) fn empty(columns: Range<usize>, left: f64) -> Self {
        Self { columns, rows: 1, left, lines: Vec::new() }
    }
}
