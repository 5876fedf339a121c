//! A second opinion: a model reads a few inputs without seeing the code.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use serde_json::Value;
use trommel_error::counted;
use trommel_read::Kind;
use trommel_vet::{Finding, Severity};

use super::feedback::whereabouts;
use super::trial::Trial;
use crate::Host;
use crate::reading::{Reading, read};

const ID: &str = "cross-check";
const MOST_SHOWN: usize = 5;

pub(super) struct CrossCheck {
    size: usize,
    /// By the number of the input. Taken once, and held against every later attempt.
    readings: Option<Vec<(usize, Reading)>>,
}

pub(super) fn is_its(id: &str) -> bool {
    id.starts_with(ID)
}

impl CrossCheck {
    pub(super) fn new(size: Option<usize>, kind: Kind) -> Self {
        let default = if !kind.is_rows() { 4 } else { 12 };
        Self { size: size.unwrap_or(default), readings: None }
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    /// Has the inputs at `numbers` read, unless some have been already or there is no model.
    pub(super) async fn read(
        &mut self,
        host: &Host,
        trial: &Trial,
        numbers: &[usize],
    ) -> Result<()> {
        let Some(model) = host.model.as_ref() else { return Ok(()) };
        if self.readings.is_some()
            || numbers.is_empty()
            || trial.runner.schema().fields().is_empty()
        {
            return Ok(());
        }
        host.note(format!("cross-checking {}", counted(numbers.len(), "input")));
        // In an order of their own, so that a recording fits however they came to be chosen.
        let mut numbers = numbers.to_vec();
        numbers.sort_by_key(|&number| trial.window.row(number).text());
        let items: Vec<_> = numbers.iter().map(|&number| trial.window.row(number).item()).collect();
        let kind = trial.window.row(0).batch_result.kind;
        let readings = read(model, ID, trial.runner.schema(), kind, &items).await?;
        let usable = numbers.iter().zip(readings).filter_map(|(&number, it)| Some((number, it?)));
        if self.readings.insert(usable.collect()).is_empty() {
            host.warn(
                "the cross-check gave no usable reading, so the code has had no second opinion",
            );
        }
        Ok(())
    }

    /// One question for each property on which the reading and the code differ.
    pub(super) fn disagreements(&self, trial: &Trial) -> Vec<Finding> {
        let mut by_field: BTreeMap<String, Vec<(usize, String)>> = BTreeMap::new();
        for (number, reading) in self.readings.iter().flatten() {
            let row = trial.window.row(*number);
            for difference in
                reading.differences(&row.records()).into_iter().filter(|_| row.fault().is_none())
            {
                let shown =
                    |value: &Value| trommel_error::clip(&value.to_string(), 400).into_owned();
                let (read, coded) = (shown(&difference.expected), shown(&difference.actual));
                let line = format!(
                    "the reading has {read}, the code gives {coded}{}",
                    whereabouts(row, &difference)
                );
                by_field.entry(difference.field).or_default().push((*number, line));
            }
        }
        by_field.into_iter().map(|(field, lines)| question(&field, &lines)).collect()
    }
}

fn question(field: &str, lines: &[(usize, String)]) -> Finding {
    let (id, about) = match field {
        "" => (ID.to_owned(), "which records there are".to_owned()),
        _ => (format!("{ID}:{field}"), format!("`{field}`")),
    };
    let mut message = format!("A second reading, made without the code, disagrees about {about}.");
    for (number, line) in lines.iter().take(MOST_SHOWN) {
        let _ = write!(message, "\n- Input {number}: {line}");
    }
    let inputs = lines.iter().take(MOST_SHOWN).map(|(number, _)| *number).collect();
    Finding { id, severity: Severity::Question, message, inputs }
}
