//! Finds a table's header, as spreadsheets and people write it.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::dialect::{self, SAMPLE, Sample};
use super::row::{Dialect, Row};
use crate::limits::MB;
use crate::reader::TableOptions;
use crate::stream::Flow;

/// The top of a table.
pub(super) struct Top {
    pub dialect: Dialect,
    /// Titles and blank rows, then the header.
    pub rows: Vec<Row>,
}

/// The top of the table that `bytes` starts with, once enough of it was read. `suggested` is the
/// delimiter that its name means. In a sheet, each row is one line.
pub(super) fn find(
    bytes: &[u8],
    flow: Flow,
    options: TableOptions,
    suggested: Option<u8>,
    is_sheet: bool,
) -> Option<Top> {
    let is_last = flow == Flow::Ended;
    let declared = match bytes.strip_prefix(b"\"").unwrap_or(bytes) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter, ..] => Some(*delimiter),
        _ => None,
    };
    let options = TableOptions { delimiter: options.delimiter.or(declared), ..options };
    let Sample { dialect, mut rows } = dialect::guess(bytes, is_last, options, suggested);
    let filled = rows.iter().filter(|row| !row.is_blank()).count();
    // Neither a slow pipe nor very long rows are worth waiting for.
    let needed = if flow == Flow::Running && bytes.len() < MB { SAMPLE } else { 2 };
    if !is_last && filled < needed {
        return None;
    }
    if let Some(line) = options.header_row {
        return up_to_line(bytes, dialect, is_last, line, is_sheet)
            .map(|rows| Top { dialect, rows });
    }
    let skipped = usize::from(declared.is_some()).min(rows.len());
    let header = index(&rows[skipped..]).map_or(rows.len(), |index| skipped + index + 1);
    rows.truncate(header);
    Some(Top { dialect, rows })
}

/// The rows up to the one that holds `line`, once they are all there.
fn up_to_line(
    mut bytes: &[u8],
    dialect: Dialect,
    is_last: bool,
    line: u64,
    is_sheet: bool,
) -> Option<Vec<Row>> {
    let (mut rows, mut lines) = (Vec::new(), 0);
    while lines < line && !(bytes.is_empty() && is_last) {
        let mut row = Row::default();
        row.split(bytes, dialect, is_last)?;
        (bytes, lines) = (&bytes[row.used..], lines + if is_sheet { 1 } else { row.lines });
        rows.push(row);
    }
    Some(rows)
}

/// The commonest number of fields in a row, and how many rows have it.
pub(super) fn usual_width(rows: &[Row]) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    for row in rows.iter().filter(|row| row.filled() > 0) {
        *counts.entry(row.len()).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|(width, count)| (*count, *width)).unwrap_or_default()
}

/// The first row that is not a title, a note or a row of group names above the table.
pub(super) fn index(rows: &[Row]) -> Option<usize> {
    let mut index = first_wide(rows)?;
    while is_note(&rows[index..]) {
        index += 1 + first_wide(&rows[index + 1..])?;
    }
    let is_under_names = index > 0 && names_first_columns(&rows[index - 1], &rows[index]);
    Some(index - usize::from(is_under_names))
}

/// Whether `row` is the header of the data in `next`, though most columns have no name in it.
fn names_first_columns(row: &Row, next: &Row) -> bool {
    let numbers: Vec<_> =
        next.fields().filter(|it| is_quantity(it)).map(|it| (it.len(), it)).collect();
    // Months and sizes name columns too.
    let are_headings = numbers.len() > 1 && numbers.is_sorted_by(|a, b| a < b);
    let has_names = row.filled() > 1 && !is_label(row) && !row.fields().any(is_quantity);
    has_names && row.len() == next.len() && !numbers.is_empty() && !are_headings
}

/// Such as `Customer:` with its value.
fn is_label(row: &Row) -> bool {
    let mut filled = row.fields().filter(|field| !field.is_empty());
    filled.next().is_some_and(|first| first.ends_with(b":"))
        && filled.next().is_some_and(|second| !second.ends_with(b":"))
}

/// Whether the first of `rows` is a remark that happens to have as many delimiters as the header.
fn is_note(rows: &[Row]) -> bool {
    let mut filled = rows.iter().filter(|row| !row.is_blank());
    let (Some(first), Some(next)) = (filled.next(), filled.next()) else { return false };
    let is_comment = |row: &Row| matches!(row.fields().next(), Some([b'#', b' ' | b'#', ..]));
    let has_numbers = |row: &Row| row.fields().any(is_quantity);
    let is_prose = first.is_spaced && !next.is_spaced;
    // NumPy writes its header as a comment.
    let is_header =
        !has_numbers(next) && next.filled() == next.len() && (is_prose || filled.any(has_numbers));
    is_comment(first) && (is_comment(next) || is_header)
}

/// Whether `field` is a number that would not name a column, as a year might.
pub(super) fn is_quantity(field: &[u8]) -> bool {
    let is_year = matches!(field, [b'1' | b'2', _, _, _]) && field.iter().all(u8::is_ascii_digit);
    let is_numeric = field.iter().all(|byte| b"0123456789.,-".contains(byte));
    is_numeric && field.iter().any(u8::is_ascii_digit) && !is_year
}

/// The first row that names most of the table's columns.
fn first_wide(rows: &[Row]) -> Option<usize> {
    let (width, _) = usual_width(rows);
    let usual = || rows.iter().filter(|row| row.len() == width && !row.is_blank());
    let extent = usual().map(Row::extent).max()?;
    let fullest = usual().map(Row::filled).max()?;
    let first_wide = rows.iter().position(|row| !row.is_blank() && row.extent() >= extent)?;
    // Whatever is narrower than the table and set off from it by a blank row is not its header.
    let start = rows[..first_wide].iter().rposition(Row::is_blank).map_or(0, |blank| blank + 1);
    let names_most_columns = |row: &Row| {
        (row.filled() * 2 > fullest || (row.extent() >= extent && row.filled() + 1 >= fullest))
            && !(is_label(row) && row.filled() < fullest)
    };
    Some(
        rows[start..].iter().position(names_most_columns).map_or(first_wide, |found| start + found),
    )
}

/// A distinct name for each column of `header`. A column that has none there gets `None`.
pub(super) fn names(header: &Row) -> Vec<Option<Vec<u8>>> {
    let mut taken: HashSet<Vec<u8>> =
        header.fields().map(|name| name.trim_ascii().into()).collect();
    let mut counts = HashMap::<Vec<u8>, usize>::new();
    let mut distinct = |name: &[u8]| {
        let count = counts.entry(name.into()).or_default();
        loop {
            *count += 1;
            let numbered = [name, format!("_{count}").as_bytes()].concat();
            match *count {
                1 => return Some(name.to_vec()),
                _ if taken.insert(numbered.clone()) => return Some(numbered),
                _ => {}
            }
        }
    };

    let fields = header.fields().map(<[u8]>::trim_ascii);
    fields.map(|name| if name.is_empty() { None } else { distinct(name) }).collect()
}
