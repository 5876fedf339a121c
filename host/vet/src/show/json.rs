//! JSON cut to a budget, by shortening its longest strings and lists first.

use serde_json::Value;

use crate::text::{fit, shorten};

/// More of one string than this teaches nothing about how to extract from it, unless it is
/// the body of a document, which has a budget to match.
const SAMPLE_STRING: usize = 1500;
/// Below this, strings stop making sense.
const SHORTEST_STRING: usize = 48;
/// A list gets one item for this many characters that a string gets.
const CHARACTERS_PER_ITEM: usize = 24;

/// JSON `text` for writing code against.
pub(super) fn sample(text: &str, budget: usize) -> String {
    match serde_json::from_str(text) {
        Ok(_) if text.len() <= budget.min(SAMPLE_STRING) => text.to_owned(),
        Ok(mut value) => {
            // Those of a mail are mostly signatures and relays.
            if let Some(headers) = Value::get_mut(&mut value, "headers") {
                *headers = clipped(headers, SHORTEST_STRING);
            }
            within(&value, SAMPLE_STRING.max(budget / 3), budget)
        }
        Err(_) => shorten(text, budget),
    }
}

/// `value` with strings as long as `budget` allows, and at most `longest`.
pub(super) fn within(value: &Value, longest: usize, budget: usize) -> String {
    let render = |limit| clipped(value, limit).to_string();
    let (mut fits, mut too_long) = (SHORTEST_STRING, longest.min(budget) + 1);
    while fits + 1 < too_long {
        let middle = fits.midpoint(too_long);
        if render(middle).chars().count() <= budget { fits = middle } else { too_long = middle }
    }
    fit(&render(fits), budget)
}

fn clipped(value: &Value, limit: usize) -> Value {
    match value {
        Value::String(text) => shorten(text, limit).into(),
        Value::Array(items) => {
            let kept = items.len().min(limit / CHARACTERS_PER_ITEM);
            let note = (kept < items.len()).then(|| format!("…[{} more]", items.len() - kept));
            items[..kept]
                .iter()
                .map(|item| clipped(item, limit))
                .chain(note.map(Value::from))
                .collect()
        }
        Value::Object(members) => {
            members.iter().map(|(key, item)| (key.clone(), clipped(item, limit))).collect()
        }
        other => other.clone(),
    }
}
