//! Records as CSV rows that a spreadsheet will not run.

use std::borrow::Cow;
use std::io::{Read, Write};

use anyhow::{Error, Result, anyhow};
use trommel_error::{Hint, hinted};

use crate::Column;
use crate::record::{self, Cell, Header};

pub(crate) struct Csv {
    header: Header,
    /// How many columns the header line has.
    declared: usize,
}

impl Csv {
    pub(crate) fn new(columns: &[Column]) -> Self {
        let header = Header::new(columns.iter().map(|column| column.name.clone()));
        Self { header, declared: columns.len() }
    }

    pub(crate) fn header_line(&self) -> Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(self.titles().map(Cow::into_owned))?;
        Ok(writer.into_inner()?)
    }

    pub(crate) fn write(&mut self, lines: &[u8], out: &mut impl Write) -> Result<()> {
        // Rows are gathered first because a CSV writer flushes whatever it wraps.
        let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
        for line in record::lines(lines)? {
            for value in self.header.row(line)? {
                let text = match Cell::of(value)? {
                    Cell::Null => Cow::Borrowed(""),
                    Cell::Text(text) => inert(text),
                    _ => Cow::Borrowed(value.get()),
                };
                writer.write_field(text.as_bytes())?;
            }
            writer.write_record(None::<&[u8]>)?;
        }
        Ok(out.write_all(&writer.into_inner()?)?)
    }

    /// Whether records brought fields that the header line lacks.
    pub(crate) fn is_outgrown(&self) -> bool {
        self.header.names().len() > self.declared
    }

    /// Copies what was written under a header line that has every field.
    pub(crate) fn widen(&self, narrow: impl Read, mut out: impl Write) -> Result<()> {
        out.write_all(&self.header_line()?)?;
        let mut writer = csv::Writer::from_writer(out);
        for row in csv::ReaderBuilder::new().flexible(true).from_reader(narrow).byte_records() {
            let row = row?;
            let cells = row.iter().chain(std::iter::repeat(&[][..]));
            writer.write_record(cells.take(self.header.names().len()))?;
        }
        Ok(writer.flush()?)
    }

    /// Why a file that is only added to cannot be widened.
    pub(crate) fn outgrown(&self) -> Error {
        let name = &self.header.names()[self.declared];
        hinted(
            anyhow!("a record has the field `{name}`, which the header lacks"),
            "list the field in the schema and start a new file, or write to `.jsonl` or `.db`",
        )
    }

    pub(crate) fn check_header(&self, existing: impl Read) -> Result<()> {
        let mut reader = csv::Reader::from_reader(existing);
        let found: Vec<_> = reader.byte_headers()?.iter().map(String::from_utf8_lossy).collect();
        let wanted: Vec<_> = self.titles().collect();
        if found == wanted {
            return Ok(());
        }
        Err(anyhow!(
            "its header is `{}`, but the records have `{}`",
            trommel_error::clip(&found.join(","), 400),
            wanted.join(",")
        ))
        .hint("move the file away to start over, or write to `.db`, which adds columns")
    }

    fn titles(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.header.names().iter().map(|name| inert(name.into()))
    }
}

/// Puts `'` before text that a spreadsheet would take for a formula.
fn inert(text: Cow<'_, str>) -> Cow<'_, str> {
    let is_formula = match text.trim_start().as_bytes() {
        [b'=' | b'@', ..] => true,
        // A lone sign or a signed number computes nothing.
        [b'+' | b'-', rest @ ..] => !rest.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.'),
        _ => false,
    };
    if is_formula || text.starts_with(['\t', '\r']) { format!("'{text}").into() } else { text }
}
