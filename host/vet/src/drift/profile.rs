//! What an extractor's output is like, in a few counts for each field.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::input::Outcome;
use crate::text::{TAG, has_digit, has_letter, outline, pattern, plain};

/// Records with free-form keys would otherwise make a profile grow without end.
const MOST_FIELDS: usize = 200;
const MOST_SHAPES: usize = 8;
/// A longer outline is that of prose, and only its kind is kept.
const LONGEST_SHAPE: usize = 20;
/// How much of a value decides its shape.
const SHAPED_BYTES: usize = 256;

/// The output of an accepted extractor, to hold later output against. It has no values in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    pub(super) inputs: u64,
    pub(super) skipped: u64,
    pub(super) failed: u64,
    pub(super) records: u64,
    /// Inputs with more than one record.
    pub(super) listings: u64,
    /// Whether its fields have `changes`, `garbled` and `magnitudes`. The first release's do not.
    #[serde(default)]
    pub(super) is_detailed: bool,
    /// By the names that lead to a plain value, joined by dots.
    pub(super) fields: BTreeMap<String, FieldProfile>,
}

/// Each count is of records; a list is represented by its first item.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct FieldProfile {
    pub(super) filled: u64,
    pub(super) distinct: u64,
    /// Lists with more than one item.
    pub(super) several: u64,
    /// By the power of two at or below the length.
    pub(super) lengths: BTreeMap<String, u64>,
    pub(super) shapes: BTreeMap<String, u64>,
    /// Values that differ from the one before.
    #[serde(default)]
    pub(super) changes: u64,
    #[serde(default)]
    pub(super) garbled: u64,
    /// Numbers other than 0, by the power of ten at or below them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) magnitudes: BTreeMap<i32, u64>,
}

/// One field of one record.
pub(super) struct Observation {
    pub(super) text: String,
    pub(super) shape: String,
    pub(super) items: usize,
    pub(super) magnitude: Option<i32>,
}

/// The filled fields of one record.
pub(super) type Observations = BTreeMap<String, Observation>;

impl Profile {
    /// The profile of a run with these outcomes, which are in the order of their source.
    pub fn of<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> Self {
        let mut profile = Self { is_detailed: true, ..Self::default() };
        let (mut seen, mut latest) = (HashSet::new(), HashMap::new());
        for outcome in outcomes {
            profile.inputs += 1;
            profile.skipped += u64::from(matches!(outcome, Outcome::Skipped(_)));
            profile.failed += u64::from(*outcome == Outcome::Failed);
            profile.records += outcome.records().len() as u64;
            profile.listings += u64::from(outcome.records().len() > 1);
            for (name, observed) in outcome.records().iter().flat_map(observe) {
                if profile.fields.len() == MOST_FIELDS && !profile.fields.contains_key(&name) {
                    continue;
                }
                let field = profile.fields.entry(name.clone()).or_default();
                field.filled += 1;
                field.several += u64::from(observed.items > 1);
                field.garbled += u64::from(observed.is_garbled());
                let before = latest.insert(name.clone(), observed.text.clone());
                field.changes += u64::from(before.is_some_and(|it| it != observed.text));
                observed
                    .magnitude
                    .into_iter()
                    .for_each(|it| *field.magnitudes.entry(it).or_default() += 1);
                *field.lengths.entry(length_class(observed.length())).or_default() += 1;
                *field.shapes.entry(observed.shape).or_default() += 1;
                field.distinct += u64::from(seen.insert((name, observed.text)));
            }
        }
        profile.fields.values_mut().for_each(FieldProfile::fold_rare_shapes);
        profile
    }

    pub fn has_records(&self) -> bool {
        self.records > 0
    }

    /// For each field that it has always seen filled, one of the `outcomes` that lacks it, if
    /// several do. That may be too little for drift, and is still worth a look.
    pub fn first_to_lack(&self, outcomes: &[Outcome]) -> Vec<usize> {
        let observed: Vec<Vec<_>> =
            outcomes.iter().map(|it| it.records().iter().map(observe).collect()).collect();
        let first = |name: &String| {
            let lacks = |at: &usize| observed[*at].iter().any(|it| !it.contains_key(name));
            let mut lacking = (0..observed.len()).filter(lacks);
            lacking.next().filter(|_| lacking.next().is_some())
        };
        let always = self.fields.iter().filter(|(_, field)| field.filled == self.records);
        always.filter_map(|(name, _)| first(name)).collect()
    }

