//! The files that a glob matches. The `glob` crate's own search passes over names that are not UTF-8.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use glob::{MatchOptions, Pattern};

use crate::access::Access;

/// A file, or a folder that cannot be read.
pub(crate) type Found = (PathBuf, Option<io::Error>);

pub(crate) fn matches(pattern: &str, access: &Access) -> Result<Vec<Found>> {
    let parts = Path::new(pattern).components();
    let is_literal =
        |part: &Component| !part.as_os_str().to_string_lossy().contains(['*', '?', '[']);
    let base: PathBuf = parts.clone().take_while(is_literal).collect();
    let steps =
        parts.skip_while(is_literal).map(|it| Pattern::new(&it.as_os_str().to_string_lossy()));
    let mut steps: Vec<_> =
        steps.collect::<Result<_, _>>().context("it is neither a file nor a valid glob")?;
    steps.dedup_by(|a, b| a == b && a.as_str() == "**");
    let mut found = Vec::new();
    find(base, &steps, access, &mut found);
    Ok(found)
}

/// Adds the files that `steps` lead to from `path`, by name.
fn find(path: PathBuf, steps: &[Pattern], access: &Access, found: &mut Vec<Found>) {
    let real = Path::new(".").join(&access.root).join(&path);
    let Some((step, rest)) = steps.split_first() else {
        // The names of files outside a grant are as private as their contents.
        let is_visible = access.check(&path.with_file_name(".")).is_ok();
        return found.extend((is_visible && !real.is_dir()).then_some((path, None)));
    };
    if step.as_str() == ".." {
        return find(path.join(".."), rest, access, found);
    }
    let names = fs::read_dir(&real).and_then(|it| it.map(|entry| Ok(entry?.file_name())).collect());
    let mut names: Vec<OsString> = match names {
        Err(error) if real.is_dir() && access.check(&path).is_ok() => {
            return found.push((path, Some(error)));
        }
        names => names.unwrap_or_default(),
    };
    names.sort();
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let is_match =
        |step: &Pattern, name: &OsString| step.matches_with(&name.to_string_lossy(), options);
    for name in names {
        if step.as_str() != "**" {
            if is_match(step, &name) {
                find(path.join(name), rest, access, found);
            }
            continue;
        }
        if let Some((_, rest)) = rest.split_first().filter(|(next, _)| is_match(next, &name)) {
            find(path.join(&name), rest, access, found);
        }
        if !name.as_encoded_bytes().starts_with(b".") && real.join(&name).is_dir() {
            find(path.join(name), steps, access, found);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_finds_the_files_that_the_glob_crate_finds() {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
        for path in ["a.log", "b.txt", ".h.log", "a/a.log", "a/b/b.log", "b/a/a/a.txt", ".g/a.log"]
        {
            trommel_files::replace(&folder.path().join(path), b"").unwrap();
        }
        let access =
            Access::everything(PathBuf::new(), trommel_net::Client::open(), PathBuf::new());
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        let mut matched = 0;
        for _ in 0..300 {
            let mut pattern = folder.path().to_owned();
            pattern.extend(
                (0..random.usize(..3)).map(|_| ["*", "**", "a", "[ab]"][random.usize(..4)]),
            );
            pattern.push(["*", "*.log", "?.txt", "[!a]*"][random.usize(..4)]);
            let pattern = pattern.to_str().unwrap();
            let theirs = glob::glob_with(pattern, options).unwrap().map(Result::unwrap);
            let theirs: BTreeSet<_> = theirs.filter(|it| it.is_file()).collect();
            let ours = matches(pattern, &access).unwrap().into_iter().map(|(path, _)| path);
            assert_eq!(ours.collect::<BTreeSet<_>>(), theirs, "{pattern}");
            matched += theirs.len();
        }
        assert!(matched > 100);
    }
}
