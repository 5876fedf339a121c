//! From an import to a package on npm.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use crate::packages::Registry;

pub(super) const MODULES: &str = "node_modules";
pub(super) const NODE_TYPES: &str = "@types/node";

pub(super) const REGISTRY: Registry = Registry {
    name: "npm",
    is_name,
    arguments: |names| {
        // npm prepares a dependency from git by running its scripts, whatever it was told.
        let flags = ["--git=/dev/null", "--no-bin-links"].map(String::from);
        // With a tag, a name like `a.tgz` is not taken for a file.
        flags.into_iter().chain(names.iter().map(|name| format!("{name}@latest"))).collect()
    },
    lacks: |log, name| {
        ["E404", "ETARGET"].iter().any(|code| log.contains(code))
            && ["'", " "].iter().any(|before| log.contains(&format!("{before}{name}@latest")))
    },
    is_unusable: |log| {
        let codes = ["E404", "ETARGET", "ENOVERSIONS", "ERESOLVE", "EBADPLATFORM"];
        codes.iter().any(|code| log.contains(&format!("code {code}")))
    },
    list,
};

/// The package that `specifier` is in. `None` for a path, an alias for one, or an address.
pub(super) fn package(specifier: &str) -> Option<&str> {
    let is_local = specifier.starts_with(['.', '/', '#', '~', '$']) || specifier.starts_with("@/");
    let parts = if specifier.starts_with('@') { 2 } else { 1 };
    let end = specifier.match_indices('/').nth(parts - 1).map_or(specifier.len(), |(at, _)| at);
    (!is_local && !specifier.contains(':')).then_some(&specifier[..end])
}

fn is_name(name: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|it: char| it.is_ascii_alphanumeric())
            && word.bytes().all(|it| it.is_ascii_alphanumeric() || b"-._".contains(&it))
    };
    let scoped = name.strip_prefix('@').and_then(|name| name.split_once('/'));
    name.len() <= 214
        && scoped.map_or_else(|| is_word(name), |(scope, it)| is_word(scope) && is_word(it))
}

/// Where the types of `package` would be, if it is installed in `folder` and brought none.
pub(super) fn separate_types(folder: &Path, package: &str) -> Option<String> {
    let root =
        is_name(package).then(|| folder.join(MODULES).join(package)).filter(|it| it.is_dir())?;
    let files =
        walkdir::WalkDir::new(root).into_iter().filter_entry(|it| it.file_name() != MODULES);
    let has_types = files.flatten().any(|file| {
        [".d.ts", ".d.mts", ".d.cts"]
            .iter()
            .any(|end| file.file_name().to_string_lossy().ends_with(end))
    });
    (!has_types).then(|| format!("@types/{}", package.trim_start_matches('@').replace('/', "__")))
}

fn list(folder: &Path) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Lock {
        packages: BTreeMap<String, Package>,
    }
    #[derive(Deserialize)]
    struct Package {
        #[serde(default)]
        version: String,
    }

    let lock: Lock =
        serde_json::from_slice(&fs::read(folder.join(MODULES).join(".package-lock.json"))?)?;
    let named = lock.packages.iter().filter_map(|(path, package)| {
        Some(format!("{} {}", path.rsplit_once("node_modules/")?.1, package.version))
    });
    Ok(named.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_leads_to_its_package() {
        assert_eq!(package("lodash/fp/map.js"), Some("lodash"));
        assert_eq!(package("@scope/name/deep"), Some("@scope/name"));
        for specifier in ["./a", "../a", "/a", "@/lib", "#a", "node:fs", "file:a", "git+ssh://a/b"]
        {
            assert_eq!(package(specifier), None, "{specifier}");
        }
    }

    #[test]
    fn only_a_plain_name_is_a_name() {
        assert!(["ms", "lodash.get", "@types/node"].into_iter().all(is_name));
        for name in ["", "--global", "a b", "a@1", "a/b", "@a", "@a/..", "@a/b/c", "é"] {
            assert!(!is_name(name), "{name}");
        }
    }
}
