//! New code that waits for a person.

use std::fmt::{self, Display};

use anyhow::{Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use trommel_compile::Role;
use trommel_error::hinted;
use trommel_journal::{Journal, PROPOSALS};
use trommel_schema::Schema;

use crate::example::Example;
use crate::folder::{self, hash_text, read_text};
use crate::{Host, Manifest, Target, Version};

/// A version that is not used until a person accepts it. A target has at most one.
#[derive(Serialize, Deserialize)]
pub struct Proposal {
    pub target: Target,
    pub manifest: Manifest,
    pub diff: String,
    /// Up to ten of its records.
    pub records: Vec<Value>,
    /// The hash of the source that it changes.
    base: Option<String>,
    source: String,
    schema: Value,
    examples: Vec<Example>,
}

impl Proposal {
    pub(crate) fn new(
        target: &Target,
        base: Option<&str>,
        version: &Version,
        records: Vec<Value>,
    ) -> Self {
        Self {
            target: target.clone(),
            manifest: version.manifest.clone(),
            diff: version.diff_from(base),
            records,
            base: base.map(hash_text),
            source: version.source.clone(),
            schema: version.schema.json().clone(),
            examples: version.examples.clone(),
        }
    }

    /// The path of the extractor that it is for.
    pub fn name(&self) -> String {
        self.target.name().unwrap_or_default()
    }

    pub async fn list(journal: &Journal) -> Result<Vec<Self>> {
        let stored = journal.memo(PROPOSALS).list().await?;
        stored.into_iter().map(|(_, value)| Ok(serde_json::from_value(value)?)).collect()
    }

    /// The proposal for `target`, if it is for this source and this schema.
    pub(crate) async fn pending(
        journal: &Journal,
        target: &Target,
        base: Option<&str>,
        schema: &Schema,
    ) -> Result<Option<Self>> {
        let mut all = Self::list(journal).await?.into_iter();
        let base = base.map(hash_text);
        Ok(all.find(|it| it.target == *target && it.base == base && it.schema == *schema.json()))
    }

    pub(crate) async fn keep(&self, journal: &Journal) -> Result<()> {
        journal.memo(PROPOSALS).put(&self.name(), &serde_json::to_value(self)?).await
    }

    pub async fn dismiss(&self, journal: &Journal) -> Result<()> {
        journal.memo(PROPOSALS).delete(&self.name()).await.map(drop)
    }

    /// Builds the code and puts it in place.
    pub async fn accept(&self, host: &Host) -> Result<()> {
        let current = match &self.target {
            Target::Folder(path) => host.folder(path).contents()?.map(|contents| contents.source),
            Target::Source(path) => Some(read_text(&host.root.join(path))?),
            _ => bail!("`{}` has no source to change", self.name()),
        };
        if current.as_deref().map(hash_text) != self.base {
            let error = anyhow!("`{}` has changed since this was proposed", self.name());
            return Err(hinted(error, "dismiss the proposal, and run the extraction again"));
        }
        let language = self.manifest.language;
        let component =
            host.build(&self.source, &language.file_name(Role::Extractor), language).await?;
        match &self.target {
            Target::Folder(path) => {
                let schema = Schema::from_value(self.schema.clone())?;
                let (manifest, examples) = (self.manifest.clone(), self.examples.clone());
                let mut version =
                    Version { manifest, source: self.source.clone(), schema, examples };
                host.folder(path).add(&mut version, &component)?;
            }
            _ => folder::write(&host.root.join(self.name()), self.source.as_bytes())?,
        }
        self.dismiss(host.run.journal()).await
    }
}

/// All that a person needs to decide.
impl Display for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "proposed for `{}`: {}\n\n{}", self.name(), self.manifest.reason, self.diff)?;
        write!(f, "some of its records:\n{}", crate::table::table(&self.records))
    }
}
