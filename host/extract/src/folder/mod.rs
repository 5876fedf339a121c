//! The extractor folder: the current version at the top, and every version under `history/`.

mod files;
mod manifest;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use trommel_compile::{Language, Role};
use trommel_error::hinted;
use trommel_schema::Schema;

pub use self::files::Version;
use self::files::{COMPONENT, EXAMPLES, SCHEMA};
pub(crate) use self::files::{read_text, write};
use self::manifest::hash_bytes;
pub(crate) use self::manifest::hash_text;
pub use self::manifest::{Author, Manifest, Note};

const HISTORY: &str = "history";

#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
}

/// What a folder holds now, which a person may have changed since it was saved.
pub(crate) struct Contents {
    pub(crate) language: Language,
    pub(crate) source: String,
    pub(crate) manifest: Option<Manifest>,
    /// Present if it is the one that was built from this source.
    pub(crate) component: Option<Vec<u8>>,
}

impl Contents {
    /// Whether the source is not the one that the manifest vouches for.
    pub(crate) fn is_edited(&self) -> bool {
        self.manifest.as_ref().is_none_or(|saved| saved.hashes.source != hash_text(&self.source))
    }

    pub(crate) fn is_for(&self, schema: &Schema) -> bool {
        self.manifest.as_ref().is_some_and(|saved| saved.schema_hash() == schema.hash())
    }
}

impl Folder {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder's `schema.json`, if it has one.
    pub(crate) fn schema(&self) -> Result<Option<Schema>> {
        let path = self.path.join(SCHEMA);
        path.exists().then(|| Schema::from_file(&path)).transpose()
    }

    pub(crate) fn manifest(&self) -> Result<Option<Manifest>> {
        files::read_manifest(&self.path)
    }

    pub(crate) fn examples(&self) -> Result<Vec<crate::example::Example>> {
        files::read_examples(&self.path)
    }

    pub(crate) fn source_path(&self, language: Language) -> PathBuf {
        self.path.join(language.file_name(Role::Extractor))
    }

    /// `None` if there is no source file, so that the extractor is yet to be written.
    pub(crate) fn contents(&self) -> Result<Option<Contents>> {
        let present = |language: &Language| self.source_path(*language).exists();
        let language = match Language::ALL.iter().copied().filter(present).collect::<Vec<_>>()[..] {
            [] => return Ok(None),
            [language] => language,
            _ => bail!("`{}` holds extractors in several languages", self.path.display()),
        };
        let source = read_text(&self.source_path(language))?;
        let mut contents =
            Contents { language, source, manifest: self.manifest()?, component: None };
        if let Some(manifest) = contents.manifest.as_ref().filter(|_| !contents.is_edited()) {
            let component = fs::read(self.path.join(COMPONENT)).ok();
            contents.component = component.filter(|it| hash_bytes(it) == manifest.hashes.component);
        }
        Ok(Some(contents))
    }

    /// Saves `version` as the next one, and gives it its number.
    pub(crate) fn add(&self, version: &mut Version, component: &[u8]) -> Result<()> {
        let _lock = self.lock()?;
        let parent = self.manifest()?.map(|current| current.version);
        version.manifest.parent = parent;
        version.manifest.version = self.numbers().into_iter().chain(parent).max().unwrap_or(0) + 1;
        self.store(version, component)
    }

    /// Makes `version` the current one under the number that it has.
    pub(crate) fn put(&self, version: &mut Version, component: &[u8]) -> Result<()> {
        let _lock = self.lock()?;
        self.store(version, component)
    }

    /// Starts `other` with the current version, unless that has been edited or `other` has code.
    pub(crate) fn copy_to(&self, other: &Self) -> Result<()> {
        match self.contents()?.and_then(|contents| contents.component) {
            Some(component) if other.contents()?.is_none() => {
                other.add(&mut Version::read(&self.path)?, &component)
            }
            _ => Ok(()),
        }
    }

    fn store(&self, version: &mut Version, component: &[u8]) -> Result<()> {
        version.bind(component);
        for directory in [self.path.clone(), self.archive(version.manifest.version)] {
            trommel_files::refuse_links(
                &self.path,
                directory.join(EXAMPLES).parent().unwrap_or(&directory),
            )?;
        }
        version.write(&self.archive(version.manifest.version))?;
        write(&self.path.join(COMPONENT), component)?;
        version.write(&self.path)?;
        trommel_files::remove(&self.draft_path(version.manifest.language))
    }

    /// Keeps code that did not pass where a person can finish it, and where no run will use it.
    pub(crate) fn keep_draft(
        &self,
        code: &str,
        language: Language,
        schema: &Schema,
    ) -> Result<PathBuf> {
        let path = self.draft_path(language);
        write(&path, code.as_bytes())?;
        if self.contents()?.is_none() {
            files::write_json(&self.path.join(SCHEMA), schema.json())?;
        }
        Ok(path)
    }

    fn draft_path(&self, language: Language) -> PathBuf {
        self.path.join(format!("draft.{}", language.extension()))
    }

    /// The current version's manifest, in a folder that must have one.
    pub fn saved_manifest(&self) -> Result<Manifest> {
        self.manifest()?.ok_or_else(|| {
            let error = anyhow!("`{}` is not a saved extractor", self.path.display());
            hinted(error, "name a folder that `trommel extract` has written or run")
        })
    }

    /// Every saved version, oldest first.
    pub fn history(&self) -> Result<Vec<Version>> {
        self.numbers().into_iter().map(|number| self.version(number)).collect()
    }

    pub(crate) fn version(&self, number: u32) -> Result<Version> {
        Version::read(&self.archive(number))
    }

    fn archive(&self, number: u32) -> PathBuf {
        self.path.join(HISTORY).join(number.to_string())
    }

    fn numbers(&self) -> Vec<u32> {
        let entries = fs::read_dir(self.path.join(HISTORY)).into_iter().flatten().flatten();
        let whole = entries.filter(|entry| entry.path().join(files::MANIFEST).exists());
        let mut numbers: Vec<u32> =
            whole.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        numbers.sort_unstable();
        numbers
    }

    /// Keeps two runs from mixing their files. Only Unix can lock a directory.
    pub(crate) fn lock(&self) -> Result<Option<File>> {
        let attempt = || -> std::io::Result<_> {
            fs::create_dir_all(&self.path)?;
            let directory = cfg!(unix).then(|| File::open(&self.path)).transpose()?;
            directory.as_ref().map(File::lock).transpose()?;
            Ok(directory)
        };
        attempt().with_context(|| format!("cannot write to `{}`", self.path.display()))
    }
}
