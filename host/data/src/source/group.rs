//! Sources that stand for others: folders, globs and lists.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow};
use trommel_error::hinted;
use walkdir::WalkDir;

use super::Access;
use super::place::{Location, Place};

pub(crate) enum Source {
    Single(Place),
    /// A file that names a source on each line.
    List(Place),
    Group(Group),
    /// It fails when its turn comes, so that the others still run.
    Broken {
        name: String,
        error: Error,
    },
}

pub(crate) struct Group {
    pub name: String,
    pub members: Vec<Source>,
    pub is_folder: bool,
}

impl Source {
    pub(crate) fn of_argument(text: &str, access: &Access) -> Self {
        let is_file = || access.check(text.as_ref()).is_ok() && Path::new(text).exists();
        match text.strip_prefix('@') {
            Some(list) if !is_file() => Self::or_broken(text, Place::parse(list).map(Self::List)),
            _ => Self::of_text(text, access),
        }
    }

    /// A URL, file, folder or glob.
    pub(crate) fn of_text(text: &str, access: &Access) -> Self {
        let source = Place::parse(text).and_then(|place| {
            let Location::Path(path) = &place.location else { return Ok(Self::Single(place)) };
            access.check(path)?;
            if path.is_dir() {
                Ok(Self::Group(folder(text, path, access)))
            } else if path.exists() {
                Ok(Self::Single(place))
            } else if text.contains(['*', '?', '[']) {
                glob(text, access).map(Self::Group)
            } else {
                Err(missing(text))
            }
        });
        Self::or_broken(text, source)
    }

    pub(crate) fn of_link(text: &str, base: Option<&url::Url>) -> Self {
        Self::or_broken(text, Place::link(text, base).map(Self::Single))
    }

    fn or_broken(name: &str, source: Result<Self>) -> Self {
        source.unwrap_or_else(|error| Self::Broken { name: name.into(), error })
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Single(Place { name, .. })
            | Self::List(Place { name, .. })
            | Self::Group(Group { name, .. })
            | Self::Broken { name, .. } => name,
        }
    }

    pub(crate) fn place(&self) -> Option<&Place> {
        match self {
            Self::Single(place) | Self::List(place) => Some(place),
            Self::Group(_) | Self::Broken { .. } => None,
        }
    }

    /// Its size, if it is all regular files.
    pub(crate) fn bytes(&self) -> Option<u64> {
        match self {
            Self::Single(Place { location: Location::Path(path), .. }) => {
                path.metadata().ok().filter(|metadata| metadata.is_file()).map(|file| file.len())
            }
            Self::Single(_) | Self::List(_) => None,
            Self::Group(group) => group.members.iter().map(Self::bytes).sum(),
            Self::Broken { .. } => Some(0),
        }
    }
}

fn missing(text: &str) -> Error {
    let error = anyhow!("there is no such file or folder");
    match text.split_once('/') {
        Some((host, _)) if host.trim_matches('.').contains('.') && !Path::new(host).exists() => {
            hinted(error, format!("if it is a web address, write `https://{text}`"))
        }
        _ => error,
    }
}

/// Every file under `path` that is not hidden, by name.
fn folder(name: &str, path: &Path, access: &Access) -> Group {
    let entries = WalkDir::new(path)
        .follow_links(access.is_everything())
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        });
    let members: Vec<_> = entries
        .filter_map(|entry| match entry {
            Ok(entry) if !entry.file_type().is_file() && !entry.file_type().is_symlink() => None,
            Ok(entry) if entry.depth() == 0 => None,
            Ok(entry) => Some(Source::Single(Place::file(entry.into_path()))),
            Err(error) => {
                let name = error.path().unwrap_or(path).display().to_string();
                Some(Source::Broken { name, error: anyhow!("{error}") })
            }
        })
        .collect();
    Group { name: name.into(), members, is_folder: true }
}

/// The extension that most files of a folder have.
pub(crate) fn usual_extension(members: &[Source]) -> String {
    /// A browser saves many of these with each page.
    const ASSETS: &[&str] =
        &["css", "gif", "ico", "jpeg", "jpg", "js", "map", "png", "svg", "webp", "woff", "woff2"];
    let mut counts = BTreeMap::new();
    for place in members.iter().filter_map(Source::place) {
        *counts.entry(place.extension()).or_insert(0) += 1;
    }
    let weight = |(extension, count): &(String, usize)| {
        let is_notes = matches!(extension.as_str(), "" | "md" | "txt");
        (!ASSETS.contains(&extension.as_str()), *count, !is_notes, extension.starts_with("htm"))
    };
    counts.into_iter().max_by_key(weight).map(|(extension, _)| extension).unwrap_or_default()
}

fn glob(pattern: &str, access: &Access) -> Result<Group> {
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    // The names of files outside a grant are as private as their contents.
    let is_visible = |path: &Path| {
        Path::new(".").join(path).parent().is_some_and(|parent| access.check(parent).is_ok())
    };
    let member = |found: Result<PathBuf, glob::GlobError>| match found {
        Ok(path) if path.is_dir() || !is_visible(&path) => None,
        Ok(path) => Some(Source::Single(Place::file(path))),
        Err(error) => is_visible(error.path()).then(|| Source::Broken {
            name: error.path().display().to_string(),
            error: anyhow!("{}", error.error()),
        }),
    };
    let found =
        glob::glob_with(pattern, options).context("it is neither a file nor a valid glob")?;
    let members: Vec<_> = found.filter_map(member).collect();
    if members.is_empty() {
        return Err(anyhow!("no file matches it"));
    }
    Ok(Group { name: pattern.into(), members, is_folder: false })
}
