//! Throwaway environments that hold what a program imports.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tempfile::TempDir;
use trommel_compile::Runtime;
use trommel_error::{Hint, Observer, clip};

use crate::Evaluation;
use crate::find::Code;
use crate::jail::open_to_all;

const MAX_PACKAGES: usize = 40;
const INSTALL_TIMEOUT: Duration = Duration::from_secs(600);

/// How to get packages from PyPI or from npm.
pub(crate) struct Registry {
    pub(crate) name: &'static str,
    /// Whether this is a package's name and nothing else: no option, path, address or version.
    pub(crate) is_name: fn(&str) -> bool,
    /// The installer's arguments for these packages.
    pub(crate) arguments: fn(&[&str]) -> Vec<String>,
    /// Whether the installer's log says that there is no such package.
    pub(crate) lacks: fn(log: &str, package: &str) -> bool,
    /// Whether the log blames the packages in some other way, and not this machine.
    pub(crate) is_unusable: fn(log: &str) -> bool,
    /// The name and version of all that a folder holds.
    pub(crate) list: fn(&Path) -> Result<Vec<String>>,
}

/// A package that the code calls for.
#[derive(Clone, Debug)]
pub(crate) struct Wanted {
    pub(crate) package: String,
    /// The line that imports it. Absent if the code can do without.
    pub(crate) line: Option<usize>,
}

/// What came of installing. The default is an environment with nothing in it.
#[derive(Default)]
pub(crate) struct Packages {
    pub(crate) folder: Option<PathBuf>,
    installed: Vec<String>,
    /// What is wrong with the imports, and on which line.
    faults: Vec<(String, usize)>,
}

impl Packages {
    /// `None` if there was nothing to install.
    pub(crate) fn evaluation(&self, code: &Code) -> Option<Evaluation> {
        if self.faults.is_empty() {
            let installed = format!("installed {}", self.installed.join(", "));
            return self.folder.is_some().then(|| Evaluation::new("install", true, installed));
        }
        let findings = self.faults.iter().map(|(fault, line)| code.error(fault, *line, 1));
        let mut evaluation = Evaluation::of_types("install", findings.collect(), BTreeSet::new());
        if !self.installed.is_empty() {
            evaluation.comment += &format!("\ninstalled {}", self.installed.join(", "));
        }
        Some(evaluation)
    }

    fn blame(&mut self, wanted: &[Wanted], package: &str, fault: String) {
        let importing = wanted.iter().filter(|it| it.package == package);
        self.faults.extend(importing.filter_map(|it| it.line).min().map(|line| (fault, line)));
    }
}

/// The environments in the cache: a folder for each set of packages.
pub(crate) struct Store {
    folder: PathBuf,
    observer: Arc<dyn Observer>,
}

impl Store {
    pub(crate) fn new(cache: &Path, observer: Arc<dyn Observer>) -> Self {
        Self { folder: cache.join("environments-1"), observer }
    }

    /// An environment with as many of `wanted` as exist.
    pub(crate) async fn install(
        &self,
        registry: &Registry,
        runtime: &Runtime,
        wanted: &[Wanted],
    ) -> Result<Packages> {
        let mut packages = Packages::default();
        let all: BTreeSet<_> = wanted.iter().map(|it| it.package.as_str()).collect();
        let (mut names, invalid): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|name| (registry.is_name)(name));
        for name in invalid {
            let fault = format!("`{name}` cannot be the name of a package on {}", registry.name);
            packages.blame(wanted, name, fault);
        }
        let first_line = wanted.iter().filter_map(|it| it.line).min().unwrap_or(1);
        if names.len() > MAX_PACKAGES {
            let fault = format!("the code imports more than the limit of {MAX_PACKAGES} packages");
            packages.faults.push((fault, first_line));
            return Ok(packages);
        }
        while !names.is_empty() {
            let log = match self.environment(registry, runtime, &names).await? {
                Ok(folder) => {
                    packages.installed = (registry.list)(&folder)?;
                    packages.folder = Some(folder);
                    break;
                }
                Err(log) => log,
            };
            let failure =
                format!("cannot install {}\n{}", names.join(", "), clip(log.trim(), 2000));
            if let Some(at) = names.iter().position(|name| (registry.lacks)(&log, name)) {
                let name = names.remove(at);
                let fault = format!("{} has no package `{name}` to install", registry.name);
                packages.blame(wanted, name, fault);
            } else if (registry.is_unusable)(&log) {
                packages.faults.push((failure, first_line));
                break;
            } else {
                return Err(anyhow!(failure))
                    .hint(format!("this needs access to {}", registry.name));
            }
        }
        Ok(packages)
    }

    /// The folder that holds exactly `names`, or the log of the failure to make it.
    async fn environment(
        &self,
        registry: &Registry,
        runtime: &Runtime,
        names: &[&str],
    ) -> Result<Result<PathBuf, String>> {
        let arguments = (registry.arguments)(names);
        let identity = format!("{} {}", runtime.executable.display(), arguments.join(" "));
        let folder = self.folder.join(&blake3::hash(identity.as_bytes()).to_hex()[..24]);
        if folder.is_dir() {
            return Ok(Ok(folder));
        }
        self.observer.note(&format!("installing {} from {}", names.join(", "), registry.name));
        let draft = fs::create_dir_all(&self.folder)
            .and_then(|()| TempDir::with_prefix_in("draft-", &self.folder))
            .with_context(|| format!("cannot write to `{}`", self.folder.display()))?;
        let mut installer = tokio::process::Command::from(runtime.installer(draft.path())?);
        installer.args(arguments).stdin(Stdio::null()).kill_on_drop(true);
        let output = tokio::time::timeout(INSTALL_TIMEOUT, installer.output()).await;
        let output = output.with_context(|| format!("{} took too long", registry.name))??;
        if !output.status.success() {
            return Ok(Err(String::from_utf8_lossy(&output.stderr).into_owned()));
        }
        open_to_all(draft.path())?;
        // Only a whole environment gets its name. If another process was quicker, theirs serves.
        match fs::rename(draft.path(), &folder) {
            Err(error) if !folder.is_dir() => Err(error.into()),
            _ => Ok(Ok(folder)),
        }
    }
}
