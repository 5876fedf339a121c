//! A second opinion: a model reads a few inputs without seeing the code.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::Result;
use serde_json::Value;
use trommel_error::counted;
use trommel_read::Kind;
use trommel_vet::{Difference, Finding, Severity};

use super::AuthoringTask;
use super::feedback::whereabouts;
use super::trial::Trial;
use crate::Host;
use crate::reading::{Reading, read};
use crate::sites::Group;

const ID: &str = "cross-check";
/// For one property: of pages, and of lines, where each may be of another shape.
const MOST_SHOWN: [usize; 2] = [5, 18];
/// How many message shapes are read.
const MOST_SHAPES: usize = 240;

pub(super) struct CrossCheck {
    size: usize,
    /// No size was asked for, so each message shape is read too.
    covers_shapes: bool,
    /// Those that the task brought.
    given: Vec<(usize, Reading)>,
    /// By the number of the input. Taken once, and held against every later attempt.
    readings: Option<Vec<(usize, Reading)>>,
}

pub(super) fn is_its(id: &str) -> bool {
    id.starts_with(ID)
}

impl CrossCheck {
    pub(super) fn new(size: Option<usize>, task: &AuthoringTask) -> Self {
        let default = if !task.kind.is_rows() { 4 } else { 12 };
        let number = |text: &str| task.inputs.iter().position(|it| it.text == text);
        let given = task.readings.iter().filter_map(|(text, it)| Some((number(text)?, it.clone())));
        let covers_shapes = size.is_none() && task.kind == Kind::Lines;
        Self {
            size: size.unwrap_or(default),
            covers_shapes,
            given: given.collect(),
            readings: None,
        }
    }

    fn all(&self) -> impl Iterator<Item = &(usize, Reading)> {
        self.given.iter().chain(self.readings.iter().flatten())
    }

    /// The inputs to read: those that are `worth` it, and one of each other site or shape.
    fn choose(&self, task: &AuthoringTask, trial: &Trial, worth: &[usize]) -> Vec<usize> {
        let is_open = |it: &&Group| !it.is_checked && !self.has_read(it);
        let has = |group: &Group, at: &usize| group.positions.binary_search(at).is_ok();
        let mut numbers = if self.given.is_empty() { worth.to_vec() } else { Vec::new() };
        let mut open: Vec<_> = task.groups.iter().filter(is_open).collect();
        if task.is_across_sites() {
            numbers.retain(|at| open.extract_if(.., |group| has(group, at)).count() > 0);
        } else if self.covers_shapes {
            open.retain(|group| !numbers.iter().any(|at| has(group, at)));
            // The last is the least likely to have been shown.
            let lasts = open.iter().filter_map(|it| {
                it.positions.iter().rfind(|&&at| trial.window.row(at).fault().is_none())
            });
            numbers.extend(lasts.take(MOST_SHAPES));
        }
        numbers
    }

    fn has_read(&self, group: &Group) -> bool {
        self.first_read(group).is_some()
    }

    fn first_read(&self, group: &Group) -> Option<usize> {
        self.all().map(|(number, _)| *number).find(|it| group.positions.binary_search(it).is_ok())
    }

    /// The groups of `task`. One is checked if it was read, and none of the `open` findings is
    /// about its reading.
    pub(super) fn checked(
        &self,
        task: &AuthoringTask,
        trial: &Trial,
        open: &[Finding],
    ) -> Vec<Group> {
        let is_disputed = |group: &Group| {
            let own =
                self.all().filter(|(number, _)| group.positions.binary_search(number).is_ok());
            own.into_iter().any(|(number, reading)| {
                let row = trial.window.row(*number);
                let is_open = |field: &str| open.iter().any(|it| it.id == id(field));
                row.fault().is_some()
                    || reading.differences(&row.records()).iter().any(|it| is_open(&it.field))
            })
        };
        let checked = |it: &Group| Group {
            is_checked: it.is_checked || (self.has_read(it) && !is_disputed(it)),
            read: self.first_read(it).map(|at| trial.window.row(at).origin().to_string()),
            ..it.clone()
        };
        task.groups.iter().map(checked).collect()
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    /// Has some inputs read, unless some have been already or there is no model.
    pub(super) async fn read(
        &mut self,
        host: &Host,
        task: &AuthoringTask,
        trial: &Trial,
        worth: &[usize],
    ) -> Result<()> {
        let Some(model) = host.model.as_ref() else { return Ok(()) };
        let mut numbers = self.choose(task, trial, worth);
        if self.readings.is_some()
            || numbers.is_empty()
            || trial.runner.schema().fields().is_empty()
        {
            return Ok(());
        }
        host.note(format!("cross-checking {}", counted(numbers.len(), "input")));
        // In an order of their own, so that a recording fits however they came to be chosen.
        numbers.sort_by_key(|&number| trial.window.row(number).text());
        let items: Vec<_> = numbers.iter().map(|&number| trial.window.row(number).item()).collect();
        let readings = read(model, ID, trial.runner.schema(), task.kind, &items).await?;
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
        for (number, reading) in self.all().filter(|(number, _)| *number < trial.window.len()) {
            let row = trial.window.row(*number);
            for difference in
                reading.differences(&row.records()).into_iter().filter(|_| row.fault().is_none())
            {
                let shown =
                    |value: &Value| trommel_error::clip(&value.to_string(), 400).into_owned();
                let [read, coded] = from_first_difference(&difference).map(|it| shown(&it));
                let line = format!(
                    "the reading has {read}, the code gives {coded}{}",
                    whereabouts(row, &difference)
                );
                by_field.entry(difference.field).or_default().push((*number, line));
            }
        }
        let most = MOST_SHOWN[usize::from(trial.runner.kind().is_rows())];
        by_field
            .into_iter()
            .map(|(field, lines)| question(&field, &lines[..lines.len().min(most)]))
            .collect()
    }
}

/// Both values. Lists start where they part, or they would be clipped before that.
fn from_first_difference(Difference { expected, actual, .. }: &Difference) -> [Value; 2] {
    let pairs =
        expected.as_array().into_iter().flatten().zip(actual.as_array().into_iter().flatten());
    let same = pairs.take_while(|(a, b)| a == b).count();
    [expected, actual].map(|value| match value.as_array().filter(|_| same > 1) {
        Some(items) => {
            [format!("…{same} equal items").into()].iter().chain(&items[same..]).cloned().collect()
        }
        None => value.clone(),
    })
}

fn id(field: &str) -> String {
    if field.is_empty() { ID.into() } else { format!("{ID}:{field}") }
}

fn question(field: &str, lines: &[(usize, String)]) -> Finding {
    let about =
        if field.is_empty() { "which records there are".into() } else { format!("`{field}`") };
    let mut message = format!("A second reading, made without the code, disagrees about {about}.");
    for (number, line) in lines {
        let _ = write!(message, "\n- Input {number}: {line}");
    }
    let inputs = lines.iter().map(|(number, _)| *number).collect();
    Finding { id: id(field), severity: Severity::Question, message, inputs }
}
