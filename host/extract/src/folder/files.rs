//! One version of an extractor, as the files of one directory.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use trommel_compile::{Language, Role};
use trommel_files::{remove, replace};
use trommel_schema::Schema;

use super::manifest::{Hashes, Manifest, hash_bytes, hash_text};
use crate::example::{self, Example};

pub(super) const MANIFEST: &str = "manifest.json";
pub(super) const COMPONENT: &str = "extractor.wasm";
pub(super) const SCHEMA: &str = "schema.json";
pub(super) const EXAMPLES: &str = "examples/examples.jsonl";

/// Everything about one version of an extractor that cannot be made again.
#[derive(Clone)]
pub struct Version {
    pub manifest: Manifest,
    pub source: String,
    pub schema: Schema,
    pub(crate) examples: Vec<Example>,
}

impl Version {
    pub(super) fn read(directory: &Path) -> Result<Self> {
        let manifest = read_manifest(directory)?
            .with_context(|| format!("`{}` has no `{MANIFEST}`", directory.display()))?;
        let source = read_text(&directory.join(manifest.language.file_name(Role::Extractor)))?;
        let schema = Schema::from_file(&directory.join(SCHEMA))?;
        Ok(Self { manifest, source, schema, examples: read_examples(directory)? })
    }

    /// Makes the manifest vouch for the version's files.
    pub(super) fn bind(&mut self, component: &[u8]) {
        self.manifest.hashes = Hashes {
            source: hash_text(&self.source),
            component: hash_bytes(component),
            schema: self.schema.hash().to_owned(),
            examples: hash_text(&example::to_lines(&self.examples)),
        };
    }

    /// The manifest goes last, so that it never vouches for a file that is not there yet.
    pub(super) fn write(&self, directory: &Path) -> Result<()> {
        for &language in Language::ALL {
            let path = directory.join(language.file_name(Role::Extractor));
            if language == self.manifest.language {
                write(&path, self.source.as_bytes())?;
            } else {
                remove(&path)?;
            }
        }
        // An equal schema keeps the formatting that a person gave it.
        let schema = directory.join(SCHEMA);
        if !Schema::from_file(&schema).is_ok_and(|saved| saved.hash() == self.schema.hash()) {
            write_json(&schema, self.schema.json())?;
        }
        write(&directory.join(EXAMPLES), example::to_lines(&self.examples).as_bytes())?;
        write_json(&directory.join(MANIFEST), &self.manifest)
    }

    /// A unified diff of the source, from `old` to this version.
    pub fn diff_from(&self, old: Option<&str>) -> String {
        let name = self.manifest.language.file_name(Role::Extractor);
        let diff = similar::TextDiff::from_lines(old.unwrap_or_default(), &self.source);
        diff.unified_diff().header(&format!("a/{name}"), &format!("b/{name}")).to_string()
    }
}

pub(super) fn read_manifest(directory: &Path) -> Result<Option<Manifest>> {
    let path = directory.join(MANIFEST);
    let parse = |text: String| Manifest::parse(&text).with_context(|| cannot_read(&path));
    path.exists().then(|| parse(read_text(&path)?)).transpose()
}

pub(super) fn read_examples(directory: &Path) -> Result<Vec<Example>> {
    let path = directory.join(EXAMPLES);
    if !path.exists() {
        return Ok(Vec::new());
    }
    example::from_lines(&read_text(&path)?).with_context(|| cannot_read(&path))
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| cannot_read(path))
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read `{}`", path.display())
}

pub(super) fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    write(path, (serde_json::to_string_pretty(value)? + "\n").as_bytes())
}

/// Leaves a file alone that holds `bytes` already.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) { Ok(()) } else { replace(path, bytes) }
}
