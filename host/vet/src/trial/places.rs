//! Where in a page a record's numbers stand.

use serde_json::Value;

use super::source::{Anchor, Source, key};
use crate::input::Input;

/// For each number of `record`, the first kind of element that shows it.
///
/// They differ between a page with one price and one where that price is struck out.
pub fn number_places(input: Input, record: &Value) -> Vec<Option<String>> {
    let values = record.as_object().into_iter().flat_map(|it| it.values());
    let numbers: Vec<_> = values.filter(|it| it.is_number()).collect();
    if numbers.is_empty() {
        return Vec::new();
    }
    let source = Source::new(input);
    let place = |number| {
        let mut anchors = source.anchors_of(key(number)).iter();
        anchors.find(|it| it.name().is_none() && it.is_specific()).map(Anchor::to_string)
    };
    numbers.into_iter().map(place).collect()
}
