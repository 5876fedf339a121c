//! What to extract, from where, to where, and within which bounds.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use trommel_sink::{Destination, PostgresUrl};

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use tokio::sync::mpsc::Sender;
use trommel_compile::Language;
use trommel_read::Kind;
use trommel_sandbox::Limits;
use trommel_schema::Schema;
use trommel_source::Sources;

use crate::Target;

pub struct Job {
    pub sources: Sources,
    pub schema: Schema,
    /// Where that was read from, if it is a file.
    pub schema_file: Option<PathBuf>,
    pub target: Target,
    pub output: Output,
    pub settings: Settings,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Output {
    /// A file or a Postgres URL.
    #[serde(serialize_with = "without_password")]
    pub path: Option<PathBuf>,
    pub table: Option<String>,
    pub key: Option<String>,
    /// Adds `_origin` to each record.
    pub origin: bool,
    pub incremental: bool,
    /// An incremental run extracts every input again.
    #[serde(skip)]
    pub redo: bool,
    /// Takes the records if there is no `path`.
    #[serde(skip)]
    pub stream: Destination,
}

impl Output {
    pub fn to_channel(channel: Sender<Value>) -> Self {
        Self { stream: Destination::Channel(channel), ..Self::default() }
    }

    pub fn file(&self) -> Option<&Path> {
        self.path.as_deref().filter(|path| *path != "-" && postgres(path).is_none())
    }

    /// What messages call it. A stream has no name.
    pub fn name(&self) -> Option<String> {
        self.path.as_deref().filter(|path| *path != "-").map(name)
    }

    pub(crate) fn destination(&self) -> Destination {
        let server = self.path.as_deref().and_then(postgres);
        let other = server.map_or_else(|| self.stream.clone(), Destination::Postgres);
        self.file().map_or(other, |path| Destination::File(path.into()))
    }
}

fn postgres(path: &Path) -> Option<PostgresUrl> {
    PostgresUrl::of(path.to_str()?)
}

fn name(path: &Path) -> String {
    postgres(path).map_or_else(|| path.display().to_string(), |url| url.to_string())
}

fn without_password<S: Serializer>(path: &Option<PathBuf>, to: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(name).serialize(to)
}

/// What the journal keeps of a job, so that its quarantine is retried on the same terms.
#[derive(Serialize, Deserialize)]
pub(crate) struct Rerun {
    pub(crate) schema: Value,
    pub(crate) target: Target,
    pub(crate) kind: Kind,
    pub(crate) output: Output,
    pub(crate) approve: bool,
    pub(crate) cross_check: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub limits: Limits,
    /// How many batches run at once.
    pub jobs: usize,
    /// How often a model may try at one thing.
    pub tries: u32,
    /// The language of new code. A revision keeps its language unless this is set.
    pub language: Option<Language>,
    /// Never write or heal code.
    pub frozen: bool,
    /// New code waits for a person.
    pub approve: bool,
    /// How many inputs a model reads for itself before code is accepted. `None` goes by their kind.
    pub cross_check: Option<usize>,
    /// How many inputs a model reads for itself after the run.
    pub audit: usize,
    /// Known answers, which new code must meet.
    pub answers: crate::Answers,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            limits: Limits::default(),
            jobs: std::thread::available_parallelism().map_or(1, NonZero::get),
            tries: 3,
            language: None,
            frozen: false,
            approve: false,
            cross_check: None,
            audit: 0,
            answers: crate::Answers::default(),
        }
    }
}
