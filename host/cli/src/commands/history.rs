//! `trommel history`

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use trommel_error::usage;
use trommel_extract::{Folder, Manifest, Target};
use trommel_session::Session;

use crate::{Exit, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An extractor's folder
    extractor: PathBuf,
}

pub(crate) async fn run(args: Args, session: &Session) -> Result<Exit> {
    let folder = folder(session, &args.extractor)?;
    let current = folder.saved_manifest()?.version;
    let versions = folder.history()?;
    for version in versions.iter().rev() {
        let Manifest { version: number, parent, created, author, reason, notes, .. } =
            &version.manifest;
        let mark = if *number == current { " (current)" } else { "" };
        terminal::print(format!("version {number}{mark}, {created}, by {author}\n  {reason}"))?;
        for note in notes {
            let answer = note.answer.as_deref().unwrap_or("none");
            terminal::print(format!("  question: {}\n  answer: {answer}", note.question))?;
        }
        let parent = versions.iter().find(|other| Some(other.manifest.version) == *parent);
        terminal::print(format!("\n{}", version.diff_from(parent.map(|parent| &*parent.source))))?;
    }
    Ok(Exit::Done)
}

pub(super) fn folder(session: &Session, name: &Path) -> Result<Folder> {
    match Target::named(&session.root, name)? {
        Target::Folder(path) => Ok(Folder::new(path)),
        _ => Err(usage(anyhow!("`{}` is not a folder, so it has no versions", name.display()))),
    }
}
