//! Runs cargo on a copy of `plugins/`. The build script shares this file.

use std::cmp::Reverse;
use std::env;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::toolchain::{TARGET, Toolchain};

/// Settings of a surrounding build, or of the user, that would change what comes out.
const FOREIGN_SETTINGS: [&str; 7] = [
    "RUSTC",
    "RUSTFLAGS",
    "CLIPPY",
    "CARGO_BUILD_",
    "CARGO_INCREMENTAL",
    "CARGO_PROFILE_",
    "CARGO_TARGET_",
];

/// Every other trommel or compiler leaves results of its own, and the SDK's take about 100 MB.
const KEPT: usize = 3;

/// A folder in which any number of processes may build any versions of the guest sources.
///
/// They share one target folder, so dependencies are built once, and each keeps its results in a
/// folder named for its sources.
pub(crate) struct Workspace<'a> {
    pub(crate) folder: PathBuf,
    /// The path and text of each source file.
    pub(crate) files: &'a [(&'a str, &'a str)],
    pub(crate) toolchain: &'a Toolchain,
}

impl Workspace<'_> {
    /// The folder for the results called `name` of these sources and this compiler.
    pub(crate) fn product(&self, name: &str) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        (self.files, &self.toolchain.version, self.toolchain.flags()).hash(&mut hasher);
        self.folder.join(format!("{name}-{:016x}", hasher.finish()))
    }

    pub(crate) fn target(&self) -> PathBuf {
        self.folder.join("target")
    }

    /// Unless `product` exists, runs `cargo build` and has `collect` fill it, given cargo's JSON
    /// messages. The folder appears whole or not at all.
    pub(crate) fn build_once(
        &self,
        product: &Path,
        packages: &[&str],
        collect: impl FnOnce(&str, &Path) -> Result<()>,
    ) -> Result<()> {
        let _lock = lock(&self.folder)?;
        if product.exists() {
            return Ok(());
        }
        // Writing every file anew is what tells cargo, which goes by times, to rebuild them.
        let source = empty_folder(self.folder.join("source"))?;
        for (name, text) in self.files {
            let path = source.join(name);
            fs::create_dir_all(path.parent().unwrap_or(&source))?;
            fs::write(path, text)?;
        }
        let output = self.cargo()?.current_dir(source.join("plugins")).args(packages).output();
        let output = output.context("cannot run cargo")?;
        if !output.status.success() {
            let log = String::from_utf8_lossy(&output.stderr);
            let errors = log.find("error").map_or(&*log, |start| &log[start..]).trim_end();
            bail!("cargo could not build the Rust SDK:\n{errors}");
        }
        let partial = empty_folder(self.folder.join("partial"))?;
        collect(&String::from_utf8_lossy(&output.stdout), &partial)?;
        fs::rename(partial, product)?;
        self.prune(product)
    }

    /// Removes all but the results of the kind of `product` that were made or used last.
    fn prune(&self, product: &Path) -> Result<()> {
        let kind = |path: &Path| Some(path.file_name()?.to_str()?.split_once('-')?.0.to_owned());
        let mut others: Vec<_> =
            fs::read_dir(&self.folder)?.flatten().map(|it| it.path()).collect();
        others.retain(|it| it != product && kind(it) == kind(product));
        others.sort_by_cached_key(|it| Reverse(it.metadata().and_then(|it| it.modified()).ok()));
        for old in others.iter().skip(KEPT - 1) {
            // A removal that is cut short must not leave what looks like a result.
            let partial = self.folder.join("partial");
            fs::rename(old, &partial).and_then(|()| fs::remove_dir_all(&partial)).ok();
        }
        Ok(())
    }

    fn cargo(&self) -> Result<Command> {
        let mut cargo = self.toolchain.cargo()?;
        for (name, _) in env::vars_os() {
            if FOREIGN_SETTINGS.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                cargo.env_remove(name);
            }
        }
        let home = env::var_os("CARGO_HOME").map(PathBuf::from);
        let home = home
            .or_else(|| Some(env::home_dir()?.join(".cargo")))
            .unwrap_or(self.folder.join("home"));
        let [features, remap] = self.toolchain.flags();
        let flags = [features, format!("--remap-path-prefix={}=/cargo", home.display()), remap];
        cargo
            .args(["build", "--release", "--locked", "--target", TARGET])
            .args(["--color=never", "--message-format=json-render-diagnostics"])
            .env("RUSTC", self.toolchain.program("rustc"))
            .env("CARGO_HOME", home)
            .env("CARGO_TARGET_DIR", self.target())
            .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        Ok(cargo)
    }
}

/// Creates `folder`, and keeps other processes out of it until the result is dropped.
pub(crate) fn lock(folder: &Path) -> Result<File> {
    let file = fs::create_dir_all(folder).and_then(|()| File::create(folder.join("lock")));
    file.and_then(|file| file.lock().map(|()| file))
        .with_context(|| format!("cannot write to `{}`", folder.display()))
}

fn empty_folder(path: PathBuf) -> Result<PathBuf> {
    if path.exists() {
        fs::remove_dir_all(&path)?;
    }
    fs::create_dir(&path)?;
    Ok(path)
}
