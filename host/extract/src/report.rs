//! What a run did.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::Serialize;
use serde_json::{Value, json};
use trommel_error::{counted, without_credentials};
use trommel_journal::Status;

/// What a run did. `inputs` is always `extracted + skipped + quarantined`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// The run's number in the journal.
    pub run: i64,
    pub inputs: u64,
    pub extracted: u64,
    pub skipped: u64,
    pub quarantined: u64,
    pub records: u64,
    /// Inputs that an incremental run had seen before. They are not among `inputs`.
    pub unchanged: u64,
    /// What became of the rows of the output.
    pub rows_added: u64,
    pub rows_updated: u64,
    pub rows_removed: u64,
    pub input_bytes: u64,
    pub model_calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// In the currency of the configured prices, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// What `--direct` would have taken, estimated from a few inputs.
    pub direct_tokens: u64,
    pub sources: Vec<SourceReport>,
    /// The folder, file or name of the extractor.
    pub extractor: Option<String>,
    /// The properties that a model filled.
    pub judged: Vec<String>,
    /// For each property, the share of a sample of the records in which it has a value.
    pub fields: BTreeMap<String, f64>,
    /// For each property, the values that repeat most in that sample.
    pub values: BTreeMap<String, Vec<CommonValue>>,
    /// The sites of pages, or the message shapes of a log.
    pub sites: Vec<SiteReport>,
    /// How many inputs each kind of error quarantined.
    pub errors: BTreeMap<String, u64>,
    pub heals: u32,
    /// Drift that was not healed.
    pub drift: Vec<DriftReport>,
    /// How far a model's own reading agreed, for each property.
    pub audit: BTreeMap<String, Agreement>,
    /// What a person should look at, each in a few words. Empty if nothing.
    pub attention: Vec<String>,
    /// The warnings about inputs that may be missing, for a caller that sees no warnings.
    #[serde(skip)]
    pub gaps: Vec<String>,
    /// Why the run failed, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub seconds: f64,
    /// The reader of stdout went away, which ended the run.
    #[serde(skip)]
    pub closed_pipe: bool,
    /// The run added to an output, and did not replace it.
    #[serde(skip)]
    pub keeps_rows: bool,
    /// The file or database that has the records now.
    #[serde(skip)]
    pub written_to: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SourceReport {
    pub source: String,
    pub status: SourceStatus,
    pub inputs: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SourceStatus {
    Ok,
    Empty,
    Failed,
}

#[derive(Clone, Debug, Serialize)]
pub struct DriftReport {
    /// Absent if the drift is in whole inputs, such as a rise in failures.
    pub field: Option<String>,
    pub message: String,
    /// Present if it is in one site of several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct SiteReport {
    pub site: String,
    pub inputs: u64,
    /// A second reading has been held against its records, in this run or before.
    pub checked: bool,
    pub fields: BTreeMap<String, f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CommonValue {
    pub value: String,
    pub share: f64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Agreement {
    pub checked: u64,
    pub agreed: u64,
}

impl Report {
    /// How a run that did not fail has ended.
    pub fn status(&self) -> Status {
        if self.attention.is_empty() || self.closed_pipe { Status::Done } else { Status::Attention }
    }

    /// As it is saved: without the credentials of URLs.
    pub fn to_json(&self) -> Value {
        let mut report = self.clone();
        let sources =
            report.sources.iter_mut().flat_map(|it| it.error.iter_mut().chain([&mut it.source]));
        sources.chain(&mut report.error).for_each(|text| *text = without_credentials(text));
        json!(report)
    }

    pub(crate) fn failed_sources(&self) -> usize {
        self.sources.iter().filter(|source| source.status == SourceStatus::Failed).count()
    }

    pub(crate) fn count_failure(&mut self, kind: &str) {
        self.inputs += 1;
        self.quarantined += 1;
        *self.errors.entry(kind.to_owned()).or_default() += 1;
    }

    pub fn flag(&mut self, what: impl Into<String>) {
        let what = what.into();
        if !self.attention.contains(&what) {
            self.attention.push(what);
        }
    }
}

/// The summary line.
impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { extracted, skipped, quarantined, unchanged, seconds, .. } = self;
        write!(f, "{} from {}", counted(self.records, "record"), counted(self.inputs, "input"))?;
        write!(f, " ({extracted} extracted, {skipped} skipped, {quarantined} quarantined)")?;
        if *unchanged > 0 {
            write!(f, ", {unchanged} unchanged")?;
        }
        let Self { rows_added, rows_updated, rows_removed, .. } = *self;
        if self.keeps_rows && (rows_added, rows_updated + rows_removed) != (self.records, 0) {
            write!(f, ", {} added, {rows_updated} updated", counted(rows_added, "row"))?;
            if rows_removed > 0 {
                write!(f, ", {rows_removed} removed")?;
            }
        }
        write!(f, ", {}", counted(self.model_calls, "model call"))?;
        if self.model_calls > 0 {
            write!(f, ", {}", counted(self.input_tokens + self.output_tokens, "token"))?;
        }
        if let Some(cost) = self.cost {
            write!(f, ", costing {cost:.4}")?;
        }
        write!(f, ", {seconds:.2} s")?;
        if let Some(output) = &self.written_to {
            write!(f, "; output: `{output}`")?;
        }
        if !self.attention.is_empty() {
            write!(f, "; needs attention: {}", self.attention.join(", "))?;
        }
        Ok(())
    }
}
