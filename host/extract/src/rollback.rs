//! Going back to an earlier version.

use anyhow::{Context, Result, anyhow};
use trommel_compile::Role;
use trommel_error::hinted;

use crate::{Folder, Host, Version};

/// Makes the version before the current one current again, and returns it.
pub async fn rollback(host: &Host, folder: &Folder) -> Result<Version> {
    let current = folder.saved_manifest()?;
    if folder.contents()?.is_some_and(|contents| contents.is_edited()) {
        let error = anyhow!("`{}` has edits that no version holds", folder.path().display());
        return Err(hinted(error, "run or test it once, which saves them as a version"));
    }
    let mut version = folder.version(current.parent.context("there is no earlier version")?)?;
    let language = version.manifest.language;
    let component =
        host.build(&version.source, &language.file_name(Role::Extractor), language).await?;
    folder.put(&mut version, &component)?;
    Ok(version)
}
