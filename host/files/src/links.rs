//! A cloned repository can hold a symbolic link at any name that trommel is about to write to.

use std::fs::{self, File, OpenOptions};
use std::io::ErrorKind;
use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Error, Result, anyhow};
use trommel_error::hinted;

/// `path`, which starts from `root`, in one spelling: relative if it lies within `root`, so that
/// a project can be moved.
pub fn within(root: &Path, path: &Path) -> PathBuf {
    let root = absolute(root.join(".")).unwrap_or_default();
    let path = absolute(root.join(path)).unwrap_or_default();
    path.strip_prefix(root).unwrap_or(&path).to_owned()
}

/// Refuses a `path` of trommel's choosing that leads through a link anywhere below `base`.
pub fn refuse_links(base: &Path, path: &Path) -> Result<()> {
    let mut below = path.ancestors().take_while(|step| *step != base && step.starts_with(base));
    below.find(|step| step.is_symlink()).map_or(Ok(()), |link| Err(refusal(link)))
}

/// Opens a file of trommel's own, unless a link has its name.
pub fn open_unlinked(path: &Path, options: &mut OpenOptions) -> Result<File> {
    if path.is_symlink() {
        return Err(refusal(path));
    }
    options.open(path).with_context(|| format!("cannot open `{}`", path.display()))
}

/// The real path of a file that the user named for trommel to write. If the name is a link inside
/// `root`, it must lead to a visible file of the same type that is inside `root` too.
pub fn named_file(root: &Path, path: &Path) -> Result<PathBuf> {
    let (named, root) = (in_real_folder(&root.join(path))?, root.join(".").canonicalize()?);
    let target = follow(&named)?;
    let is_visible =
        |inside: &Path| inside.iter().all(|part| !part.as_encoded_bytes().starts_with(b"."));
    let is_harmless =
        target.extension() == named.extension() && target.strip_prefix(&root).is_ok_and(is_visible);
    if target == named || is_harmless || !named.starts_with(&root) {
        return Ok(target);
    }
    let error = anyhow!("it is a link to `{}`, which is not followed", target.display());
    Err(hinted(error, "if that is the file you mean, name it"))
}

/// Writes a file that the user named. It may be a device, such as `/dev/stderr`.
pub fn write_named(root: &Path, path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let written = named_file(root, path).and_then(|_| Ok(fs::write(root.join(path), contents)?));
    written.with_context(|| format!("cannot write `{}`", path.display()))
}

fn in_real_folder(path: &Path) -> Result<PathBuf> {
    let path = absolute(path)?;
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Ok(path) };
    match folder.canonicalize() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(hinted(anyhow!("its folder does not exist"), "create the folder first"))
        }
        folder => Ok(folder?.join(name)),
    }
}

/// Where `path` leads, even if nothing is there yet.
fn follow(path: &Path) -> Result<PathBuf> {
    match path.canonicalize() {
        Err(error) if error.kind() == ErrorKind::NotFound => match fs::read_link(path) {
            Ok(link) => follow(&in_real_folder(&path.with_file_name("").join(link))?),
            Err(_) => Ok(path.to_owned()),
        },
        target => Ok(target?),
    }
}

fn refusal(link: &Path) -> Error {
    let error = anyhow!("`{}` is a link, and trommel writes through none", link.display());
    hinted(error, "remove the link, or put the real thing in its place")
}
