//! The values of a line that land in no field.

use std::collections::HashMap;

use serde_json::Value;

use crate::text::{normal, pattern, plain, shape, tally};

/// How many values of each form lines lose anyway, such as a time that the schema does not want.
pub struct UsualLoss(HashMap<String, usize>);

impl UsualLoss {
    /// From lines whose records are right.
    pub fn of<'a>(examples: impl IntoIterator<Item = (&'a str, &'a [Value])>) -> Self {
        let (mut counts, mut lines) = (HashMap::<_, Vec<_>>::new(), 0);
        for (line, records) in examples.into_iter().filter(|(_, records)| !records.is_empty()) {
            lines += 1;
            for (form, count) in tally(lost(line, records).map(shape)) {
                counts.entry(form).or_default().push(count);
            }
        }
        let in_most_lines = |(form, mut counts): (String, Vec<usize>)| {
            counts.sort_unstable_by(|a, b| b.cmp(a));
            Some((form, *counts.get(lines / 2)?))
        };
        Self(counts.into_iter().filter_map(in_most_lines).collect())
    }

    /// A value that `line` loses beyond the usual, while a field of its record is empty.
    pub fn exceeded_by<'a>(&self, line: &'a str, records: &[Value]) -> Option<&'a str> {
        let mut left = self.0.clone();
        let is_beyond = |value: &&str| match left.get_mut(&shape(value)) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => true,
        };
        lost(line, records).find(is_beyond).filter(|_| values(records).any(Value::is_null))
    }
}

fn values(records: &[Value]) -> impl Iterator<Item = &Value> + Clone {
    records.iter().filter_map(Value::as_object).flat_map(|record| record.values())
}

fn taken(records: &[Value]) -> String {
    values(records).map(|value| normal(&plain(value))).collect()
}

fn lost<'a>(line: &'a str, records: &[Value]) -> impl Iterator<Item = &'a str> + use<'a> {
    let taken = taken(records);
    let values = pattern!(r"[\w.@/-]*[0-9](?:[\w.:@/-]*\w)?").find_iter(line).map(|it| it.as_str());
    values.filter(move |value| {
        !normal(value).split_whitespace().all(|word| taken.contains(&format!(" {word} ")))
    })
}

/// Whether every field is filled, and one takes the message or all words are taken. The shape of
/// such a line does not matter.
pub fn is_read_whole(line: &str, records: &[Value]) -> bool {
    let is_message = |text: &str| text.contains(' ') && line.trim_end().ends_with(text.trim_end());
    let is_all_taken = || {
        let taken = taken(records);
        normal(line).split_whitespace().all(|word| taken.contains(&format!(" {word} ")))
    };
    !values(records).any(Value::is_null)
        && (values(records).filter_map(Value::as_str).any(is_message) || is_all_taken())
}
