//! Finds a rustc that can build for the guest target. The build script shares this file.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub(crate) const TARGET: &str = "wasm32-unknown-unknown";
/// The version of the private toolchain.
const VERSION: &str = "1.96.0";

#[derive(Clone, Debug)]
pub(crate) struct Toolchain {
    pub(crate) sysroot: PathBuf,
    /// As `rustc --version` prints it.
    pub(crate) version: String,
}

impl Toolchain {
    /// `TROMMEL_RUSTC`, else the active rustc if it has the target, else the one in `cache`.
    pub(crate) fn find(cache: &Path) -> Result<Self> {
        if let Some(chosen) = chosen() {
            return Self::probe(&chosen).context("`TROMMEL_RUSTC` does not name a usable compiler");
        }
        let private = private_folder(cache).join("bin/rustc");
        let found = Self::probe(Path::new("rustc")).or_else(|_| Self::probe(&private));
        found.ok().with_context(|| format!("there is no Rust compiler for `{TARGET}`"))
    }

    fn probe(rustc: &Path) -> Result<Self> {
        let sysroot = PathBuf::from(ask(rustc, "--print=sysroot")?);
        let has_target = sysroot.join("lib/rustlib").join(TARGET).join("lib").is_dir();
        ensure!(has_target, "`{}` lacks the `{TARGET}` target", rustc.display());
        Ok(Self { sysroot, version: ask(rustc, "--version")? })
    }

    /// One of the toolchain's own programs, rather than a proxy that needs rustup's environment.
    pub(crate) fn program(&self, name: &str) -> PathBuf {
        self.sysroot.join("bin").join(format!("{name}{}", env::consts::EXE_SUFFIX))
    }

    pub(crate) fn cargo(&self) -> Result<Command> {
        let own = self.program("cargo");
        let mut cargo = Command::new(if own.exists() { own } else { "cargo".into() });
        // A toolchain from conda-forge brings its own C linker.
        let path = env::var_os("PATH").unwrap_or_default();
        let path = env::split_paths(&path).chain([self.sysroot.join("bin")]);
        cargo.env("PATH", env::join_paths(path)?);
        Ok(cargo)
    }

    /// What every guest crate is compiled with.
    pub(crate) fn flags(&self) -> [String; 2] {
        let remap = format!("--remap-path-prefix={}=/rust", self.sysroot.display());
        ["-Ctarget-feature=+simd128".to_owned(), remap]
    }
}

/// The compiler that `TROMMEL_RUSTC` names.
pub(crate) fn chosen() -> Option<PathBuf> {
    env::var_os("TROMMEL_RUSTC").filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// What to do when no toolchain is found.
pub(crate) fn remedy(cache: &Path) -> String {
    if chosen().is_some() {
        return format!("point it at a rustc that has the `{TARGET}` target, or unset it");
    }
    let micromamba = micromamba_arguments(cache).join(" ");
    format!("run `rustup target add {TARGET}`, or `micromamba {micromamba}`")
}

fn ask(rustc: &Path, question: &str) -> Result<String> {
    let is_path = rustc.components().count() > 1;
    let program = if is_path { std::path::absolute(rustc)? } else { rustc.to_owned() };
    // In the working folder, a `rust-toolchain.toml` could make rustup run a program of its choice.
    let output = Command::new(program).arg(question).current_dir("/").output();
    let output = output.with_context(|| format!("cannot run `{}`", rustc.display()))?;
    ensure!(output.status.success(), "`{} {question}` failed", rustc.display());
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

fn private_folder(cache: &Path) -> PathBuf {
    cache.join("toolchains").join(format!("rust-{VERSION}"))
}

/// What micromamba needs in order to put the private toolchain into `cache`.
pub(crate) fn micromamba_arguments(cache: &Path) -> Vec<String> {
    let fixed = ["create", "--yes", "--override-channels", "--channel=conda-forge"];
    let prefix = format!("--prefix={}", private_folder(cache).display());
    let packages = [format!("rust={VERSION}"), format!("rust-std-{TARGET}={VERSION}")];
    fixed.map(String::from).into_iter().chain([prefix]).chain(packages).collect()
}
