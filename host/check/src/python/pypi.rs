//! From an import to a wheel.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::packages::Registry;

pub(super) const REGISTRY: Registry = Registry {
    name: "PyPI",
    is_name,
    arguments: |names| names.iter().map(|&name| name.to_owned()).collect(),
    lacks: |log, name| {
        let verdict = format!("No matching distribution found for {name}");
        was_reached(log) && log.lines().any(|line| line.ends_with(&verdict))
    },
    is_unusable: |log| {
        was_reached(log)
            && (log.contains("No matching distribution") || log.contains("ResolutionImpossible"))
    },
    list,
};

/// Packages that many distributions share, and how many parts of a path name one of those.
const NAMESPACES: &[(&str, usize)] = &[
    ("azure.ai", 3),
    ("azure.keyvault", 3),
    ("azure.mgmt", 3),
    ("azure.storage", 3),
    ("azure", 2),
    ("backports", 2),
    ("google.cloud", 3),
    ("google", 2),
    ("jaraco", 2),
    ("ruamel", 2),
    ("sphinxcontrib", 2),
    ("zope", 2),
];

fn renamed() -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = include_str!("distributions.txt").lines().filter(|line| !line.starts_with('#'));
    rows.filter_map(|row| row.split_once(' '))
}

/// The distribution that provides the dotted `path`.
pub(super) fn distribution(path: &str) -> String {
    let is_under = |module: &str| {
        path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    if let Some((_, distribution)) = renamed().find(|(module, _)| is_under(module)) {
        return distribution.to_owned();
    }
    let parts = NAMESPACES.iter().find(|(module, _)| is_under(module)).map_or(1, |it| it.1);
    path.split('.').take(parts).collect::<Vec<_>>().join("-").replace('_', "-").to_lowercase()
}

fn is_name(name: &str) -> bool {
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_alphanumeric());
    name.len() <= 100 && name.split('-').all(is_word)
}

/// pip ends with the same words whether a package is missing or the network is.
fn was_reached(log: &str) -> bool {
    !["Retrying (", "Could not fetch URL"].iter().any(|sign| log.contains(sign))
}

fn list(folder: &Path) -> Result<Vec<String>> {
    let mut installed = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        installed.extend(name.strip_suffix(".dist-info").map(|it| it.replace('-', " ")));
    }
    installed.sort();
    Ok(installed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_leads_to_its_distribution() {
        for (path, expected) in [
            ("requests.adapters.HTTPAdapter", "requests"),
            ("typing_extensions.Self", "typing-extensions"),
            ("PIL.Image", "pillow"),
            ("yaml", "pyyaml"),
            ("yamllint", "yamllint"),
            ("google.protobuf.message", "protobuf"),
            ("google.cloud.storage.Client", "google-cloud-storage"),
            ("ruamel.yaml.YAML", "ruamel-yaml"),
        ] {
            assert_eq!(distribution(path), expected);
        }
        assert!(renamed().all(|(_, distribution)| is_name(distribution)));
    }

    #[test]
    fn only_a_plain_name_is_a_name() {
        for name in ["", "-r", "a-", "a b", "a==1", "./a", "a.whl", "a@b", "a[b]", "réquests"] {
            assert!(!is_name(name), "{name}");
        }
    }

    #[test]
    fn an_unreachable_index_is_not_the_fault_of_the_code() {
        let missing = "ERROR: No matching distribution found for abc\n";
        assert!((REGISTRY.lacks)(missing, "abc") && !(REGISTRY.lacks)(missing, "ab"));
        let offline =
            format!("WARNING: Retrying (Retry(total=0)) after connection broken\n{missing}");
        assert!(!(REGISTRY.lacks)(&offline, "abc") && !(REGISTRY.is_unusable)(&offline));
    }
}
