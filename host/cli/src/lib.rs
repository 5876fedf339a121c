//! Runs trommel's extractors and tool plugins inside another program.
//!
//! An [`Extractor`] is a folder that `trommel extract` has saved. It needs no model and no
//! compiler, and gives one [`Outcome`] for each input. A [`Toolbox`] calls tool plugins with the
//! grants that `trommel tools grant` has stored. Both run under the default limits, on tokio.
//!
//! ```no_run
#![doc = include_str!("../../../examples/embed.rs")]
//! ```

#![deny(missing_docs)]

use std::fmt;
use std::path::Path;

use serde_json::Value;
use trommel_extract::{BatchRunner, Folder, Settings};
use trommel_read::Item;
use trommel_sandbox::{Limits, Sandbox};
use trommel_toolbox as toolbox;

/// Why an extractor or a toolbox cannot be opened. It displays with its causes and any hint.
#[derive(Debug)]
pub struct Error(anyhow::Error);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&trommel_error::render(&self.0))
    }
}

impl std::error::Error for Error {}

/// A saved extractor. Clones share its code, and can run at once.
#[derive(Clone)]
pub struct Extractor(BatchRunner);

/// What became of one input.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    /// One or more records, all valid. Judged fields are left out.
    Extracted(Vec<Value>),
    /// The extractor's reason why it holds no record.
    Skipped(String),
    /// What went wrong: an error, a trap, a limit or an invalid record.
    Failed(String),
}

impl Extractor {
    /// Loads the extractor in `folder`. Compiled code is kept under `cache`.
    pub async fn open(folder: impl AsRef<Path>, cache: impl AsRef<Path>) -> Result<Self, Error> {
        let sandbox = Sandbox::new(cache.as_ref(), None).map_err(Error)?;
        BatchRunner::saved(&Folder::new(folder.as_ref()), &sandbox).await.map(Self).map_err(Error)
    }

    /// One outcome for each of `inputs`, in order. Many inputs in one call use every core.
    pub async fn extract(
        &self,
        inputs: impl IntoIterator<Item = impl Into<String>>,
    ) -> Vec<Outcome> {
        let items =
            inputs.into_iter().map(|text| Item { text: text.into(), ..Item::default() }).collect();
        let outcomes = self.0.outcomes(items, Settings::default().jobs).await;
        let outcomes = outcomes.into_iter().map(|(outcome, error)| match outcome {
            trommel_vet::Outcome::Extracted(records) => Outcome::Extracted(records),
            trommel_vet::Outcome::Skipped(reason) => Outcome::Skipped(reason),
            trommel_vet::Outcome::Failed => Outcome::Failed(error),
        });
        outcomes.collect()
    }
}

/// The bundled tools and the plugins in a tools folder. Clones can call them at once.
#[derive(Clone)]
pub struct Toolbox(toolbox::Toolbox);

/// A tool, as a model is told of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tool {
    /// Unique in its toolbox.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub input_schema: Value,
}

/// The result of a call, whatever happened in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Observation {
    /// Whether the call failed.
    pub is_error: bool,
    /// For an error, what to change.
    pub message: String,
    /// What the tool returned.
    pub data: Value,
}

impl Toolbox {
    /// The tools and grants in `home`, which is laid out like `TROMMEL_HOME`. Compiled code is kept
    /// under `cache`.
    pub fn open(home: impl AsRef<Path>, cache: impl AsRef<Path>) -> Result<Self, Error> {
        let settings = toolbox::Settings {
            home: home.as_ref().into(),
            cache: cache.as_ref().into(),
            sandbox: Sandbox::new(cache.as_ref(), None).map_err(Error)?,
            limits: Limits::default(),
            grants: toolbox::Grants::default(),
            native: Vec::new(),
        };
        toolbox::Toolbox::new(settings).map(Self).map_err(Error)
    }

    /// The tools as of now. A broken plugin is left out.
    pub async fn tools(&self) -> Result<Vec<Tool>, Error> {
        let specs = self.0.list().await.map_err(Error)?.tools.into_iter().map(|tool| tool.spec);
        Ok(specs
            .map(|it| Tool {
                name: it.name,
                description: it.description,
                input_schema: it.input_schema,
            })
            .collect())
    }

    /// Calls the tool `name`. Dropping the future stops the call.
    pub async fn call(&self, name: &str, arguments: &Value) -> Observation {
        let observation = self.0.call(name, arguments).await;
        Observation {
            is_error: observation.is_error(),
            message: observation.message,
            data: observation.data,
        }
    }
}
