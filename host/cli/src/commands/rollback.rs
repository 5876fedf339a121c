//! `trommel rollback`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use trommel_session::{Session, finish_run};

use crate::{Exit, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An extractor's folder
    extractor: PathBuf,
}

pub(crate) async fn run(args: Args, session: &Session) -> Result<Exit> {
    let folder = super::history::folder(session, &args.extractor)?;
    let run = session.start_run("rollback").await?;
    let host = session.host(&run, None)?;
    let result = trommel_extract::rollback(&host, &folder).await.map(|version| {
        let (path, number) = (folder.path().display(), version.manifest.version);
        terminal::status(format!(
            "`{path}` is back at version {number}: {}",
            version.manifest.reason
        ));
        Exit::Done
    });
    finish_run(&run, result, json!(null)).await
}
