//! What `--extractor` names.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};
use trommel_compile::{Bundled, Language, Project, Role, bundled_plugins};
use trommel_error::{hinted, usage};
use trommel_read::Kind;
use trommel_schema::Schema;

use crate::Folder;

/// Where a job's extractor comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// A folder in this one, named for the job and written if missing.
    Within(PathBuf),
    /// This folder, written if missing.
    Folder(PathBuf),
    Source(PathBuf),
    Component(PathBuf),
    Bundled(String),
    /// No extractor: a model fills every record.
    Direct,
}

impl Default for Target {
    fn default() -> Self {
        Self::Within("extractors".into())
    }
}

impl Target {
    /// A source file, a `.wasm`, a bundled name, or else a folder.
    pub fn named(root: &Path, name: &Path) -> Result<Self> {
        let is_component = name.extension().is_some_and(|extension| extension == "wasm");
        let text = name.to_string_lossy();
        let saved = Path::new("extractors").join(name);
        Ok(if bundled(&text).is_some() {
            Self::Bundled(text.into_owned())
        } else if root.join(name).is_dir() {
            Self::of_folder(root, name)?
        } else if is_component {
            Self::Component(name.into())
        } else if Language::of_path(name).is_some() {
            Self::Source(name.into())
        } else if root.join(name).exists() {
            let error = anyhow!("`{text}` is not an extractor");
            return Err(usage(hinted(error, "name a source file, a `.wasm` or a folder")));
        } else if root.join(&saved).is_dir() {
            Self::of_folder(root, &saved)?
        } else {
            Self::Folder(name.into())
        })
    }

    /// A project is its component, as no run may build it or write code into it.
    fn of_folder(root: &Path, folder: &Path) -> Result<Self> {
        let Some(project) = Project::find(&root.join(folder)) else {
            return Ok(Self::Folder(folder.into()));
        };
        project.built()?;
        Ok(Self::Component(folder.join(project.component_path()?.file_name().unwrap_or_default())))
    }

    /// `given`, or else the schema that the extractor brings.
    pub fn schema(&self, root: &Path, given: Option<Schema>) -> Result<Schema> {
        let found = match (given, self) {
            (Some(given), _) => Some(given),
            (None, Self::Folder(path)) => Folder::new(root.join(path)).schema()?,
            (None, Self::Component(path)) if path.ends_with("extractor.wasm") => {
                Folder::new(root.join(path).with_file_name("")).schema()?
            }
            (None, Self::Bundled(name)) => {
                let text = bundled(name).and_then(|plugin| plugin.schema);
                text.map(|text| Schema::from_value(serde_json::from_str(text)?)).transpose()?
            }
            (None, _) => None,
        };
        found.ok_or_else(|| {
            let error = match self {
                Self::Folder(path) => {
                    anyhow!("there is no `{}`", path.join("schema.json").display())
                }
                _ => anyhow!("no schema was given"),
            };
            usage(hinted(error, "pass `--schema FILE`, or `--fields 'title, price:number'`"))
        })
    }

    /// The kind of source that the extractor is known to read.
    pub(crate) fn kind(&self, root: &Path) -> Result<Option<Kind>> {
        Ok(match self {
            Self::Folder(path) => {
                Folder::new(root.join(path)).manifest()?.and_then(|manifest| manifest.kind)
            }
            Self::Bundled(_) => Some(Kind::Feed),
            _ => None,
        })
    }

    /// What a person calls it.
    pub fn name(&self) -> Option<String> {
        match self {
            Self::Folder(path) | Self::Source(path) | Self::Component(path) => {
                Some(path.display().to_string())
            }
            Self::Bundled(name) => Some(name.clone()),
            Self::Within(_) | Self::Direct => None,
        }
    }
}

pub(crate) fn bundled(name: &str) -> Option<&'static Bundled> {
    bundled_plugins(Role::Extractor).find(|plugin| plugin.name == name)
}
