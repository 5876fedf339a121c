//! Tells how a table separates and quotes its cells.

use super::header::{self, is_quantity};
use super::row::{Dialect, Row};
use crate::reader::{Quoting, TableOptions};

/// How many rows the dialect and the header are told from.
pub(super) const SAMPLE: usize = 64;
/// The last wins a tie: a comma is the likeliest to be part of a value.
const DELIMITERS: [u8; 4] = [b'|', b',', b';', b'\t'];

/// The first rows of a table, in some dialect.
pub(super) struct Sample {
    pub dialect: Dialect,
    pub rows: Vec<Row>,
}

/// The dialect that explains `bytes` best. `suggested` is the delimiter that the file's name means.
pub(super) fn guess(
    bytes: &[u8],
    is_last: bool,
    options: TableOptions,
    suggested: Option<u8>,
) -> Sample {
    let sample = |delimiter| Sample::quoted_best(bytes, delimiter, options.quoting, is_last);
    if let Some(delimiter) = options.delimiter {
        return sample(delimiter);
    }
    let samples = DELIMITERS.map(sample);
    let splits_first = |it: &&Sample| it.filled().next().is_some_and(|row| row.len() > 1);
    let named = samples.iter().find(|it| Some(it.dialect.delimiter) == suggested);
    let usual = named.unwrap_or(&samples[1]);
    let fitting = samples.iter().filter_map(|it| {
        Some((it.fit(named.is_some_and(|named| named.dialect == it.dialect))?, it))
    });
    let best = match fitting.max_by_key(|(fit, _)| *fit) {
        Some((_, best)) => Some(best),
        // The header has columns, though its rows are damaged.
        None => [usual].into_iter().chain(samples.iter().rev()).find(splits_first),
    };
    sample(best.map_or(TableOptions::NO_DELIMITER, |best| best.dialect.delimiter))
}

impl Sample {
    fn new(mut bytes: &[u8], dialect: Dialect, is_last: bool) -> Self {
        let (mut rows, mut filled) = (Vec::new(), 0);
        let mut row = Row::default();
        while filled < SAMPLE && !bytes.is_empty() && row.split(bytes, dialect, is_last).is_some() {
            bytes = &bytes[row.used..];
            filled += usize::from(!row.is_blank());
            rows.push(row.clone());
        }
        Self { dialect, rows }
    }

    /// With doubled quotes, unless backslashes before them explain more rows.
    fn quoted_best(bytes: &[u8], delimiter: u8, stated: Option<Quoting>, is_last: bool) -> Self {
        let with = |quoting| Self::new(bytes, Dialect { delimiter, quoting }, is_last);
        let usual = with(stated.unwrap_or(Quoting::Double));
        let seen = &bytes[..usual.rows.iter().map(|row| row.used).sum()];
        if stated.is_some() || memchr::memmem::find(seen, b"\\\"").is_none() {
            return usual;
        }
        let faults = |sample: &Self| {
            let (width, _) = header::usual_width(&sample.rows);
            sample.filled().filter(|row| row.len() != width || row.has_stray_quote).count()
        };
        let other = with(Quoting::Backslash);
        if faults(&other) < faults(&usual) { other } else { usual }
    }

    fn filled(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| !row.is_blank())
    }

    /// How well its delimiter explains the rows, if it does at all; more is better.
    fn fit(&self, is_suggested: bool) -> Option<(bool, bool, usize, bool, usize)> {
        let ((width, agreeing), count) = (header::usual_width(&self.rows), self.filled().count());
        // A single row proves nothing, unless it is the only one.
        if width < 2 || agreeing < count.min(2) {
            return None;
        }
        let index = header::index(&self.rows)?;
        let header = &self.rows[index];
        let has_names = !header.fields().any(is_quantity);
        // `name` over `Doe, Jane`, or `price` over `1,5`, is one column and no title.
        let is_name = |row: &Row| {
            row.len() == 1 && row.fields().flatten().filter(|it| **it == b' ').count() < 2
        };
        if index == 1 && is_name(&self.rows[0]) && !is_suggested {
            let has_numbers = self.filled().skip(2).any(|row| row.fields().any(is_quantity));
            if !has_names || (header.is_spaced && !has_numbers) {
                return None;
            }
        }
        let well_quoted = self.filled().filter(|row| !row.is_misquoted).count();
        Some((
            is_suggested,
            has_names && agreeing * 2 >= count,
            agreeing,
            !header.is_spaced,
            well_quoted,
        ))
    }
}
