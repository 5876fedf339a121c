//! A folder just as it was saved, with what its sites have of their own. It needs no model or compiler.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::sync::Mutex;
use trommel_error::Hint;
use trommel_read::Item;
use trommel_sandbox::{Limits, Sandbox};
use trommel_vet::Outcome;

use super::{Grouper, KeptReadings, KnownSites, site_path};
use crate::author::{code_part, judged_fields};
use crate::pipeline::{BatchRunner, Row, Window};
use crate::{Folder, Target};

/// How many sites' code is held at a time.
const MOST_LOADED: usize = 16;

#[derive(Clone)]
pub struct SavedExtractor {
    general: BatchRunner,
    sites: Option<Arc<Sites>>,
}

struct Sites {
    folder: Folder,
    known: KnownSites,
    sandbox: Sandbox,
    /// The latest last.
    loaded: Mutex<Vec<(String, BatchRunner)>>,
}

impl SavedExtractor {
    /// Under the default limits.
    pub async fn open(folder: &Folder, sandbox: &Sandbox) -> Result<Self> {
        Self::around(runner(folder, sandbox).await?, Some(folder), sandbox)
    }

    pub(crate) fn around(
        general: BatchRunner,
        folder: Option<&Folder>,
        sandbox: &Sandbox,
    ) -> Result<Self> {
        let folder = folder.filter(|_| general.kind().is_page());
        let known =
            folder.map(|folder| KnownSites::load(folder, general.schema())).transpose()?.flatten();
        let sites = known.zip(folder.cloned()).map(|(known, folder)| {
            Arc::new(Sites { folder, known, sandbox: sandbox.clone(), loaded: Mutex::default() })
        });
        Ok(Self { general, sites })
    }

    #[must_use]
    pub fn with_limits(&self, limits: Limits) -> Self {
        Self { general: self.general.with_limits(limits), sites: self.sites.clone() }
    }

    /// What became of each of `items`, in order, with the message of any failure.
    pub async fn outcomes(&self, items: Vec<Item>, jobs: usize) -> Vec<(Outcome, String)> {
        let mut window = self.general.run_items(items, jobs).await;
        if let Err(error) = self.amend(&mut window, jobs).await {
            return vec![(Outcome::Failed, format!("{error:#}")); window.len()];
        }
        let message = |row: Row<'_>| row.fault().map(|it| it.message.clone()).unwrap_or_default();
        window.rows().map(|row| (row.outcome(), message(row))).collect()
    }

    /// Replaces what the general extractor gave for sites that have something of their own.
    pub(crate) async fn amend(&self, window: &mut Window, jobs: usize) -> Result<()> {
        let Some(sites) = &self.sites else { return Ok(()) };
        for group in Grouper::new(self.general.kind(), Some(&sites.known)).group(window.readable())
        {
            let folder = Folder::new(site_path(sites.folder.path(), &group.site));
            if folder.contents()?.is_none() {
                KeptReadings::load(folder.path(), self.general.schema())?
                    .apply(window, &group.positions);
                continue;
            }
            let runner =
                sites.runner(&group.site, &folder).await?.with_limits(self.general.limits());
            let own = runner.run_batches(window.subset(&group.positions).batches(), jobs).await;
            window.take_results(&group.positions, &own);
        }
        Ok(())
    }
}

impl Sites {
    async fn runner(&self, site: &str, folder: &Folder) -> Result<BatchRunner> {
        let mut loaded = self.loaded.lock().await;
        let runner = match loaded.iter().position(|(name, _)| name == site) {
            Some(at) => loaded.remove(at).1,
            None => runner(folder, &self.sandbox).await?,
        };
        if loaded.len() == MOST_LOADED {
            loaded.remove(0);
        }
        loaded.push((site.into(), runner.clone()));
        Ok(runner)
    }
}

async fn runner(folder: &Folder, sandbox: &Sandbox) -> Result<BatchRunner> {
    let manifest = folder.saved_manifest()?;
    let component = folder.contents()?.and_then(|contents| contents.component);
    let component = component
        .with_context(|| format!("`{}` has changed since it was built", folder.path().display()));
    let extractor = sandbox.load_extractor(&component.hint("`trommel test` rebuilds it")?).await?;
    let schema = Target::Folder(folder.path().into()).schema(Path::new(""), None)?;
    let schema = code_part(&schema, &judged_fields(&schema, &manifest.judged))?;
    Ok(BatchRunner::new(
        Some(extractor),
        schema,
        manifest.kind.unwrap_or_default(),
        Limits::default(),
    ))
}
