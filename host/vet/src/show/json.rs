//! JSON cut to a budget, by shortening its longest strings and lists first.

use serde_json::Value;

use super::focus::Focus;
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

/// [`within`], once what `focus` does not ask for has been put last and cut short.
pub(super) fn focused(value: &Value, focus: &Focus, longest: usize, budget: usize) -> String {
    within(&pruned(value, focus), longest, budget)
}

/// Whether the JSON `text` has a key that `focus` asks for, other than a name.
pub(super) fn has_focus(text: &str, focus: &Focus) -> bool {
    serde_json::from_str(text).is_ok_and(|value| holds_focus(&value, focus))
}

fn holds_focus(value: &Value, focus: &Focus) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|it| holds_focus(it, focus)),
        // Every breadcrumb has a name.
        Value::Object(members) => members
            .iter()
            .any(|(key, it)| (key != "name" && focus.matches(key)) || holds_focus(it, focus)),
        _ => false,
    }
}

fn pruned(value: &Value, focus: &Focus) -> Value {
    match value {
        _ if focus.is_empty() => value.clone(),
        _ if !holds_focus(value, focus) => clipped(value, SHORTEST_STRING),
        Value::Array(items) => {
            let (wanted, others): (Vec<_>, Vec<_>) =
                items.iter().partition(|it| holds_focus(it, focus));
            let types: Vec<_> = others.iter().filter_map(|it| it["@type"].as_str()).collect();
            let note = (!others.is_empty())
                .then(|| format!("…[{} others cut: {}]", others.len(), types.join(", ")));
            wanted.into_iter().map(|it| pruned(it, focus)).chain(note.map(Value::from)).collect()
        }
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            // Plain values are short, and say what the object is.
            members.sort_by_key(|(key, it)| (it.is_object() || it.is_array(), !focus.matches(key)));
            let kept = |(key, it): (&String, &Value)| {
                (key.clone(), if focus.matches(key) { it.clone() } else { pruned(it, focus) })
            };
            members.into_iter().map(kept).collect()
        }
        other => other.clone(),
    }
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
