//! Expected records against actual ones.
//!
//! The order of an input's records, runs of whitespace, `1` against `1.0`, and a missing property
//! against `null` make no difference. The order of a list does, though not to its score.

use std::collections::HashMap;
use std::fmt;

use serde_json::{Map, Value};

use crate::text::{brief, collapse};

/// How many differences a [`Score`] keeps.
const KEPT_DIFFERENCES: usize = 20;
/// A value that more records share than this says nothing of which belong together.
const COMMON: usize = 64;

/// One way in which the records of an input are not the expected ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// Empty when a whole record is missing or unexpected; its other side is then null.
    pub field: String,
    pub expected: Value,
    pub actual: Value,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { field, expected, actual } = self;
        match (expected, actual) {
            (_, Value::Null) if field.is_empty() => write!(f, "missing record {}", brief(expected)),
            _ if field.is_empty() => write!(f, "unexpected record {}", brief(actual)),
            // Long lists would be clipped before the place where they part.
            (Value::Array(wanted), Value::Array(got)) if wanted.len().max(got.len()) > 4 => {
                let same = |(a, b): &(&Value, &Value)| canonical(a) == canonical(b);
                let at = wanted.iter().zip(got).take_while(same).count();
                let item = |items: &[Value]| items.get(at).map_or("nothing".into(), brief);
                write!(f, "`{field}[{at}]`: expected {}, got {}", item(wanted), item(got))?;
                write!(f, " (expected {} items, got {})", wanted.len(), got.len())
            }
            _ => write!(f, "`{field}`: expected {}, got {}", brief(expected), brief(actual)),
        }
    }
}

/// How the records of one input differ from the expected ones.
pub fn differences(expected: &[Value], actual: &[Value]) -> Vec<Difference> {
    pair(expected, actual).into_iter().flat_map(pair_differences).collect()
}

/// Agreement with known answers over many inputs.
#[derive(Clone, Debug, Default)]
pub struct Score {
    pub inputs: usize,
    /// Inputs without a difference.
    pub exact: usize,
    /// In the order first met.
    pub fields: Vec<FieldScore>,
    /// The first few, each with the index of its input.
    pub differences: Vec<(usize, Difference)>,
}

/// Counts of a field's values. Each item of a list is a value; null is none.
#[derive(Clone, Debug, Default)]
pub struct FieldScore {
    pub name: String,
    pub expected: usize,
    pub actual: usize,
    /// Those that are both.
    pub right: usize,
}

impl Score {
    /// Counts in one more input.
    pub fn add(&mut self, expected: &[Value], actual: &[Value]) {
        let mut found = Vec::new();
        for (expected, actual) in pair(expected, actual) {
            for name in field_names(expected, actual) {
                self.field(name).add(&expected[name], &actual[name]);
            }
            found.extend(pair_differences((expected, actual)));
        }
        self.exact += usize::from(found.is_empty());
        let room = KEPT_DIFFERENCES.saturating_sub(self.differences.len());
        self.differences.extend(found.into_iter().take(room).map(|found| (self.inputs, found)));
        self.inputs += 1;
    }

    /// The share of inputs without a difference.
    pub fn exact_share(&self) -> f64 {
        share(self.exact, self.inputs)
    }

    /// The mean of the fields' F1.
    pub fn mean_f1(&self) -> f64 {
        match self.fields.len() {
            0 => 1.0,
            count => self.fields.iter().map(FieldScore::f1).sum::<f64>() / count as f64,
        }
    }

    fn field(&mut self, name: &str) -> &mut FieldScore {
        let index = self.fields.iter().position(|field| field.name == name).unwrap_or_else(|| {
            self.fields.push(FieldScore { name: name.to_owned(), ..FieldScore::default() });
            self.fields.len() - 1
        });
        &mut self.fields[index]
    }
}

impl FieldScore {
    /// The share of actual values that were expected.
    pub fn precision(&self) -> f64 {
        share(self.right, self.actual)
    }

    /// The share of expected values that came out.
    pub fn recall(&self) -> f64 {
        share(self.right, self.expected)
    }

    /// The harmonic mean of precision and recall.
    pub fn f1(&self) -> f64 {
        share(2 * self.right, self.expected + self.actual)
    }

    fn add(&mut self, expected: &Value, actual: &Value) {
        let mut wanted: HashMap<Value, usize> = HashMap::new();
        for value in values(expected) {
            self.expected += 1;
            *wanted.entry(canonical(value)).or_default() += 1;
        }
        for value in values(actual) {
            self.actual += 1;
            if let Some(left @ 1..) = wanted.get_mut(&canonical(value)) {
                *left -= 1;
                self.right += 1;
            }
        }
    }
}

