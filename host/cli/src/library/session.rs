use std::fmt;
use std::path::Path;
use std::sync::Arc;

use anyhow::anyhow;
use serde_json::Value;
use tokio::sync::mpsc::Sender;
use trommel_error::{Observer, usage, without_credentials};
use trommel_sink::Destination;

use super::error::Error;
use super::job::Job;

/// Does what `trommel extract` does, in a folder of its own. Clones can run jobs at once.
///
/// It shares that folder's journal and extractors with the command. What the command would print on
/// stderr goes to the [`log`] crate.
#[derive(Clone)]
pub struct Session(trommel_session::Session);

/// What a run did. It displays as the command's summary line.
#[derive(Clone, Debug)]
pub struct Report(trommel_extract::Report);

impl Session {
    /// `root` holds the journal and `extractors/`, and is where relative paths start. `home` is laid
    /// out like `TROMMEL_HOME`, and `cache` like `TROMMEL_CACHE`.
    pub fn open(
        root: impl AsRef<Path>,
        home: impl AsRef<Path>,
        cache: impl AsRef<Path>,
    ) -> Result<Self, Error> {
        let absolute =
            |path: &Path| std::path::absolute(path).map_err(|it| Error(usage(it.into())));
        let root = absolute(root.as_ref())?;
        if !root.is_dir() {
            return Err(Error(usage(anyhow!("`{}` is not a folder", root.display()))));
        }
        Ok(Self(trommel_session::Session {
            root,
            home: absolute(home.as_ref())?,
            cache: absolute(cache.as_ref())?,
            observer: Arc::new(Log),
            precompiler: None,
            servers: None,
            arguments: Vec::new(),
        }))
    }

    /// Writes the records to the job's `out`, or else to stdout. Dropping the future stops the run.
    pub async fn extract(&self, job: Job) -> Result<Report, Error> {
        self.run(job, None).await
    }

    /// Sends the records to `channel`, for a job with no `out`. The run waits while the channel is
    /// full, and ends early if it is closed.
    pub async fn extract_to(&self, job: Job, channel: Sender<Value>) -> Result<Report, Error> {
        if job.out.is_some() {
            return Err(Error(usage(anyhow!("records go to a channel or to `out`, not to both"))));
        }
        self.run(job, Some(channel)).await
    }

    async fn run(&self, job: Job, channel: Option<Sender<Value>>) -> Result<Report, Error> {
        let mut request = job.into_request(&self.0.root).map_err(usage).map_err(Error)?;
        request.output.stream = channel.map(Destination::Channel).unwrap_or_default();
        let mut report = trommel_extract::Report::default();
        self.0.extract(request, &mut report).await.map_err(Error)?;
        Ok(Report(report))
    }
}

impl Report {
    /// How many records the run extracted.
    pub fn records(&self) -> u64 {
        self.0.records
    }

    /// What a person should look at. If there is nothing, nothing is missing.
    pub fn attention(&self) -> &[String] {
        &self.0.attention
    }

    /// All of it, as `--report` saves it.
    pub fn to_json(&self) -> Value {
        self.0.to_json()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

struct Log;

impl Observer for Log {
    fn note(&self, message: &str) {
        log::info!("{}", without_credentials(message));
    }

    fn warn(&self, message: &str) {
        log::warn!("{}", without_credentials(message));
    }
}
