//! Records as the values of typed columns, which are fixed before the first row.

use anyhow::{Context, Result, anyhow};
use jiff::civil::{Date, date};
use jiff::fmt::temporal::Pieces;
use serde_json::value::RawValue;
use trommel_error::Hint;

use crate::options::Column;
use crate::record::fields;

const EPOCH: Date = date(1970, 1, 1);

pub(crate) fn require_columns(columns: &[Column]) -> Result<()> {
    let first = columns.first().context("a table needs a column, and the schema names no field");
    first.map(drop).hint("list the fields under `properties`")
}

/// The value that the object `json` has for each of `names`.
pub(crate) fn row<'a, 'n>(
    names: impl ExactSizeIterator<Item = &'n str> + Clone,
    json: &'a str,
) -> Result<Vec<&'a RawValue>> {
    let mut row = vec![RawValue::NULL; names.len()];
    for (name, value) in fields(json)? {
        let Some(column) = names.clone().position(|it| it == name) else {
            return Err(anyhow!("a record has the field `{name}`, for which there is no column"))
                .hint("list it under the schema's `properties`, or write to `.jsonl` or `.db`");
        };
        row[column] = value;
    }
    Ok(row)
}

/// JSON Schema takes `5.0` and `1e3` for integers.
pub(crate) fn integer(digits: &str) -> Result<i64> {
    const EXACT: f64 = (1_u64 << 53) as f64;
    let whole = || digits.parse::<f64>().ok().filter(|it| it.abs() <= EXACT).map(|it| it as i64);
    let integer = digits.parse().ok().or_else(whole);
    integer.with_context(|| format!("{digits} does not fit 64 bits")).hint("make the field text")
}

/// Since 1970.
pub(crate) fn days(text: &str) -> Result<i32> {
    Ok((text.parse::<Date>()?.duration_since(EPOCH).as_hours() / 24) as i32)
}

/// Since 1970. By its pieces, as a `Timestamp` ends before 9999-12-31, which stands for "never".
pub(crate) fn microseconds(text: &str) -> Result<i64> {
    let pieces = Pieces::parse(text)?;
    let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    let offset = pieces.to_numeric_offset().with_context(|| format!("`{text}` has no offset"))?;
    let since = local.duration_since(EPOCH.into()).as_micros() as i64;
    Ok(since - i64::from(offset.seconds()) * 1_000_000)
}
