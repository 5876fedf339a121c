//! Records as CSV rows that a spreadsheet will not run, and those rows as records again.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::{self, Read, Write};

use anyhow::{Result, anyhow};
use csv::ByteRecord;
use serde_json::{Number, Value};
use trommel_error::{Hint, clip};
use trommel_schema::DataType;

use crate::options::Column;
use crate::record::{self, Cell, Header};

pub(crate) struct Csv {
    header: Header,
    /// How many columns the file's header line has.
    declared: usize,
    /// The schema's fields, and those of them that are numbers.
    fields: Vec<String>,
    numeric: Vec<String>,
    /// Kept, because making one takes longer than a row does.
    writer: csv::Writer<Rows>,
}

/// What a CSV writer has flushed. It lends what it wraps only by shared reference.
#[derive(Default)]
struct Rows(RefCell<Vec<u8>>);

impl Write for Rows {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.get_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Csv {
    pub(crate) fn new(columns: &[Column]) -> Self {
        let is_numeric = |it: &&Column| matches!(it.ty, DataType::Integer | DataType::Number);
        Self {
            header: Header::new(columns.iter().map(|column| column.name.clone())),
            declared: columns.len(),
            fields: columns.iter().map(|column| column.name.clone()).collect(),
            numeric: columns.iter().filter(is_numeric).map(|it| it.name.clone()).collect(),
            writer: csv::WriterBuilder::new().flexible(true).from_writer(Rows::default()),
        }
    }

    /// Takes on the columns of a file that is to be added to. Those that it lacks follow them.
    pub(crate) fn adopt_header(&mut self, existing: impl Read) -> Result<()> {
        let mut reader = csv::Reader::from_reader(existing);
        let titles = reader.byte_headers()?.iter().map(String::from_utf8_lossy);
        let found: Vec<String> = titles.map(|title| without_guard(&title).to_owned()).collect();
        let wanted = self.header.names();
        if !wanted.is_empty() && !wanted.iter().any(|name| found.contains(name)) {
            let (found, wanted) = (found.join(","), wanted.join(","));
            let found = clip(&found, 400);
            return Err(anyhow!("its header is `{found}`, but the records have `{wanted}`"))
                .hint("move the file away to start over");
        }
        self.declared = found.len();
        let wanted = std::mem::replace(&mut self.header, Header::new(found));
        self.header.extend(wanted.names());
        Ok(())
    }

    /// Writes the header line, for every column so far.
    pub(crate) fn declare(&mut self, out: &mut impl Write) -> Result<()> {
        self.declared = self.header.names().len();
        let titles = self.header.names().iter().map(|name| guarded(name.into()).into_owned());
        self.writer.write_record(titles)?;
        self.hand_over(out)
    }

    /// Whether there are fields that the header line lacks.
    pub(crate) fn is_outgrown(&self) -> bool {
        self.header.names().len() > self.declared
    }

    pub(crate) fn write(&mut self, lines: &str, out: &mut impl Write) -> Result<()> {
        lines.lines().try_for_each(|line| self.write_row(line, None))?;
        self.hand_over(out)
    }

    /// Writes `record` in the place of `old`, which keeps the cells of a person's own columns.
    pub(crate) fn update(
        &mut self,
        old: &ByteRecord,
        record: &str,
        out: &mut impl Write,
    ) -> Result<()> {
        self.write_row(record, Some(old))?;
        self.hand_over(out)
    }

    fn write_row(&mut self, record: &str, old: Option<&ByteRecord>) -> Result<()> {
        for (column, value) in self.header.row(record)?.into_iter().enumerate() {
            let is_own = |_: &&[u8]| !self.fields.contains(&self.header.names()[column]);
            match Cell::of(value)? {
                Cell::Null => {
                    let kept = old.and_then(|old| old.get(column)).filter(is_own);
                    self.writer.write_field(kept.unwrap_or_default())?;
                }
                Cell::Text(text) => self.writer.write_field(guarded(text).as_bytes())?,
                _ => self.writer.write_field(value.get())?,
            }
        }
        Ok(self.writer.write_record(None::<&[u8]>)?)
    }

    /// Makes room for the fields of `record`, which is written later.
    pub(crate) fn expect(&mut self, record: &str) -> Result<()> {
        self.header.row(record).map(drop)
    }

    /// Writes `row` as it was read, with a cell for every column.
    pub(crate) fn copy(&mut self, row: &ByteRecord, out: &mut impl Write) -> Result<()> {
        let missing = self.header.names().len().saturating_sub(row.len());
        self.writer.write_record(row.iter().chain(std::iter::repeat_n(&[][..], missing)))?;
        self.hand_over(out)
    }

    fn hand_over(&mut self, out: &mut impl Write) -> Result<()> {
        self.writer.flush()?;
        let mut rows = self.writer.get_ref().0.borrow_mut();
        out.write_all(&rows)?;
        rows.clear();
        Ok(())
    }

    pub(crate) fn record(&self, row: &ByteRecord) -> String {
        let mut record = String::new();
        for (name, cell) in self.header.names().iter().zip(row).filter(|(_, it)| !it.is_empty()) {
            let text = String::from_utf8_lossy(cell);
            if self.numeric.contains(name) && text.parse::<Number>().is_ok() {
                record::push_field(&mut record, name, text);
            } else {
                record::push_field(&mut record, name, Value::from(text));
            }
        }
        record::close(record)
    }
}

/// Puts `'` before text that a spreadsheet would take for a formula.
fn guarded(text: Cow<'_, str>) -> Cow<'_, str> {
    if is_formula(&text) { format!("'{text}").into() } else { text }
}

pub(crate) fn without_guard(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(text)
}

fn is_formula(text: &str) -> bool {
    match text.trim_start().as_bytes() {
        _ if text.starts_with(['\t', '\r']) => true,
        [b'=' | b'@', ..] => true,
        // A lone sign or a signed number computes nothing.
        [b'+' | b'-', rest @ ..] => !rest.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.'),
        _ => false,
    }
}