/// Where there is nothing to get wrong, the share is whole.
fn share(part: usize, whole: usize) -> f64 {
    if whole == 0 { 1.0 } else { part as f64 / whole as f64 }
}

fn values(field: &Value) -> &[Value] {
    match field {
        Value::Null => &[],
        Value::Array(items) => items,
        single => std::slice::from_ref(single),
    }
}

/// One spelling for all values that count as the same.
fn canonical(value: &Value) -> Value {
    match value {
        Value::String(text) => collapse(text).into(),
        Value::Number(number) if number.is_f64() => match number.as_f64() {
            Some(float) if float.fract() == 0.0 && float.abs() < 9e18 => (float as i64).into(),
            _ => value.clone(),
        },
        Value::Array(items) => items.iter().map(canonical).collect(),
        Value::Object(members) => {
            let present = members.iter().filter(|(_, member)| !member.is_null());
            present.map(|(key, member)| (key.clone(), canonical(member))).collect()
        }
        other => other.clone(),
    }
}

fn members(record: &Value) -> impl Iterator<Item = (&String, &Value)> {
    record.as_object().into_iter().flat_map(Map::iter)
}

fn field_names<'a>(expected: &'a Value, actual: &'a Value) -> impl Iterator<Item = &'a str> {
    let only_actual = members(actual).filter(|(name, _)| expected.get(name).is_none());
    members(expected).chain(only_actual).map(|(name, _)| name.as_str())
}

fn pair_differences((expected, actual): (&Value, &Value)) -> Vec<Difference> {
    let differing = |field: &str, expected: &Value, actual: &Value| {
        (canonical(expected) != canonical(actual)).then(|| Difference {
            field: field.to_owned(),
            expected: expected.clone(),
            actual: actual.clone(),
        })
    };
    if !expected.is_object() || !actual.is_object() {
        return differing("", expected, actual).into_iter().collect();
    }
    let names = field_names(expected, actual);
    names.filter_map(|name| differing(name, &expected[name], &actual[name])).collect()
}

/// Pairs equal records, then those that share most fields. One without a partner gets null.
fn pair<'a>(expected: &'a [Value], actual: &'a [Value]) -> Vec<(&'a Value, &'a Value)> {
    if let ([expected], [actual]) = (expected, actual) {
        return vec![(expected, actual)];
    }
    let wanted: Vec<Value> = expected.iter().map(canonical).collect();
    let got: Vec<Value> = actual.iter().map(canonical).collect();
    let mut equal: HashMap<&Value, Vec<usize>> = HashMap::new();
    for (index, record) in got.iter().enumerate().rev() {
        equal.entry(record).or_default().push(index);
    }
    let mut partners: Vec<_> = wanted.iter().map(|record| equal.get_mut(record)?.pop()).collect();
    let mut is_free = vec![true; got.len()];
    partners.iter().flatten().for_each(|&index| is_free[index] = false);

    for (left, right) in likeliest_pairs(&wanted, &got, &partners, &is_free) {
        if partners[left].is_none() && std::mem::take(&mut is_free[right]) {
            partners[left] = Some(right);
        }
    }
    let partner = |index: Option<usize>| index.map_or(&Value::Null, |index| &actual[index]);
    let extra = actual.iter().zip(is_free).filter(|(_, is_free)| *is_free);
    let paired = expected.iter().zip(partners).map(|(record, index)| (record, partner(index)));
    paired.chain(extra.map(|(record, _)| (&Value::Null, record))).collect()
}

/// Unpaired records that have a value in common, those with the most first.
fn likeliest_pairs(
    wanted: &[Value],
    got: &[Value],
    partners: &[Option<usize>],
    is_free: &[bool],
) -> Vec<(usize, usize)> {
    let mut holders: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, record) in got.iter().enumerate().filter(|(index, _)| is_free[*index]) {
        members(record).for_each(|member| holders.entry(member).or_default().push(index));
    }
    let mut shared: HashMap<(usize, usize), usize> = HashMap::new();
    for (left, record) in wanted.iter().enumerate().filter(|(left, _)| partners[*left].is_none()) {
        for rights in members(record).filter_map(|member| holders.get(&member)) {
            // Of many alike, those at about the same place are the likeliest.
            let start = rights.partition_point(|&right| right + COMMON / 2 < left);
            for &right in
                rights[start.min(rights.len().saturating_sub(COMMON))..].iter().take(COMMON)
            {
                *shared.entry((left, right)).or_default() += 1;
            }
        }
    }
    let mut pairs: Vec<_> = shared.into_iter().collect();
    pairs.sort_by_key(|&((left, right), count)| {
        (usize::MAX - count, left.abs_diff(right), left, right)
    });
    pairs.into_iter().map(|(pair, _)| pair).collect()
}
