//! The rows of CSV and its relatives, as JSON objects keyed by the header.

use anyhow::{Result, anyhow, bail};
use trommel_error::{clip, counted, hinted};
use trommel_text::markup::is_among;

use super::cutter::Cutter;
use super::header::{self, Top, is_quantity};
use super::row::{Dialect, Row};
use super::writer::InputWriter;
use crate::document::{Document, undecodable};
use crate::limits::{MB, ROW_BYTES};
use crate::reader::{Quoting, TableOptions};
use crate::stream::Flow;

#[derive(Default)]
pub(super) struct Table {
    options: TableOptions,
    /// The delimiter that its name or content type means.
    suggested: Option<u8>,
    /// Its rows are counted, and not its lines.
    is_sheet: bool,
    columns: Option<Columns>,
    row: Row,
    object: Vec<u8>,
    has_total: bool,
}

struct Columns {
    dialect: Dialect,
    header: Row,
    /// Each column's name as a JSON string, and whether the header gave it.
    keys: Vec<(String, bool)>,
}

impl Cutter for Table {
    fn cut(&mut self, bytes: &[u8], flow: Flow, writer: &mut InputWriter) -> Result<Option<usize>> {
        if bytes[0] == 0 {
            // A crash leaves these where rows were about to be written.
            return Ok(Some(bytes.iter().take_while(|byte| **byte == 0).count()));
        }
        let Some(Columns { dialect, .. }) = self.columns else {
            return header::find(bytes, flow, self.options, self.suggested, self.is_sheet)
                .map(|top| self.start(top, bytes, writer))
                .transpose();
        };
        let mut split = self.row.split(bytes, dialect, flow == Flow::Ended);
        // Tab-separated files seldom quote.
        if split.is_some() && dialect.delimiter == b'\t' && self.joins_rows(bytes) {
            split = self.row.split(bytes, Dialect { quoting: Quoting::None, ..dialect }, true);
        }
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
    pub(super) fn new(mut options: TableOptions, document: &Document<'_>) -> Self {
        let is_tabbed =
            document.media_type().is_some_and(|it| it.subtype() == "tab-separated-values");
        let suggested = match &*document.extension {
            "tsv" | "tab" => Some(b'\t'),
            "psv" => Some(b'|'),
            _ => is_tabbed.then_some(b'\t'),
        };
        if document.is_converted {
            (options.delimiter, options.quoting) = (Some(b','), Some(Quoting::Double));
        }
        Self { options, suggested, is_sheet: document.is_converted, ..Self::default() }
    }

    fn lines_of(&self, row: &Row) -> u64 {
        if self.is_sheet { row.lines.min(1) } else { row.lines }
    }

    /// Whether the row just split off `bytes` looks like whole rows between two stray quotes.
    fn joins_rows(&self, bytes: &[u8]) -> bool {
        let Some(Columns { dialect, keys, .. }) = &self.columns else { return false };
        if self.row.lines < 2 || keys.len() < 2 || self.options.quoting.is_some() {
            return false;
        }
        let lines = bytes[..self.row.used].split(|byte| b"\r\n".contains(byte));
        lines.filter(|line| !line.is_empty()).all(|line| {
            // The commas of prose have a space after them.
            let cells = || line.split(|byte| *byte == dialect.delimiter);
            cells().count() == keys.len() && !cells().any(|cell| cell.starts_with(b" "))
        })
    }

    /// Takes in the header, and returns how many bytes reach to its end.
    fn start(&mut self, top: Top, bytes: &[u8], writer: &mut InputWriter) -> Result<usize> {
        let Top { dialect, mut rows } = top;
        let used = rows.iter().map(|row| row.used).sum();
        let lines: u64 = rows.iter().map(|row| self.lines_of(row)).sum();
        let header = rows.pop().unwrap_or_default();
        let line = writer.line + lines - self.lines_of(&header);
        writer.line += lines;

        let is_guessed = self.options.header_row.is_none();
        if let Some(wanted) = self.options.header_row.filter(|wanted| *wanted > lines) {
            bail!("it has {}, so its header is not on line {wanted}", counted(lines, "line"));
        }
        let (name, is_one_column) =
            (writer.name().to_string(), dialect.delimiter == TableOptions::NO_DELIMITER);
        let shown = if is_one_column {
            "none".into()
        } else {
            dialect.delimiter.escape_ascii().to_string()
        };
        log::debug!("`{name}` has the delimiter `{shown}` (--delimiter)");
        log::debug!("`{name}` has the quoting `{}` (--quoting)", dialect.quoting.name());
        let next_line = bytes[used..].split(|byte| *byte == b'\n').next().unwrap_or_default();
        if is_one_column
            && self.options.delimiter.is_none()
            && next_line.iter().any(|it| b",;|\t".contains(it))
            && !next_line.starts_with(b"\"")
        {
            writer.warn("it is read as one column; if it has more, name the `--delimiter`");
        }
        log::debug!("`{name}` has its header on line {} (--header-row)", line.min(lines));
        if header.is_misquoted || (is_guessed && rows.last().is_some_and(|row| row.is_misquoted)) {
            let line = line - u64::from(!header.is_misquoted);
            let error = anyhow!("line {line}, which may be the header, has a stray quote");
            return Err(hinted(
                error,
                "a quote inside a quoted field is written twice, unless `--quoting` says otherwise",
            ));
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
        self.columns = Some(Columns { dialect, header, keys });
        Ok(used)
    }

    /// Puts the row that was just split off `bytes`, and returns its length.
    fn put(&mut self, bytes: &[u8], writer: &mut InputWriter) -> usize {
        let (lines, joins_rows) = (self.lines_of(&self.row), self.joins_rows(bytes));
        let Self { columns, row, object, has_total, .. } = self;
        if let Some(columns) = columns
            && !row.is_blank()
        {
            if self.options.header_row == Some(0) {
                let unnamed = columns.keys.len()..row.len();
                columns.keys.extend(unnamed.map(|index| (unnamed_key(index), true)));
            }
            let raw = bytes[..row.used].trim_ascii_end();
            let joined = joins_rows.then(|| {
                format!("quotes join {lines} lines that each look like a row; say how to read them with `--quoting`")
            });
            match joined.or_else(|| columns.flaw(row, raw)) {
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
        writer.line += lines;
        row.used
    }
}

fn unnamed_key(index: usize) -> String {
    format!("\"column_{}\"", index + 1)
}

/// Whether `row` starts like the sum that a spreadsheet has under its data.
fn is_total(row: &Row) -> bool {
    let first = row.fields().find(|field| !field.is_empty()).unwrap_or_default();
    let first = first.strip_suffix(b":").unwrap_or(first);
    is_among(first, &["total", "totals", "subtotal", "grand total", "sum"])
}

impl Columns {
    fn flaw(&self, row: &Row, raw: &[u8]) -> Option<String> {
        if row.is_misquoted {
            return Some(
                "it has a quote that is not closed at the end of its field; see `--quoting`".into(),
            );
        }
        if raw.contains(&0) && raw.array_windows().any(|run| *run == [0; 4]) {
            return Some("it holds a run of NUL bytes".into());
        }
        let width = self.header.extent();
        if row.len() < width || row.extent() > self.keys.len() {
            let fields = counted(row.len(), "field");
            return Some(format!("it has {fields}, and the header has {width}"));
        }
        // Files that were joined may each have had a byte order mark.
        let unmarked = row.fields().map(|it| it.strip_prefix(b"\xef\xbb\xbf").unwrap_or(it));
        let repeats = unmarked.eq(self.header.fields());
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
