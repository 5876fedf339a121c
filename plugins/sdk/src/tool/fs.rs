//! The folders that `--allow-read` and `--allow-write` grant.
//!
//! Paths are the host's own. A relative one starts at trommel's working folder.

use std::path::{Component, Path, PathBuf};

use trommel_text::{Declares, Labels};
use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{
    Descriptor, DescriptorFlags, DescriptorType, ErrorCode, OpenFlags, PathFlags,
};

use crate::{Context as _, Result};

const CHUNK: usize = 1 << 16;

/// The contents of a file.
#[track_caller]
pub fn read(path: impl AsRef<Path>) -> Result<Vec<u8>> {
    within_grants(path.as_ref(), "read", |folder, path| {
        let file = open(folder, path, OpenFlags::empty(), DescriptorFlags::READ)?;
        if file.get_type()? == DescriptorType::Directory {
            return Err(ErrorCode::IsDirectory);
        }
        let mut contents = Vec::new();
        loop {
            let (chunk, ended) = file.read(CHUNK as u64, contents.len() as u64)?;
            contents.extend(chunk);
            if ended {
                return Ok(contents);
            }
        }
    })
}

/// The text of a file: UTF-8, unless a byte order mark or XML declaration says otherwise.
#[track_caller]
pub fn read_to_string(path: impl AsRef<Path>) -> Result<String> {
    let bytes = read(&path)?;
    let decoded = Labels::default().decode(&bytes, Declares::AtStart);
    (!decoded.is_malformed)
        .then(|| decoded.text.into_owned())
        .with_context(|| format!("`{}` is not UTF-8 text", path.as_ref().display()))
}

/// The names in a folder, sorted. Those of folders end in `/`.
#[track_caller]
pub fn list(path: impl AsRef<Path>) -> Result<Vec<String>> {
    within_grants(path.as_ref(), "read", |folder, path| {
        let folder = open(folder, path, OpenFlags::DIRECTORY, DescriptorFlags::READ)?;
        let entries = folder.read_directory()?;
        let mut names = Vec::new();
        while let Some(entry) = entries.read_directory_entry()? {
            let slash = if entry.type_ == DescriptorType::Directory { "/" } else { "" };
            names.push(entry.name + slash);
        }
        names.sort();
        Ok(names)
    })
}

/// Creates or replaces a file, and creates the folders that it is in.
#[track_caller]
pub fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
    let contents = contents.as_ref();
    within_grants(path.as_ref(), "write", |folder, path| {
        let replace = OpenFlags::CREATE | OpenFlags::TRUNCATE;
        let create = || open(folder, path, replace, DescriptorFlags::WRITE);
        let file = match create() {
            Err(ErrorCode::NoEntry) => create_parents(folder, path).and_then(|()| create()),
            file => file,
        }?;
        let mut done = 0;
        while done < contents.len() {
            let chunk = &contents[done..contents.len().min(done + CHUNK)];
            done += file.write(chunk, done as u64)? as usize;
        }
        Ok(())
    })
}

fn create_parents(folder: &Descriptor, path: &str) -> Result<(), ErrorCode> {
    path.match_indices('/').try_for_each(|(end, _)| {
        match folder.create_directory_at(&path[..end]) {
            Err(ErrorCode::Exist) => Ok(()),
            created => created,
        }
    })
}

fn open(
    folder: &Descriptor,
    path: &str,
    how: OpenFlags,
    access: DescriptorFlags,
) -> Result<Descriptor, ErrorCode> {
    folder.open_at(PathFlags::SYMLINK_FOLLOW, path, how, access)
}

/// Does `act` in the innermost granted folder that holds `path`.
///
/// The host also offers an empty `/`, by which it learns of a path that needs a grant.
#[track_caller]
fn within_grants<T>(
    path: &Path,
    verb: &str,
    act: impl FnOnce(&Descriptor, &str) -> Result<T, ErrorCode>,
) -> Result<T> {
    let path = absolute(path);
    preopens::get_directories()
        .into_iter()
        .filter_map(|(folder, root)| Some((folder, path.strip_prefix(root).ok()?.to_str()?)))
        .min_by_key(|(_, inside)| inside.len())
        .ok_or(ErrorCode::NotPermitted)
        .and_then(|(folder, inside)| act(&folder, if inside.is_empty() { "." } else { inside }))
        .map_err(why)
        .with_context(|| format!("cannot {verb} `{}`", path.display()))
}

fn absolute(path: &Path) -> PathBuf {
    let start = wasip2::cli::environment::initial_cwd().unwrap_or_else(|| "/".to_owned());
    let mut absolute = PathBuf::new();
    for part in Path::new(&start).join(path).components() {
        match part {
            Component::ParentDir => _ = absolute.pop(),
            _ => absolute.push(part),
        }
    }
    absolute
}

fn why(code: ErrorCode) -> &'static str {
    match code {
        ErrorCode::NoEntry => "there is no such file or folder",
        ErrorCode::IsDirectory => "it is a folder",
        ErrorCode::NotDirectory => "a file stands where a folder is expected",
        ErrorCode::NotPermitted | ErrorCode::ReadOnly => "it leads outside what was granted",
        ErrorCode::Access => "the system denies access",
        other => other.name(),
    }
}
