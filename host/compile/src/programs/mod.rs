//! The pinned type checkers and componentizers, each installed into a folder of the cache.

mod runtime;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use runtime::Platform;
use tokio::task::spawn_blocking;
use trommel_error::Hint;

use crate::context::BuildContext;
use crate::rust::lock;
use crate::{Confined, Language, Requirement};
pub use runtime::Runtime;
pub(crate) use runtime::succeed;

/// Names the runtime that a folder was filled for. It is written last, so it also marks success.
const RECEIPT: &str = "runtime-1.json";

/// A program from PyPI or npm, at the version that trommel was tested with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Mypy,
    Pyright,
    ComponentizePy,
    Tsc,
    ComponentizeQjs,
    Esbuild,
}

struct Pin {
    package: &'static str,
    version: &'static str,
    /// What is installed beside it: its dependencies, and data that it needs.
    companions: &'static [&'static str],
    platform: Platform,
    /// `module:function` for Python; for Node.js, a script in the package.
    entry: &'static str,
    /// The language whose `doctor --fix` installs it.
    language: Language,
}

impl Program {
    fn pin(self) -> Pin {
        use Language::{Python, TypeScript};
        let pin = |package, version, platform, entry, language| Pin {
            package,
            version,
            companions: &[],
            platform,
            entry,
            language,
        };
        match self {
            Self::Mypy => Pin {
                companions: &[
                    "ast-serialize==0.13.1",
                    "librt==0.17.0",
                    "mypy-extensions==1.2.0",
                    "pathspec==1.1.1",
                    "typing-extensions==4.16.0",
                ],
                ..pin("mypy", "2.5.0", Platform::Python, "mypy.__main__:console_entry", Python)
            },
            Self::Pyright => pin("pyright", "1.1.414", Platform::Node, "index.js", Python),
            Self::ComponentizePy => Pin {
                companions: &["tzdata==2026.6"],
                ..pin(
                    "componentize-py",
                    "0.25.1",
                    Platform::Python,
                    "componentize_py:script",
                    Python,
                )
            },
            // The last line of releases with the compiler API, which turns types into schemas.
            Self::Tsc => pin("typescript", "6.0.3", Platform::Node, "lib/tsc.js", TypeScript),
            Self::ComponentizeQjs => {
                pin("componentize-qjs", "0.5.0", Platform::Node, "cli.mjs", TypeScript)
            }
            Self::Esbuild => pin("esbuild", "0.28.2", Platform::Node, "lib/main.js", TypeScript),
        }
    }

    /// The name of its package.
    pub fn name(self) -> &'static str {
        self.pin().package
    }

    /// The pinned version.
    pub fn version(self) -> &'static str {
        self.pin().version
    }

    fn folder(self, cache: &Path) -> PathBuf {
        cache.join("toolchains").join(format!("{}-{}", self.name(), self.version()))
    }

    pub(crate) fn find(self, cache: &Path) -> Result<Installed> {
        let folder = self.folder(cache);
        let receipt = fs::read(folder.join(RECEIPT)).ok();
        let runtime = receipt
            .and_then(|receipt| serde_json::from_slice::<Runtime>(&receipt).ok())
            .filter(|runtime| runtime.executable.exists())
            .with_context(|| format!("{} is not installed", self.name()))
            .hint(format!("run `trommel doctor --fix --lang {}`", self.pin().language))?;
        Ok(Installed { program: self, folder, runtime })
    }

    pub(crate) fn requirement(self, cache: &Path) -> Requirement {
        let found = self.find(cache).map(|Installed { runtime, .. }| {
            format!("{}, run by `{}`", self.version(), runtime.executable.display())
        });
        Requirement { name: self.name(), found }
    }

    pub(crate) async fn install(self, context: &BuildContext) -> Result<()> {
        if self.find(&context.cache).is_ok() {
            return Ok(());
        }
        let cache = context.cache.clone();
        let what = format!("{} {}", self.name(), self.version());
        let work = spawn_blocking(move || self.download(&cache));
        let downloaded = context.step(&format!("installing {what}"), work).await?;
        downloaded.with_context(|| format!("cannot install {what}"))
    }

    fn download(self, cache: &Path) -> Result<()> {
        let toolchains = cache.join("toolchains");
        let _lock = lock(&toolchains)?;
        if self.find(cache).is_ok() {
            return Ok(());
        }
        let Pin { package, version, companions, platform, .. } = self.pin();
        let runtime = Runtime::get(platform, &toolchains)?;
        let folder = self.folder(cache);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir(&folder)?;
        let pinned = match platform {
            Platform::Python => format!("{package}=={version}"),
            Platform::Node => format!("{package}@{version}"),
        };
        succeed(runtime.installer(&folder)?.arg(pinned).args(companions))?;
        Ok(fs::write(folder.join(RECEIPT), serde_json::to_vec(&runtime)?)?)
    }
}

/// A [`Program`] that is ready to run.
#[derive(Clone, Debug)]
pub struct Installed {
    program: Program,
    folder: PathBuf,
    /// The Python or Node.js that runs it.
    pub runtime: Runtime,
}

impl Installed {
    /// The program, confined to `scratch` and its own files. Add its arguments.
    pub fn command(&self, scratch: &Path) -> Confined {
        let command = self.runtime.command(scratch).read(&self.folder);
        let entry = self.program.pin().entry;
        match entry.split_once(':') {
            Some((module, function)) => {
                let start = format!(
                    "import sys; sys.path.insert(0, sys.argv.pop(1)); \
                     from {module} import {function}; sys.exit({function}())"
                );
                command.args(["-c", &start]).args([&self.folder])
            }
            None => command.args([self.package().join(entry)]),
        }
    }

    /// The runtime on a `script` of ours, which is first told where the program's package is.
    pub(crate) fn script(&self, script: &str, scratch: &Path) -> Confined {
        self.runtime.command(scratch).read(&self.folder).args([script]).args([self.package()])
    }

    /// The folder of its package.
    pub fn package(&self) -> PathBuf {
        match self.program.pin().platform {
            Platform::Python => self.folder.join(self.program.name().replace('-', "_")),
            Platform::Node => self.folder.join("node_modules").join(self.program.name()),
        }
    }
}
