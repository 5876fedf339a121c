//! What a sheet says by how its cells lie.

use std::ops::Range;

use calamine::Dimensions;
use trommel_sdk::{Result, ensure};

/// Filling merged cells may add this many.
const MOST_FILLED: usize = 10_000_000;

fn filled(row: &[String]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

fn set(row: &mut Vec<String>, column: usize, text: String) {
    row.resize(row.len().max(column + 1), String::new());
    row[column] = text;
}

/// Gives each merged cell's value to all that it covers, unless it is a title or a note. Where the
/// header has groups over its names, the two rows become one.
pub(crate) fn fill_merged(rows: &mut [Vec<String>], merged: &[Dimensions]) -> Result<()> {
    let counts: Vec<usize> = rows.iter().map(|row| filled(row)).collect();
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let header = counts.iter().position(|count| *count > 1);
    let (mut has_groups, mut added) = (false, 0);
    for Dimensions { start, end } in merged {
        let (top, left) = (start.0 as usize, start.1 as usize);
        let Some(text) = rows.get(top).and_then(|row| row.get(left)).filter(|it| !it.is_empty())
        else {
            continue;
        };
        let (text, right) = (text.clone(), (end.1 as usize).clamp(left, width - 1));
        if right > left && counts[top] == 1 {
            continue;
        }
        let bottom = (end.0 as usize).clamp(top, rows.len() - 1);
        added += (bottom - top + 1) * (right - left + 1);
        ensure!(added <= MOST_FILLED, "its merged cells cover more than {MOST_FILLED} cells");
        has_groups |= Some(top) == header && right > left && bottom == top;
        for row in &mut rows[top..=bottom] {
            (left..=right).for_each(|column| set(row, column, text.clone()));
        }
    }
    if let Some([groups, names, ..]) = header.filter(|_| has_groups).map(|top| &mut rows[top..]) {
        join_header(groups, names);
    }
    Ok(())
}

/// Puts each group before the name under it, if `names` is more header and not data.
fn join_header(groups: &mut Vec<String>, names: &mut Vec<String>) {
    let is_year = |name: &str| name.len() == 4 && matches!(name.parse(), Ok(1900..2200));
    let is_name =
        |name: &str| name.is_empty() || name.contains(char::is_alphabetic) || is_year(name);
    let is_own_name = |(group, name): (&String, &String)| {
        !group.is_empty()
            && !name.is_empty()
            && group != name
            && groups.iter().filter(|it| *it == group).count() == 1
    };
    // A value under a lone heading is data.
    if filled(names) < 2
        || !names.iter().all(|it| is_name(it))
        || groups.iter().zip(&*names).any(is_own_name)
    {
        return;
    }
    for (column, group) in std::mem::take(groups).into_iter().enumerate() {
        let name = names.get(column).filter(|name| **name != group).map_or("", String::as_str);
        let joined = format!("{group} {name}").trim().to_owned();
        set(names, column, joined);
    }
}

/// The rows of each table. Another starts where rows share no column with the table above them.
pub(crate) fn tables(rows: &[Vec<String>]) -> Vec<Range<usize>> {
    let mut starts = vec![0];
    let (mut columns, mut count) = (0..0, 0);
    let span = |row: &Vec<String>| row.iter().take_while(|cell| cell.is_empty()).count()..row.len();
    for (index, row) in rows.iter().enumerate().filter(|(_, row)| filled(row) > 1) {
        let is_apart = |row: &Vec<String>| {
            filled(row) > 1 && (span(row).start >= columns.end || span(row).end <= columns.start)
        };
        if count > 1 && is_apart(row) && rows.get(index + 1).is_some_and(is_apart) {
            starts.push(index);
            count = 0;
        }
        let own = span(row);
        columns =
            if count == 0 { own } else { columns.start.min(own.start)..columns.end.max(own.end) };
        count += 1;
    }
    starts.push(rows.len());
    starts.array_windows().map(|&[start, end]| start..end).collect()
}
