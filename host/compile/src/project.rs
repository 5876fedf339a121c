//! A plugin with modules and dependencies, laid out as its language's own tools expect.
//!
//! Building one runs whatever its dependencies run, so nothing that only uses a project builds it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use trommel_error::hinted;
use walkdir::WalkDir;

use crate::{Language, Role, add_section, section};

/// The file in which a project declares the grants that it wants.
pub const WANTED_GRANTS: &str = "tool.grants.toml";
/// Where the SDK is put for the editor and the tests. Each build renews it.
pub(crate) const SDK_FOLDER: &str = ".sdk";
/// Holds a hash of what the component was built from.
const SECTION: &str = "trommel:sources";

/// The path and text of each of some files.
pub(crate) type Files = Vec<(String, String)>;

/// What a language's projects look like.
pub(crate) struct Layout {
    /// The files beside `src/` that decide what is built.
    pub(crate) manifests: &'static [&'static str],
    /// With `PROJECT_NAME`, `TOOL_NAME` and `ROLE_NAME` to fill in.
    pub(crate) template: fn(Role) -> Vec<(&'static str, &'static str)>,
    pub(crate) sdk: fn(Role) -> Vec<(&'static str, &'static str)>,
    /// What the language's tools leave in the folder.
    pub(crate) ignored: &'static str,
    pub(crate) test_command: &'static str,
}

#[derive(Clone, Debug)]
pub struct Project {
    pub folder: PathBuf,
    pub language: Language,
    pub role: Role,
}

impl Project {
    /// The project that `folder` is. One with a plugin's file at its top is that file alone.
    pub fn find(folder: &Path) -> Option<Self> {
        let kinds = || Language::ALL.iter().flat_map(|&it| Role::ALL.map(|role| (it, role)));
        if kinds().any(|(language, role)| folder.join(language.file_name(role)).exists()) {
            return None;
        }
        let mut projects =
            kinds().map(|(language, role)| Self { folder: folder.into(), language, role });
        projects.find(|project| match project.language {
            Language::Rust => {
                let main = fs::read_to_string(project.main_file());
                folder.join("Cargo.toml").exists()
                    && main.is_ok_and(|text| crate::rust::project::role(&text) == project.role)
            }
            _ => project.main_file().exists(),
        })
    }

    /// The files of a new project called `name`, which exports the world at `wit` if there is one.
    pub fn template(&self, name: &str, wit: Option<&Path>) -> Result<Files> {
        let (language, layout) = (self.language, self.language.layout());
        let fill = |text: &str| {
            text.replace("PROJECT_NAME", &language.package_name(name))
                .replace("TOOL_NAME", &language.identifier(name))
                .replace("ROLE_NAME", self.role.name())
        };
        let template = match wit {
            Some(wit) => language.world_template(wit)?,
            None => {
                (layout.template)(self.role).iter().map(|it| (it.0.into(), it.1.into())).collect()
            }
        };
        let files = template.into_iter().map(|(path, text)| (fill(&path), fill(&text)));
        let ignored = format!("/{SDK_FOLDER}\n/*.wasm\n{}", layout.ignored);
        Ok(files.chain([(".gitignore".into(), ignored)]).collect())
    }

    /// What runs its own tests, in its folder.
    pub fn test_command(&self) -> &'static str {
        self.language.layout().test_command
    }

    /// Leaves alone the files that are right, or cargo would compile them again.
    pub fn write_sdk(&self) -> Result<()> {
        for (name, text) in (self.language.layout().sdk)(self.role) {
            let path = self.folder.join(SDK_FOLDER).join(name);
            trommel_files::refuse_links(&self.folder, &path)?;
            if !fs::read(&path).is_ok_and(|found| found == text.as_bytes()) {
                trommel_files::replace(&path, text.as_bytes())?;
            }
        }
        Ok(())
    }

    /// Where `trommel build` puts its component.
    pub fn component_path(&self) -> Result<PathBuf> {
        let folder = self.folder.canonicalize()?;
        let name = folder.file_name().filter(|_| self.role != Role::Extractor);
        Ok(self.folder.join(name.unwrap_or(self.role.name().as_ref())).with_added_extension("wasm"))
    }

    /// Its component, which must have been built from the sources as they are now.
    pub fn built(&self) -> Result<Vec<u8>> {
        let problem = match fs::read(self.component_path()?) {
            Ok(wasm) if section(&wasm, SECTION) == Some(self.hash()?.as_bytes()) => {
                return Ok(wasm);
            }
            Ok(_) => "has changed since it was built",
            Err(_) => "is not built",
        };
        let folder = self.folder.display();
        let hint = format!("`trommel build {folder}` builds it, which runs its build scripts");
        Err(hinted(anyhow!("the project `{folder}` {problem}"), hint))
    }

    pub(crate) fn main_file(&self) -> PathBuf {
        self.folder.join("src").join(match self.language {
            Language::Rust => "lib.rs".into(),
            language => language.file_name(self.role),
        })
    }

    pub(crate) fn hash(&self) -> Result<blake3::Hash> {
        let mut hasher = blake3::Hasher::new();
        for part in ["src", "wit", WANTED_GRANTS].iter().chain(self.language.layout().manifests) {
            for (name, path) in files_in(&self.folder.join(part))? {
                let bytes =
                    fs::read(&path).with_context(|| format!("cannot read `{}`", path.display()))?;
                hasher.update(format!("{part}/{name}:{}:", bytes.len()).as_bytes()).update(&bytes);
            }
        }
        Ok(hasher.finalize())
    }
}

pub(crate) fn with_hash(mut component: Vec<u8>, hash: blake3::Hash) -> Vec<u8> {
    add_section(&mut component, SECTION, hash.as_bytes());
    component
}

/// The name within `root` and the path of each file there, but for what editors and Python leave.
pub(crate) fn files_in(root: &Path) -> Result<Vec<(String, PathBuf)>> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !(name.starts_with('.') || name.ends_with('~') || name == "__pycache__")
    };
    let mut files = Vec::new();
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(is_wanted).filter(|_| root.exists()) {
        let path = entry?.into_path();
        if path.is_file() {
            files.push((path.strip_prefix(root)?.to_string_lossy().replace('\\', "/"), path));
        }
    }
    Ok(files)
}
