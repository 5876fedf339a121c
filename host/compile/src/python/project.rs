//! A Python plugin with modules, and packages that are pure Python.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use trommel_error::Hint;

use super::{COMMON, FOR_TOOLS};
use crate::interpreted::sdk_files;
use crate::programs::succeed;
use crate::project::{Layout, SDK_FOLDER, files_in};
use crate::{Project, Role, Runtime};

pub(super) const LAYOUT: Layout = Layout {
    manifests: &["pyproject.toml", "requirements.txt"],
    template,
    sdk,
    ignored: "__pycache__\n.pytest_cache\n",
    test_command: "pytest",
};

const STAND_INS: &[(&str, &str)] = sdk_files!("sdk-python/native":
    "componentize_py_types.py",
    "wit_world/__init__.py",
    "wit_world/imports.py",
);

fn template(role: Role) -> Vec<(&'static str, &'static str)> {
    let (main, test) = match role {
        Role::Extractor => {
            (include_str!("project/extractor.py"), include_str!("project/test_extractor.py"))
        }
        Role::Tool | Role::Reader => {
            (include_str!("project/tool.py"), include_str!("project/test_tool.py"))
        }
    };
    vec![
        ("pyproject.toml", include_str!("project/manifest.toml")),
        ("src/ROLE_NAME.py", main),
        ("src/words.py", include_str!("project/words.py")),
        ("tests/test_ROLE_NAME.py", test),
    ]
}

fn sdk(_: Role) -> Vec<(&'static str, &'static str)> {
    let package = COMMON.iter().chain(FOR_TOOLS).filter(|it| it.0.starts_with("trommel_sdk/"));
    package.chain(STAND_INS).copied().collect()
}

/// Puts the project's packages and modules where `start.py` looks for them.
pub(super) fn prepare(project: &Project, python: &Runtime, scratch: &Path) -> Result<()> {
    let folder = project.folder.canonicalize()?;
    let packages = folder.join(SDK_FOLDER).join("packages");
    trommel_files::refuse_links(&folder, &packages)?;
    install(&folder, &packages, python)?;
    for (name, path) in [files_in(&packages)?, files_in(&folder.join("src"))?].concat() {
        let copy = scratch.join("modules").join(name);
        fs::create_dir_all(copy.parent().unwrap_or(scratch))?;
        fs::copy(path, copy)?;
    }
    Ok(())
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    project: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    dependencies: Vec<String>,
}

fn install(folder: &Path, packages: &Path, python: &Runtime) -> Result<()> {
    let text = |name| fs::read_to_string(folder.join(name)).unwrap_or_default();
    let manifest: Manifest =
        toml::from_str(&text("pyproject.toml")).context("cannot read `pyproject.toml`")?;
    let (dependencies, requirements) = (manifest.project.dependencies, text("requirements.txt"));
    let (receipt, wanted) =
        (packages.join(".installed"), format!("{dependencies:?}\n{requirements}"));
    if fs::read_to_string(&receipt).is_ok_and(|installed| installed == wanted) {
        return Ok(());
    }
    if packages.exists() {
        fs::remove_dir_all(packages)?;
    }
    if !(dependencies.is_empty() && requirements.trim().is_empty()) {
        let mut pip = python.installer(packages)?;
        pip.args([
            "--python-version=3.14",
            "--implementation=py",
            "--abi=none",
            "--platform=any",
            "--no-compile",
        ]);
        pip.args((!requirements.is_empty()).then_some("--requirement=requirements.txt"));
        succeed(pip.arg("--").args(&dependencies).current_dir(folder))
            .context("cannot install the project's packages")
            .hint("each needs a wheel of pure Python, whose name ends in `-none-any.whl`")?;
    }
    trommel_files::replace(&receipt, wanted.as_bytes())
}