    /// Adds what `other` has seen, so that output like either is no drift.
    pub fn merge(&mut self, other: &Self) {
        self.inputs += other.inputs;
        self.skipped += other.skipped;
        self.failed += other.failed;
        self.records += other.records;
        self.listings += other.listings;
        for (name, added) in &other.fields {
            let field = self.fields.entry(name.clone()).or_default();
            field.filled += added.filled;
            field.several += added.several;
            field.changes += added.changes;
            field.garbled += added.garbled;
            added
                .magnitudes
                .iter()
                .for_each(|(it, count)| *field.magnitudes.entry(*it).or_default() += count);
            // How many values the two share is not known, and too few is the cautious guess.
            field.distinct = field.distinct.max(added.distinct);
            for (counts, more) in
                [(&mut field.lengths, &added.lengths), (&mut field.shapes, &added.shapes)]
            {
                more.iter()
                    .for_each(|(key, count)| *counts.entry(key.clone()).or_default() += count);
            }
            field.fold_rare_shapes();
        }
    }

    /// How many inputs it was made from.
    pub fn inputs(&self) -> u64 {
        self.inputs
    }

    pub(super) fn extracted(&self) -> u64 {
        self.inputs.saturating_sub(self.skipped + self.failed)
    }
}

impl FieldProfile {
    fn fold_rare_shapes(&mut self) {
        let mut by_count: Vec<_> = std::mem::take(&mut self.shapes).into_iter().collect();
        by_count.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        for (rank, (shape, count)) in by_count.into_iter().enumerate() {
            let shape =
                if rank < MOST_SHAPES { shape } else { Kind::of(&shape).shape().to_owned() };
            *self.shapes.entry(shape).or_default() += count;
        }
    }
}

impl Observation {
    pub(super) fn length(&self) -> usize {
        self.text.chars().count()
    }

    /// Whether it is UTF-8 that was read as Windows-1252, or has lost a character.
    pub(super) fn is_garbled(&self) -> bool {
        !self.text.is_ascii() && pattern!(r"[ÃÂÐÑ][\x{80}-\x{BF}]|â€|\x{FFFD}").is_match(&self.text)
    }
}

pub(super) fn length_class(length: usize) -> String {
    format!("{}+", 1_usize << length.max(1).ilog2())
}

pub(super) fn observe(record: &Value) -> Observations {
    let mut observations = Observations::new();
    walk(record, "", &mut observations);
    observations
}

fn walk(value: &Value, name: &str, observations: &mut Observations) {
    match value {
        Value::Null => {}
        Value::String(text) if text.trim().is_empty() => {}
        Value::Array(items) => items.iter().for_each(|item| walk(item, name, observations)),
        Value::Object(members) => {
            let dot = if name.is_empty() { "" } else { "." };
            members
                .iter()
                .for_each(|(key, item)| walk(item, &format!("{name}{dot}{key}"), observations));
        }
        scalar => {
            let magnitude =
                scalar.as_f64().filter(|it| *it != 0.0).map(|it| it.abs().log10().floor() as i32);
            let first = || Observation {
                text: plain(scalar),
                shape: shape_of(scalar),
                items: 0,
                magnitude,
            };
            observations.entry(name.to_owned()).or_insert_with(first).items += 1;
        }
    }
}

fn shape_of(scalar: &Value) -> String {
    let Value::String(text) = scalar else {
        return match scalar.as_f64() {
            Some(0.0) => "zero".into(),
            Some(number) if number.fract() == 0.0 => "whole".into(),
            Some(_) => "decimal".into(),
            None => scalar.to_string(),
        };
    };
    let start = &text[..text.floor_char_boundary(SHAPED_BYTES)];
    match outline(start) {
        _ if TAG.is_match(start) => Kind::Markup.shape().into(),
        long if long.chars().count() > LONGEST_SHAPE => Kind::of(&long).shape().into(),
        short => short,
    }
}

/// What a value is made of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A number or a boolean, whose shape is a word such as `decimal` or `true`.
    Typed,
    Digits,
    Words,
    Mixed,
    Symbols,
    Markup,
}

impl Kind {
    pub(super) fn of(shape: &str) -> Self {
        match (has_letter(shape), has_digit(shape) || shape.contains('x')) {
            _ if shape == Self::Markup.shape() => Self::Markup,
            _ if shape.contains('e') => Self::Typed,
            (true, true) => Self::Mixed,
            (true, false) => Self::Words,
            (false, true) => Self::Digits,
            (false, false) => Self::Symbols,
        }
    }

    /// The shape that stands for all of its kind.
    pub(super) fn shape(self) -> &'static str {
        match self {
            Self::Typed => "value",
            Self::Digits => "9…",
            Self::Words => "a…",
            Self::Mixed => "x…",
            Self::Symbols => "…",
            Self::Markup => "<a>…",
        }
    }
}
