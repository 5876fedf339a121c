//! Cells as text, in one spelling however they are formatted.

use std::collections::BTreeSet;

use calamine::{Data, ExcelDateTime};

const MIDNIGHT: &str = "T00:00:00";
const DAY_MILLISECONDS: f64 = 86_400_000.0;

/// The cells of a sheet.
#[derive(Default)]
pub(crate) struct Texts {
    rows: Vec<Vec<String>>,
    /// The cells that hold a date with no time of day.
    dates: Vec<(usize, usize)>,
    /// The columns in which some date has one.
    timed: BTreeSet<usize>,
}

impl Texts {
    pub(crate) fn put(&mut self, (row, column): (u32, u32), value: &Data) {
        let (row, column, mut text) = (row as usize, column as usize, text(value));
        if text.is_empty() {
            return;
        }
        if matches!(value, Data::DateTime(_) | Data::DateTimeIso(_)) && text.find('-') == Some(4) {
            text.truncate(text.strip_suffix(MIDNIGHT).map_or(text.len(), str::len));
            if text.contains('T') {
                self.timed.insert(column);
            } else {
                self.dates.push((row, column));
            }
        }
        self.rows.resize(self.rows.len().max(row + 1), Vec::new());
        let cells = &mut self.rows[row];
        cells.resize(cells.len().max(column + 1), String::new());
        cells[column] = text;
    }

    /// Midnight is written out among other times, so that a column has one form.
    pub(crate) fn into_rows(mut self) -> Vec<Vec<String>> {
        for (row, column) in self.dates.into_iter().filter(|(_, it)| self.timed.contains(it)) {
            self.rows[row][column].push_str(MIDNIGHT);
        }
        self.rows
    }
}

fn text(value: &Data) -> String {
    match value {
        Data::Empty => String::new(),
        Data::String(text) => text.trim().into(),
        // As pandas and csvkit export them.
        Data::Bool(true) => "True".into(),
        Data::Bool(false) => "False".into(),
        Data::Int(number) => number.to_string(),
        Data::Float(number) if number.fract() == 0.0 => number.to_string(),
        // A spreadsheet shows 15 digits, so that 0.1 + 0.2 is 0.3.
        Data::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        Data::DateTime(moment) => date(moment),
        Data::DateTimeIso(text) => text.clone(),
        Data::DurationIso(text) => iso_duration(text).map_or_else(|| text.clone(), clock),
        Data::Error(error) => error.to_string(),
    }
}

fn date(moment: &ExcelDateTime) -> String {
    let milliseconds = moment.as_f64() * DAY_MILLISECONDS;
    if moment.is_duration() || moment.as_f64() < 1.0 {
        return clock(milliseconds);
    }
    let (year, month, day, hours, minutes, seconds, rest) = moment.to_ymd_hms_milli();
    let seconds = (f64::from(hours) * 60.0 + f64::from(minutes)) * 60.0 + f64::from(seconds);
    format!("{year:04}-{month:02}-{day:02}T{}", clock(seconds * 1000.0 + f64::from(rest)))
}

/// The milliseconds in the like of `PT04H14M00S`.
fn iso_duration(text: &str) -> Option<f64> {
    let (hours, rest) = text.strip_prefix("PT")?.split_once('H')?;
    let (minutes, seconds) = rest.strip_suffix('S')?.split_once('M')?;
    let [hours, minutes, seconds] = [hours, minutes, seconds].map(|it| it.parse::<f64>().ok());
    Some(((hours? * 60.0 + minutes?) * 60.0 + seconds?) * 1000.0)
}

/// `HH:MM:SS`, with milliseconds if there are any.
fn clock(milliseconds: f64) -> String {
    let (sign, all) =
        (if milliseconds < 0.0 { "-" } else { "" }, milliseconds.abs().round() as u64);
    let (hours, minutes, seconds) = (all / 3_600_000, all / 60_000 % 60, all / 1000 % 60);
    let fraction = if all % 1000 == 0 { String::new() } else { format!(".{:03}", all % 1000) };
    format!("{sign}{hours:02}:{minutes:02}:{seconds:02}{fraction}")
}
