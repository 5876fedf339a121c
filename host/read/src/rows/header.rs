//! Finds a table's delimiter and its header, as spreadsheets and people write them.

use std::collections::{BTreeMap, HashSet};

use super::row::Row;
use crate::limits::MB;
use crate::reader::TableOptions;
use crate::stream::Flow;

/// How many rows the delimiter and the header are told from.
const SAMPLE: usize = 64;
/// The last wins a tie: a comma is the likeliest to be part of a value.
const DELIMITERS: [u8; 4] = [b'|', b',', b';', b'\t'];

/// The top of a table.
pub(super) struct Top {
    pub delimiter: u8,
    /// Titles and blank rows, then the header.
    pub rows: Vec<Row>,
}

/// The top of the table that `bytes` starts with, once enough of it was read.
pub(super) fn find(bytes: &[u8], flow: Flow, options: TableOptions) -> Option<Top> {
    let is_last = flow == Flow::Ended;
    let declared = match bytes.strip_prefix(b"\"").unwrap_or(bytes) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter, ..] => Some(*delimiter),
        _ => None,
    };
    let given = options.delimiter.or(declared);
    let (delimiter, mut rows) = DELIMITERS
        .into_iter()
        .filter(|delimiter| given.is_none_or(|given| given == *delimiter))
        .map(|delimiter| (delimiter, sample(bytes, delimiter, is_last)))
        .max_by_key(|(delimiter, rows)| fit(*delimiter, rows))
        .or_else(|| given.map(|delimiter| (delimiter, sample(bytes, delimiter, is_last))))?;
    let filled = rows.iter().filter(|row| !row.is_blank()).count();
    // Neither a slow pipe nor very long rows are worth waiting for.
    let needed = if flow == Flow::Running && bytes.len() < MB { SAMPLE } else { 2 };
    if !is_last && filled < needed {
        return None;
    }
    if let Some(line) = options.header_row {
        return up_to_line(bytes, delimiter, is_last, line).map(|rows| Top { delimiter, rows });
    }
    let skipped = usize::from(declared.is_some()).min(rows.len());
    let header = header_index(&rows[skipped..]).map_or(rows.len(), |index| skipped + index + 1);
    rows.truncate(header);
    Some(Top { delimiter, rows })
}

/// The rows up to the one that holds `line`, once they are all there.
fn up_to_line(mut bytes: &[u8], delimiter: u8, is_last: bool, line: u64) -> Option<Vec<Row>> {
    let (mut rows, mut lines) = (Vec::new(), 0);
    while lines < line && !(bytes.is_empty() && is_last) {
        let mut row = Row::default();
        row.split(bytes, delimiter, is_last)?;
        (bytes, lines) = (&bytes[row.used..], lines + row.lines);
        rows.push(row);
    }
    Some(rows)
}

fn sample(mut bytes: &[u8], delimiter: u8, is_last: bool) -> Vec<Row> {
    let (mut rows, mut filled) = (Vec::new(), 0);
    let mut row = Row::default();
    while filled < SAMPLE && !bytes.is_empty() && row.split(bytes, delimiter, is_last).is_some() {
        bytes = &bytes[row.used..];
        filled += usize::from(!row.is_blank());
        rows.push(row.clone());
    }
    rows
}

/// How well `delimiter` explains `rows`; more is better.
fn fit(delimiter: u8, rows: &[Row]) -> (usize, bool, usize) {
    let (width, agreeing) = usual_width(rows);
    let well_quoted = rows.iter().filter(|row| !row.is_misquoted).count();
    // A single row proves nothing, unless it is the only one.
    if width > 1 && agreeing >= rows.iter().filter(|row| !row.is_blank()).count().min(2) {
        (agreeing, true, well_quoted)
    } else {
        (0, delimiter == b',', 0)
    }
}

/// The commonest number of fields in a row, and how many rows have it.
fn usual_width(rows: &[Row]) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    for row in rows.iter().filter(|row| row.filled() > 0) {
        *counts.entry(row.len()).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|(width, count)| (*count, *width)).unwrap_or_default()
}

/// The first row that is not a title, a note or a row of group names above the table.
fn header_index(rows: &[Row]) -> Option<usize> {
    let (width, _) = usual_width(rows);
    let usual = || rows.iter().filter(|row| row.len() == width && !row.is_blank());
    let extent = usual().map(Row::extent).max()?;
    let fullest = usual().map(Row::filled).max()?;
    let first_wide = rows.iter().position(|row| !row.is_blank() && row.extent() >= extent)?;
    // Whatever is narrower than the table and set off from it by a blank row is not its header.
    let start = rows[..first_wide].iter().rposition(Row::is_blank).map_or(0, |blank| blank + 1);
    let names_most_columns = |row: &Row| {
        row.filled() * 2 > fullest || (row.extent() >= extent && row.filled() + 1 >= fullest)
    };
    Some(
        rows[start..].iter().position(names_most_columns).map_or(first_wide, |found| start + found),
    )
}

/// A distinct name for each column of `header`. A column that has none there gets `None`.
pub(super) fn names(header: &Row) -> Vec<Option<Vec<u8>>> {
    let mut taken: HashSet<Vec<u8>> =
        header.fields().map(|name| name.trim_ascii().into()).collect();
    let mut seen = HashSet::new();
    let mut distinct = |name: &[u8]| {
        if seen.insert(name.to_vec()) {
            return Some(name.to_vec());
        }
        let mut numbered = (2..).map(|count| [name, format!("_{count}").as_bytes()].concat());
        numbered.find(|name| taken.insert(name.clone()))
    };

    let fields = header.fields().map(<[u8]>::trim_ascii);
    fields.map(|name| if name.is_empty() { None } else { distinct(name) }).collect()
}
