//! The steps of a run, with each attempt's code as a change to the one before.

use std::collections::HashMap;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};
use similar::{ChangeTag, TextDiff};
use trommel_error::clip;
use trommel_journal::Event;

use crate::details::Details;
use crate::text::duration;

/// Enough for any prompt that trommel writes. `--json` has the rest.
const MAX_TEXT_CHARS: usize = 100_000;
const CONTEXT_LINES: usize = 3;

pub(super) fn steps(details: &Details) -> Value {
    let timeline = details.timeline();
    let mut earlier_code = HashMap::new();
    let mut steps = Vec::new();
    for timed in timeline.events {
        let mut step = json!(timed.event);
        for value in step.as_object_mut().into_iter().flat_map(|step| step.values_mut()) {
            if value.is_object() || value.is_array() {
                *value = format!("{value:#}").into();
            }
            if let Value::String(text) = value {
                *text = clip(text, MAX_TEXT_CHARS).into_owned();
            }
        }
        step["offset"] = duration(details.offset(timed)).into();
        match &timed.event {
            Event::Exchange(exchange) => step["took"] = duration(exchange.duration).into(),
            Event::ToolCall(call) => {
                step["took"] = duration(call.duration).into();
                step["status"] = call.observation["status"].clone();
                step["message"] =
                    clip(call.observation["message"].as_str().unwrap_or(""), 400).into();
            }
            Event::Attempt(attempt) => {
                step["took"] = duration(attempt.duration).into();
                if !attempt.code.is_empty()
                    && let Some(earlier) = earlier_code.insert(&attempt.purpose, &attempt.code)
                {
                    step["diff"] = json!({ "hunks": hunks(earlier, &attempt.code) });
                }
            }
            Event::Sample(_) | Event::Note { .. } | Event::Warning { .. } => {}
        }
        steps.push(step);
    }
    json!({ "steps": steps, "left_out": timeline.left_out })
}

#[derive(Serialize)]
struct Line {
    change: &'static str,
    /// In the new code, or in the old for a line that was removed.
    number: usize,
    text: String,
}

fn hunks(old: &str, new: &str) -> Vec<Vec<Line>> {
    let (old, new) = (format!("{}\n", old.trim_end()), format!("{}\n", new.trim_end()));
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&old, &new);
    let line = |change: similar::Change<&str>| Line {
        change: match change.tag() {
            ChangeTag::Equal => "same",
            ChangeTag::Delete => "removed",
            ChangeTag::Insert => "added",
        },
        number: change.new_index().or(change.old_index()).unwrap_or_default() + 1,
        text: change.value().trim_end_matches(['\r', '\n']).to_owned(),
    };
    let hunk = |ops: &Vec<_>| ops.iter().flat_map(|op| diff.iter_changes(op)).map(line).collect();
    diff.grouped_ops(CONTEXT_LINES).iter().map(hunk).collect()
}
