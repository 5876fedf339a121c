use std::path::Path;

use serde_json::Value;
use trommel_error::{ErrorKind, of_kind};
use trommel_extract::{Folder, SavedExtractor, Settings};
use trommel_read::Item;
use trommel_sandbox::Sandbox;

use super::error::Error;
use super::limits::Limits;

/// A saved extractor. Clones share its code, and can run at once.
#[derive(Clone)]
pub struct Extractor(SavedExtractor);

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
        let runner = SavedExtractor::open(&Folder::new(folder.as_ref()), &sandbox).await;
        runner.map(Self).map_err(of_kind(ErrorKind::Extractor)).map_err(Error)
    }

    /// The same extractor under other limits than the default ones.
    #[must_use]
    pub fn with_limits(&self, limits: Limits) -> Self {
        Self(self.0.with_limits(limits.to_sandbox()))
    }

    /// One outcome for each of `inputs`, in order. Many inputs in one call use every core.
    pub async fn extract(
        &self,
        inputs: impl IntoIterator<Item = impl Into<String>>,
    ) -> Vec<Outcome> {
        let items = inputs.into_iter().map(|text| Item { text: text.into(), ..Item::default() });
        self.outcomes(items.collect()).await
    }

    /// Like [`Self::extract`], for pairs of an input and its URL, against which its links resolve.
    pub async fn extract_with_urls(
        &self,
        inputs: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Vec<Outcome> {
        let items = inputs.into_iter().map(|(text, url)| Item {
            text: text.into(),
            url: Some(url.into()),
            ..Item::default()
        });
        self.outcomes(items.collect()).await
    }

    async fn outcomes(&self, items: Vec<Item>) -> Vec<Outcome> {
        let outcomes = self.0.outcomes(items, Settings::default().jobs).await;
        let outcomes = outcomes.into_iter().map(|(outcome, error)| match outcome {
            trommel_vet::Outcome::Extracted(records) => Outcome::Extracted(records),
            trommel_vet::Outcome::Skipped(reason) => Outcome::Skipped(reason),
            trommel_vet::Outcome::Failed => Outcome::Failed(error),
        });
        outcomes.collect()
    }
}
