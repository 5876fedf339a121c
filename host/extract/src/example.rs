//! Inputs with their right records: those that a folder keeps, and those that a user knows.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use trommel_error::without_credentials;
use trommel_read::{Item, Kind};
use trommel_vet::{Difference, Outcome, differences};

/// How much input one version adds to a folder's examples, so that they stay fit for git.
const BYTE_BUDGET: usize = 192 << 10;
const MOST: usize = 40;
/// Kept even beyond the budget, unless they are huge: one page alone proves little.
const FEWEST: usize = 2;
const LARGEST_BYTES: usize = 2 << 20;

/// An input and its right records. It has none if it is to be skipped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Example {
    pub(crate) origin: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) url: Option<String>,
    pub(crate) records: Vec<Value>,
    pub(crate) input: String,
}

impl Example {
    pub(crate) fn new(item: Item, records: Vec<Value>) -> Self {
        // Records that quote the URL hold it anyway, and could not be made again without it.
        let is_quoted = |url: &str| records.iter().any(|record| record.to_string().contains(url));
        let url = item
            .url
            .as_deref()
            .map(|url| if is_quoted(url) { url.into() } else { without_credentials(url) });
        Self { origin: place(&item), url, records, input: item.text }
    }

    pub(crate) fn item(&self) -> Item {
        Item { origin: self.origin.clone().into(), url: self.url.clone(), text: self.input.clone() }
    }

    /// This example as far as code is to meet it.
    pub(crate) fn by_code(&self, judged: &[String]) -> Self {
        Self { records: by_code(&self.records, judged), ..self.clone() }
    }

    /// How `outcome` departs from this example, in the properties that the example gives.
    pub(crate) fn differences(&self, outcome: &Outcome) -> Vec<Difference> {
        differences(&self.records, &narrowed(outcome.records(), &self.records))
    }

    pub(crate) fn is_met_by(&self, outcome: &Outcome) -> bool {
        !matches!(outcome, Outcome::Failed) && self.differences(outcome).is_empty()
    }
}

/// The URL to show a model. Only a page's says something about the input.
pub(crate) fn shown_url(item: &Item, kind: Kind) -> Option<String> {
    item.url.as_deref().filter(|_| kind.is_page()).map(without_credentials)
}

/// The end of an input's origin. A path would tell of the machine, and a query may hold a key.
pub(crate) fn place(item: &Item) -> String {
    let origin = item.origin.to_string();
    let path = origin.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned()
}

/// `records` with only the properties that some record in `given` has.
pub(crate) fn narrowed(records: &[Value], given: &[Value]) -> Vec<Value> {
    let is_given = |name: &str| given.is_empty() || given.iter().any(|it| it.get(name).is_some());
    records.iter().map(|record| with_only(record, is_given)).collect()
}

/// `records` without the properties that a model fills.
pub(crate) fn by_code(records: &[Value], judged: &[String]) -> Vec<Value> {
    let is_code = |name: &str| judged.iter().all(|judged| judged != name);
    records.iter().map(|record| with_only(record, is_code)).collect()
}

pub(crate) fn with_only(record: &Value, keep: impl Fn(&str) -> bool) -> Value {
    let properties = record.as_object().into_iter().flatten();
    properties.filter(|(name, _)| keep(name)).map(|(name, value)| (name, value.clone())).collect()
}

/// The first of `candidates` that fit the budget.
pub(crate) fn within_budget(candidates: impl IntoIterator<Item = Example>) -> Vec<Example> {
    let mut kept: Vec<Example> = Vec::new();
    let mut bytes = 0;
    for example in candidates {
        let size = example.input.len();
        let fits = bytes + size <= BYTE_BUDGET || (kept.len() < FEWEST && size <= LARGEST_BYTES);
        if fits && kept.iter().all(|other| other.input != example.input) {
            bytes += size;
            kept.push(example);
        }
        if kept.len() == MOST {
            break;
        }
    }
    kept
}

pub(crate) fn to_lines(examples: &[Example]) -> String {
    examples.iter().map(|example| format!("{}\n", serde_json::json!(example))).collect()
}

pub(crate) fn from_lines(text: &str) -> Result<Vec<Example>> {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let parse = |(n, line)| {
        serde_json::from_str(line).with_context(|| format!("line {n} is not an example"))
    };
    lines.map(parse).collect()
}
