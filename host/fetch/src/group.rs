//! Sources that stand for others: folders, globs and lists.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Error, Result, anyhow, ensure};
use trommel_error::{hinted, without_credentials};
use walkdir::WalkDir;

use crate::access::Access;
use crate::pattern;
use crate::source_ref::{Location, SourceRef};

pub enum Source {
    Single(SourceRef),
    /// A file that names a source on each line.
    List(SourceRef),
    Group(Group),
    /// It fails when its turn comes, so that the others still run.
    Broken {
        name: String,
        error: Error,
    },
}

pub struct Group {
    pub name: String,
    pub members: Vec<Source>,
    pub is_folder: bool,
}

impl Source {
    pub fn of_argument(text: &str, access: &Access) -> Self {
        let is_file = || access.check(text.as_ref()).is_ok() && access.root.join(text).exists();
        match text.strip_prefix('@') {
            Some(list) if !is_file() => {
                Self::or_broken(text, SourceRef::parse(list).map(Self::List))
            }
            _ => Self::of_text(text, access),
        }
    }

    /// A URL, file, folder or glob.
    pub fn of_text(text: &str, access: &Access) -> Self {
        let source = SourceRef::parse(text).and_then(|single| {
            let Location::Path(path) = &single.location else { return Ok(Self::Single(single)) };
            access.check(path)?;
            let real = access.root.join(path);
            if real.is_dir() {
                Ok(Self::Group(folder(text, path, access)))
            } else if real.exists() {
                Ok(Self::Single(single))
            } else if text.contains(['*', '?', '[']) {
                glob(text, access).map(Self::Group)
            } else {
                Err(missing(text, &access.root))
            }
        });
        Self::or_broken(text, source)
    }

    pub fn of_link(text: &str, base: Option<&url::Url>) -> Self {
        Self::or_broken(text, SourceRef::link(text, base).map(Self::Single))
    }

    fn or_broken(name: &str, source: Result<Self>) -> Self {
        source.unwrap_or_else(|error| Self::Broken { name: without_credentials(name), error })
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Single(SourceRef { name, .. })
            | Self::List(SourceRef { name, .. })
            | Self::Group(Group { name, .. })
            | Self::Broken { name, .. } => name,
        }
    }

    pub fn source_ref(&self) -> Option<&SourceRef> {
        match self {
            Self::Single(single) | Self::List(single) => Some(single),
            Self::Group(_) | Self::Broken { .. } => None,
        }
    }

    /// Its size, if it is all regular files.
    pub fn bytes(&self, access: &Access) -> Option<u64> {
        match self {
            Self::Single(SourceRef { location: Location::Path(path), .. }) => access
                .root
                .join(path)
                .metadata()
                .ok()
                .filter(|metadata| metadata.is_file())
                .map(|file| file.len()),
            Self::Single(_) | Self::List(_) => None,
            Self::Group(group) => group.members.iter().map(|member| member.bytes(access)).sum(),
            Self::Broken { .. } => Some(0),
        }
    }
}

fn missing(text: &str, root: &Path) -> Error {
    let error = anyhow!("there is no such file or folder");
    match text.split_once('/') {
        Some((host, _)) if host.trim_matches('.').contains('.') && !root.join(host).exists() => {
            hinted(error, format!("if it is a web address, write `https://{text}`"))
        }
        _ => error,
    }
}

/// Every file under `path` that is not hidden, by name.
fn folder(name: &str, path: &Path, access: &Access) -> Group {
    let real = access.root.join(path);
    let named = |found: &Path| path.join(found.strip_prefix(&real).unwrap_or(found));
    let entries = WalkDir::new(&real)
        .follow_links(access.is_everything())
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| {
            // Office hides a lock beside each document that is open.
            let is_hidden =
                matches!(entry.file_name().as_encoded_bytes(), [b'.', ..] | [b'~', b'$', ..]);
            // A Maildir keeps its other folders as `.Sent` and so on.
            let is_mail = || entry.file_type().is_dir() && entry.path().join("cur").is_dir();
            entry.depth() == 0 || !is_hidden || is_mail()
        });
    let members: Vec<_> = entries
        .filter_map(|entry| match entry {
            Ok(entry) if !entry.file_type().is_file() && !entry.file_type().is_symlink() => None,
            Ok(entry) if entry.depth() == 0 => None,
            Ok(entry) => Some(Source::Single(SourceRef::file(named(entry.path())))),
            Err(error) => {
                let name = named(error.path().unwrap_or(&real)).display().to_string();
                Some(Source::Broken { name, error: anyhow!("{error}") })
            }
        })
        .collect();
    Group { name: name.into(), members, is_folder: true }
}

/// The extension that most files of a folder have.
pub fn usual_extension(extensions: impl IntoIterator<Item = String>) -> String {
    /// A browser saves many of these with each page.
    const ASSETS: &[&str] =
        &["css", "gif", "ico", "jpeg", "jpg", "js", "map", "png", "svg", "webp", "woff", "woff2"];
    let mut counts = BTreeMap::new();
    for extension in extensions {
        *counts.entry(extension).or_insert(0) += 1;
    }
    let weight = |(extension, count): &(String, usize)| {
        let is_notes = matches!(extension.as_str(), "" | "md" | "txt");
        (!ASSETS.contains(&extension.as_str()), *count, !is_notes, extension.starts_with("htm"))
    };
    counts.into_iter().max_by_key(weight).map(|(extension, _)| extension).unwrap_or_default()
}

fn glob(pattern: &str, access: &Access) -> Result<Group> {
    let members = pattern::matches(pattern, access)?.into_iter().map(|(path, error)| match error {
        None => Source::Single(SourceRef::file(path)),
        Some(error) => Source::Broken { name: path.display().to_string(), error: error.into() },
    });
    let members: Vec<_> = members.collect();
    ensure!(!members.is_empty(), "no file matches it");
    Ok(Group { name: pattern.into(), members, is_folder: false })
}
