//! Splits one row of a table. The `csv` crate accepts any quoting, so that one stray quote
//! swallows the rows after it unnoticed; here it spoils its own line and no other.

use memchr::{memchr, memchr2, memchr3};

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
    pub(super) fn split(&mut self, bytes: &[u8], delimiter: u8, is_last: bool) -> Option<()> {
        self.data.clear();
        self.ends.clear();
        (self.lines, self.is_misquoted) = (1, false);
        let mut at = 0;
        loop {
            let field = &bytes[at..];
            let padding = field.iter().take_while(|byte| **byte == b' ').count();
            let quoted = match field[padding..].strip_prefix(b"\"") {
                Some(inside) => Some(closing(inside, delimiter, is_last)?.map(|end| (inside, end))),
                None => None,
            };
            at += match quoted {
                Some(Some((inside, Closing { quote, field_end }))) => {
                    self.unquote(&inside[..quote]);
                    padding + 1 + field_end
                }
                // Tab-separated files seldom quote, so a quote in one is just a character.
                Some(None) if delimiter != b'\t' => return self.misquoted(bytes, is_last),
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
        *self = Self { used, lines: 1, is_misquoted: true, ..Self::default() };
        Some(())
    }

    fn unquote(&mut self, mut inside: &[u8]) {
        while let Some(at) = memchr3(b'"', b'\r', b'\n', inside) {
            self.data.extend_from_slice(&inside[..at]);
            let is_quote = inside[at] == b'"';
            self.data.push(if is_quote { b'"' } else { b'\n' });
            self.lines += u64::from(!is_quote);
            inside = &inside[at + 1 + usize::from(is_quote || inside[at..].starts_with(b"\r\n"))..];
        }
        self.data.extend_from_slice(inside);
    }
}

struct Closing {
    quote: usize,
    field_end: usize,
}

/// Where a quoted field ends: `None` if more must be read, `Some(None)` if it does not end well.
fn closing(inside: &[u8], delimiter: u8, is_last: bool) -> Option<Option<Closing>> {
    let mut quote = 0;
    loop {
        let Some(found) = memchr(b'"', &inside[quote..]) else {
            return is_last.then_some(None);
        };
        quote += found;
        if inside.get(quote + 1) != Some(&b'"') {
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
