//! Splits one row of a table. The `csv` crate accepts any quoting, so that one stray quote
//! swallows the rows after it unnoticed; here it spoils its own line and no other.

use memchr::{memchr2, memchr3};

use crate::reader::{Quoting, TableOptions};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub quoting: Quoting,
}

/// A row's fields. It is reused from row to row.
#[derive(Clone, Default)]
pub(super) struct Row {
    data: Vec<u8>,
    ends: Vec<usize>,
    /// How many bytes it took, with its line break.
    pub used: usize,
    /// How many lines it took.
    pub lines: u64,
    /// It has a quote that is not closed where a field ends. It then has no fields.
    pub is_misquoted: bool,
    /// The same, or one that was taken as a character for that reason.
    pub has_stray_quote: bool,
    /// A space follows its first delimiter, as in prose.
    pub is_spaced: bool,
}

impl Row {
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = &[u8]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(start, end)| &self.data[*start..*end])
    }

    /// How many fields have a value.
    pub(super) fn filled(&self) -> usize {
        self.fields().filter(|field| !field.is_empty()).count()
    }

    /// How many fields there are up to the last that has a value.
    pub(super) fn extent(&self) -> usize {
        self.ends.iter().position(|end| *end == self.data.len()).map_or(0, |last| last + 1)
    }

    pub(super) fn is_blank(&self) -> bool {
        self.data.is_empty() && !self.is_misquoted
    }

    /// Becomes the first row of `bytes`. Gives `None` if that may not be all there yet.
    pub(super) fn split(&mut self, bytes: &[u8], dialect: Dialect, is_last: bool) -> Option<()> {
        let Dialect { delimiter, quoting } = dialect;
        self.data.clear();
        self.ends.clear();
        (self.lines, self.is_misquoted, self.has_stray_quote, self.is_spaced) =
            (1, false, false, false);
        let mut at = 0;
        loop {
            let field = &bytes[at..];
            let padding = field.iter().take_while(|byte| **byte == b' ').count();
            self.is_spaced |= padding > 0 && self.ends.len() == 1;
            let quoted = match field[padding..].strip_prefix(b"\"") {
                Some(inside) if quoting != Quoting::None => {
                    Some(closing(inside, dialect, is_last)?.map(|end| (inside, end)))
                }
                _ => None,
            };
            self.has_stray_quote |= matches!(quoted, Some(None));
            at += match quoted {
                Some(Some((inside, Closing { quote, field_end }))) => {
                    self.unquote(&inside[..quote], quoting);
                    padding + 1 + field_end
                }
                // Such files seldom quote, so a quote in one is just a character.
                Some(None) if ![b'\t', TableOptions::NO_DELIMITER].contains(&delimiter) => {
                    return self.misquoted(bytes, is_last);
                }
                _ => {
                    let end = memchr3(delimiter, b'\n', b'\r', field).unwrap_or(field.len());
                    self.data.extend_from_slice(field[..end].trim_ascii());
                    end
                }
            };
            self.ends.push(self.data.len());
            if bytes.get(at) != Some(&delimiter) {
                self.used = at + line_break(&bytes[at..], is_last)?;
                return Some(());
            }
            at += 1;
        }
    }

    /// Becomes the first line of `bytes`, as a row that could not be split.
    pub(super) fn misquoted(&mut self, bytes: &[u8], is_last: bool) -> Option<()> {
        let end = memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len());
        let used = end + line_break(&bytes[end..], is_last)?;
        *self =
            Self { used, lines: 1, is_misquoted: true, has_stray_quote: true, ..Self::default() };
        Some(())
    }

    fn unquote(&mut self, mut inside: &[u8], quoting: Quoting) {
        let escape = if quoting == Quoting::Backslash { b'\\' } else { b'"' };
        while let Some(at) = memchr3(escape, b'\r', b'\n', inside) {
            self.data.extend_from_slice(&inside[..at]);
            let (byte, length) = match inside[at..] {
                [b'\r', b'\n', ..] => (b'\n', 2),
                [b'\r' | b'\n', ..] => (b'\n', 1),
                [_, escaped @ (b'"' | b'\\'), ..] => (escaped, 2),
                _ => (escape, 1),
            };
            self.data.push(byte);
            self.lines += u64::from(byte == b'\n');
            inside = &inside[at + length..];
        }
        self.data.extend_from_slice(inside);
    }
}

struct Closing {
    quote: usize,
    field_end: usize,
}

/// Where a quoted field ends: `None` if more must be read, `Some(None)` if it does not end well.
fn closing(inside: &[u8], dialect: Dialect, is_last: bool) -> Option<Option<Closing>> {
    let Dialect { delimiter, quoting } = dialect;
    let escape = if quoting == Quoting::Backslash { b'\\' } else { b'"' };
    let mut quote = 0;
    loop {
        let Some(found) = inside.get(quote..).and_then(|rest| memchr2(b'"', escape, rest)) else {
            return is_last.then_some(None);
        };
        quote += found;
        if inside[quote] == b'"' && (escape != b'"' || inside.get(quote + 1) != Some(&b'"')) {
            break;
        }
        quote += 2;
    }
    let field_end =
        quote + 1 + inside[quote + 1..].iter().take_while(|byte| **byte == b' ').count();
    match inside.get(field_end) {
        None if !is_last => None,
        Some(byte) if ![delimiter, b'\n', b'\r'].contains(byte) => Some(None),
        _ => Some(Some(Closing { quote, field_end })),
    }
}

/// The length of the line break that `bytes` starts with, once that is certain.
fn line_break(bytes: &[u8], is_last: bool) -> Option<usize> {
    match bytes {
        [] | [b'\r'] => is_last.then_some(bytes.len()),
        [b'\r', b'\n', ..] => Some(2),
        _ => Some(1),
    }
}
