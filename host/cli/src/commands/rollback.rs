//! `trommel rollback`

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use crate::context::Context;
use crate::progress::Progress;
use crate::{Exit, journal, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An extractor's folder
    extractor: PathBuf,
}

pub(crate) async fn run(args: Args, context: &Context) -> Result<Exit> {
    let folder = super::history::folder(&args.extractor)?;
    let run = journal::start("rollback").await?;
    let host = context.host(&run, None, Arc::new(Progress::default()))?;
    let result = trommel_extract::rollback(&host, &folder).await.map(|version| {
        let (path, number) = (folder.path().display(), version.manifest.version);
        terminal::status(format!(
            "`{path}` is back at version {number}: {}",
            version.manifest.reason
        ));
        Exit::Done
    });
    journal::finish(&run, result, json!(null)).await
}
