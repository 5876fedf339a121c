//! The Python and the Node.js that run the pinned programs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use trommel_error::{Hint, clip};

use crate::Confined;

/// Each prints its executable and its prefix, or fails if it is too old or cannot install.
const PROBE_PYTHON: &str = "\
import importlib.util, json, os, sys
assert sys.version_info >= (3, 10) and importlib.util.find_spec('pip')
print(json.dumps([os.path.realpath(sys.executable), sys.base_prefix, sys.executable]))";
const PROBE_NODE: &str = "\
assert(parseInt(process.versions.node) >= 18);
console.log(JSON.stringify([process.execPath, path.resolve(process.execPath, '../..'), process.execPath]))";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Platform {
    Python,
    Node,
}

/// An installation of Python or Node.js.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Runtime {
    platform: Platform,
    /// The real program, which is no link and no version manager's shim.
    pub executable: PathBuf,
    prefix: PathBuf,
    /// As it was started, which for a virtual environment is the way to its pip.
    launcher: PathBuf,
}

impl Runtime {
    /// The one on the `PATH`, or else one from conda-forge, which goes under `toolchains`.
    pub(super) fn get(platform: Platform, toolchains: &Path) -> Result<Self> {
        let (program, need, packages) = match platform {
            Platform::Python => (
                if cfg!(windows) { "python" } else { "python3" },
                "Python 3.10 or later, with pip",
                &["python=3.13", "pip"][..],
            ),
            Platform::Node => ("node", "Node.js 18 or later, with npm", &["nodejs=22"][..]),
        };
        let prefix = toolchains.join(program);
        let private = || Self::probe(platform, &prefix.join("bin").join(program));
        if let Ok(found) = Self::probe(platform, Path::new(program)).or_else(|_| private()) {
            return Ok(found);
        }
        let micromamba = which::which("micromamba")
            .ok()
            .with_context(|| format!("it needs {need}"))
            .hint(format!("put `{program}` or `micromamba` on the `PATH`, then run this again"))?;
        let create =
            ["create", "--yes", "--override-channels", "--channel=conda-forge", "--prefix"];
        succeed(
            Command::new(micromamba).args(create).arg(&prefix).args(packages).current_dir("/"),
        )?;
        private()
    }

    fn probe(platform: Platform, program: &Path) -> Result<Self> {
        let question = match platform {
            Platform::Python => ["-c", PROBE_PYTHON],
            Platform::Node => ["-e", PROBE_NODE],
        };
        // In the working folder, a cloned repository could choose what a version manager runs.
        let answer = succeed(Command::new(program).args(question).current_dir("/"))?;
        let [executable, prefix, launcher] = serde_json::from_slice(&answer)?;
        let runtime = Self { platform, executable, prefix, launcher };
        runtime.installer(Path::new("/")).map(|_| runtime)
    }

    /// What it must be able to read and execute, besides the system's libraries.
    pub fn readable(&self) -> Vec<PathBuf> {
        // Not the whole prefix, which may be `/usr` or a home. Debian keeps parts of Node.js apart.
        let parts = ["lib", "lib64", "share/nodejs"].map(|part| self.prefix.join(part));
        parts.into_iter().chain([self.executable.clone()]).filter(|path| path.exists()).collect()
    }

    /// The bare runtime, confined to `scratch` and blind to the user's packages.
    pub fn command(&self, scratch: &Path) -> Confined {
        let flags: &[&str] = match self.platform {
            Platform::Python => &["-I", "-S", "-B", "-X", "utf8"],
            // It aborts if it may not read the system's settings.
            Platform::Node => &["--openssl-config=/dev/null"],
        };
        let command = Confined::new(&self.executable, scratch).args(flags);
        self.readable().into_iter().fold(command, Confined::read)
    }

    /// pip or npm, set to install into `folder` and to run none of what it gets. Add the packages.
    pub fn installer(&self, folder: &Path) -> Result<Command> {
        let mut command;
        match self.platform {
            Platform::Python => {
                let has_launcher = self.launcher.exists();
                command =
                    Command::new(if has_launcher { &self.launcher } else { &self.executable });
                command.args(["-m", "pip", "install", "--only-binary=:all:", "--no-input"]);
                command.args(["--disable-pip-version-check", "--no-user", "--target"]);
                command.env("PIP_REQUIRE_VIRTUALENV", "0");
            }
            Platform::Node => {
                // npm picks native packages for the first `node` on the `PATH`.
                let path = env::var_os("PATH").unwrap_or_default();
                let own = self.executable.parent().map(Path::to_owned);
                let path = env::join_paths(own.into_iter().chain(env::split_paths(&path)))?;
                let npm = which::which_in("npm", Some(&path), "/").context("there is no npm")?;
                command = Command::new(npm);
                command.args(["install", "--ignore-scripts", "--no-audit", "--no-fund"]);
                command.args(["--include=optional", "--prefix"]).env("PATH", path);
            }
        }
        command.arg(folder).current_dir("/");
        Ok(command)
    }
}

/// Runs `command`, and returns what it printed.
pub(crate) fn succeed(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run `{program}`"))?;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{program}` failed:\n{}", clip(log.trim(), 2000));
    Ok(output.stdout)
}
