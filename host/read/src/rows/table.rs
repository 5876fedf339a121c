//! The rows of CSV and its relatives, as JSON objects keyed by the header.

use anyhow::{Result, anyhow, bail};
use trommel_error::{clip, counted, hinted};

use super::cutter::Cutter;
use super::header::{self, Top};
use super::row::Row;
use super::writer::InputWriter;
use crate::document::undecodable;
use crate::limits::{MB, ROW_BYTES};
use crate::markup::is_among;
use crate::reader::TableOptions;
use crate::stream::Flow;

#[derive(Default)]
pub(super) struct Table {
    options: TableOptions,
    columns: Option<Columns>,
    row: Row,
    object: Vec<u8>,
    has_total: bool,
}

struct Columns {
    delimiter: u8,
    header: Row,
    /// Each column's name as a JSON string, and whether the header gave it.
    keys: Vec<(String, bool)>,
}

impl Cutter for Table {
    fn cut(&mut self, bytes: &[u8], flow: Flow, writer: &mut InputWriter) -> Result<Option<usize>> {
        let Some(columns) = &self.columns else {
            return header::find(bytes, flow, self.options)
                .map(|top| self.start(top, bytes, writer))
                .transpose();
        };
        let split = self.row.split(bytes, columns.delimiter, flow == Flow::Ended);
        Ok(split.map(|()| self.put(bytes, writer)))
    }

    fn cut_overlong(&mut self, bytes: &[u8], writer: &mut InputWriter) -> Result<usize> {
        if self.columns.is_none() || self.row.misquoted(bytes, false).is_none() {
            let (line, limit) = (writer.line, ROW_BYTES / MB);
            let error = anyhow!("the row on line {line} is longer than {limit} MB, the limit");
            return Err(hinted(error, "pass `--as` if this is not a table"));
        }
        Ok(self.put(bytes, writer))
    }
}

impl Table {
    pub(super) fn new(options: TableOptions) -> Self {
        Self { options, ..Self::default() }
    }

    /// Takes in the header, and returns how many bytes reach to its end.
    fn start(&mut self, top: Top, bytes: &[u8], writer: &mut InputWriter) -> Result<usize> {
        let Top { delimiter, mut rows } = top;
        let used = rows.iter().map(|row| row.used).sum();
        let lines: u64 = rows.iter().map(|row| row.lines).sum();
        let header = rows.pop().unwrap_or_default();
        let line = writer.line + lines - header.lines;
        writer.line += lines;

        let is_guessed = self.options.header_row.is_none();
        if let Some(wanted) = self.options.header_row.filter(|wanted| *wanted > lines) {
            bail!("it has {}, so its header is not on line {wanted}", counted(lines, "line"));
        }
        let (name, shown) = (writer.name().to_string(), char::from(delimiter).escape_default());
        log::debug!("`{name}` has the delimiter `{shown}` (--delimiter)");
        log::debug!("`{name}` has its header on line {} (--header-row)", line.min(lines));
        if header.is_misquoted || (is_guessed && rows.last().is_some_and(|row| row.is_misquoted)) {
            let line = line - u64::from(!header.is_misquoted);
            let error = anyhow!("line {line}, which may be the header, has a stray quote");
            return Err(hinted(error, "a quote inside a quoted field is written twice"));
        }
        let above = String::from_utf8_lossy(&bytes[..used - header.used]);
        let mut titles = above.lines().filter(|title| title.contains(char::is_alphanumeric));
        if let Some(title) =
            titles.find(|title| is_guessed && !title.to_lowercase().contains("sep="))
        {
            let title = clip(title, 40);
            writer.warn(format_args!("line {line} is taken as the header, passing over `{title}`"));
        }
        if is_guessed && header.fields().any(is_quantity) {
            writer.warn(format_args!(
                "line {line} is taken as the header, though it looks like data"
            ));
        }
        let mut keys = Vec::new();
        for (index, name) in header::names(&header).into_iter().enumerate() {
            keys.push(match name.map(String::from_utf8) {
                Some(Ok(name)) => (serde_json::to_string(&name)?, true),
                Some(Err(_)) => return Err(anyhow!(undecodable(encoding_rs::UTF_8))),
                None => (unnamed_key(index), false),
            });
        }
        self.columns = Some(Columns { delimiter, header, keys });
        Ok(used)
    }

    /// Puts the row that was just split off `bytes`, and returns its length.
    fn put(&mut self, bytes: &[u8], writer: &mut InputWriter) -> usize {
        let Self { columns, row, object, has_total, .. } = self;
        if let Some(columns) = columns
            && !row.is_blank()
        {
            if self.options.header_row == Some(0) {
                let unnamed = columns.keys.len()..row.len();
                columns.keys.extend(unnamed.map(|index| (unnamed_key(index), true)));
            }
            let raw = bytes[..row.used].trim_ascii_end();
            match columns.flaw(row) {
                None if raw.len() <= ROW_BYTES && columns.write(row, object).is_some() => {
                    writer.put(object, None);
                    if is_total(row) && !std::mem::replace(has_total, true) {
                        writer.warn(format_args!(
                            "line {} looks like a total, and is read as a row",
                            writer.line
                        ));
                    }
                }
                // The writer finds what is wrong with a row that is too long or not text.
                flaw => writer.put(raw, flaw),
            }
        }
        writer.line += row.lines;
        row.used
    }
}

fn unnamed_key(index: usize) -> String {
    format!("\"column_{}\"", index + 1)
}

/// Whether `field` is a number that would not name a column, as a year might.
fn is_quantity(field: &[u8]) -> bool {
    let is_year = matches!(field, [b'1' | b'2', _, _, _]) && field.iter().all(u8::is_ascii_digit);
    let is_numeric = field.iter().all(|byte| b"0123456789.,-".contains(byte));
    is_numeric && field.iter().any(u8::is_ascii_digit) && !is_year
}

/// Whether `row` starts like the sum that a spreadsheet has under its data.
fn is_total(row: &Row) -> bool {
    let first = row.fields().find(|field| !field.is_empty()).unwrap_or_default();
    let first = first.strip_suffix(b":").unwrap_or(first);
    is_among(first, &["total", "totals", "subtotal", "grand total", "sum"])
}

impl Columns {
    fn flaw(&self, row: &Row) -> Option<String> {
        if row.is_misquoted {
            return Some("it has a quote that is not closed at the end of its field".into());
        }
        let width = self.header.extent();
        if row.len() < width || row.extent() > self.keys.len() {
            let fields = counted(row.len(), "field");
            return Some(format!("it has {fields}, and the header has {width}"));
        }
        let repeats = row.fields().eq(self.header.fields());
        repeats.then(|| "it repeats the header".into())
    }

    /// Writes `row` as JSON, if it is text. A column with neither name nor value is left out.
    fn write(&self, row: &Row, object: &mut Vec<u8>) -> Option<()> {
        object.clear();
        for ((key, is_named), field) in self.keys.iter().zip(row.fields()) {
            if *is_named || !field.is_empty() {
                object.push(if object.is_empty() { b'{' } else { b',' });
                object.extend_from_slice(key.as_bytes());
                object.push(b':');
                serde_json::to_writer(&mut *object, str::from_utf8(field).ok()?).ok()?;
            }
        }
        object.push(b'}');
        Some(())
    }
}
