//! Whether an input bears out what a model has read in it.

use serde_json::Value;

use super::checks::{CONVERSIONS, is_in};
use super::field::Field;
use super::source::Source;
use crate::input::Input;

/// Words by which a schema asks for a value that is worked out.
const DERIVATIONS: &[&str] =
    &["total", "sum", "count", "how many", "minutes", "hours", "iso", "code"];

/// The properties of `records` with a value that `input` does not have.
pub fn ungrounded(schema: &Value, input: Input, records: &[Value]) -> Vec<String> {
    let source = Source::new(input);
    let is_grounded = |field: &Field| {
        let is_derived = field.mentions(DERIVATIONS) || field.mentions(CONVERSIONS);
        let mut values = records.iter().flat_map(|record| field.values(record));
        values.all(|it| is_in(&source, it) || field.supplies(it) || (is_derived && it.is_number()))
    };
    Field::all(schema).iter().filter(|it| !is_grounded(it)).map(|it| it.property().into()).collect()
}
