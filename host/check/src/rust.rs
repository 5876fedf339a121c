//! Rust: rustc, with the standard library alone.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use trommel_compile::{Compiler, Confined, Diagnostic, Ending};
use trommel_error::{Hint, clip};

use crate::Evaluation;
use crate::find::Code;
use crate::jail::{Cell, Jail};
use crate::packages::{Packages, Store};
use crate::toolchain::{Toolchain, scratch};

/// Where the parts of a C compiler are, which rustc links with.
const LINKER: [&str; 4] = ["/bin", "/etc/alternatives", "/usr/bin", "/usr/libexec"];

pub(crate) struct Rust<'a>(pub(crate) &'a Compiler);

impl Rust<'_> {
    async fn types(&self, code: &Code<'_>) -> Result<Evaluation> {
        let mut errors = self.0.check_rust_program(&program(code), code.subject.name).await?.0;
        let unchecked: BTreeSet<_> = errors.iter().filter_map(missing_crate).collect();
        // Macros and their attributes would have come from those crates.
        let is_about_macro =
            |error: &Diagnostic| error.code.is_none() && error.message.starts_with("cannot find");
        errors.retain(|it| {
            missing_crate(it).is_none() && (unchecked.is_empty() || !is_about_macro(it))
        });
        Ok(Evaluation::of_types("rustc", errors, unchecked))
    }
}

impl Toolchain for Rust<'_> {
    /// Installs nothing, since building a crate runs its code.
    async fn install(&self, _: &Code<'_>, _: &Store) -> Result<Packages> {
        Ok(Packages::default())
    }

    async fn check(&self, code: &Code<'_>, _: &Packages) -> Result<Vec<Evaluation>> {
        Ok(vec![self.types(code).await?])
    }

    async fn run(&self, code: &Code<'_>, _: &Packages, jail: &Jail) -> Result<Evaluation> {
        // The type check is also what refuses macros that read files.
        let types = self.types(code).await?;
        if types.failed() || !types.unchecked.is_empty() {
            return Ok(Evaluation::skipped(
                "run",
                "it does not compile with the standard library alone",
            ));
        }
        let folder = scratch(&[("main.rs", &program(code))])?;
        let built = rustc(folder.path())
            .await?
            .args(["main.rs", "--edition=2024", "-Awarnings"])
            .run()
            .await?;
        if built.stderr.contains("error[E0601]") {
            return Ok(Evaluation::skipped("run", "it has no `main`"));
        }
        if built.ending != Ending::Exited(0) {
            let comment = format!("it cannot be built\n{}", clip(built.stderr.trim(), 2000));
            return Ok(Evaluation::new("run", false, comment));
        }
        let mut cell = Cell::new(Path::new("./main"), Vec::new());
        cell.files.push(("main", folder.path().join("main")));
        jail.run(cell).await
    }
}

/// The code, inside a `main` if it is bare statements below a fence.
fn program(code: &Code<'_>) -> String {
    let text = &code.text;
    let is_bare = text.lines().any(|line| line.starts_with("let ") || line.starts_with("println!"));
    if is_bare && text.starts_with('\n') && !text.contains("fn main(") {
        return format!(
            "fn main() -> Result<(), Box<dyn std::error::Error>> {{{text}; Ok(()) }}\n"
        );
    }
    text.clone()
}

/// The crate that `error` misses, unless rustc knows what was meant instead.
fn missing_crate(error: &Diagnostic) -> Option<String> {
    let is_mistake = ["consider importing", "similar name", "similar path"]
        .iter()
        .any(|it| error.rendered.contains(it));
    let (_, rest) = ["unlinked crate `", "can't find crate for `"]
        .iter()
        .find_map(|it| error.rendered.split_once(it))?;
    rest.split('`').next().filter(|_| !is_mistake).map(str::to_owned)
}

/// A rustc that builds for this machine.
async fn rustc(scratch: &Path) -> Result<Confined> {
    let need = "running Rust needs `rustc` on the `PATH` or in `TROMMEL_RUSTC`, and `cc`";
    let chosen = env::var_os("TROMMEL_RUSTC").filter(|path| !path.is_empty());
    let rustc = which::which(chosen.unwrap_or_else(|| "rustc".into()))
        .context("there is no rustc")
        .hint(need)?;
    let linker = which::which("cc").context("there is no linker").hint(need)?;
    // In the working folder, a `rust-toolchain.toml` could choose what rustup runs.
    let mut question = tokio::process::Command::new(&rustc);
    let answer = question.arg("--print=sysroot").current_dir("/").output().await?;
    ensure!(answer.status.success(), "`{}` does not work", rustc.display());
    let sysroot = PathBuf::from(String::from_utf8(answer.stdout)?.trim());
    let rustc = Confined::new(sysroot.join("bin/rustc"), scratch)
        .args([format!("-Clinker={}", linker.display())])
        .env("PATH", "/usr/bin:/bin")
        .read(sysroot.join("lib"))
        .read(linker);
    Ok(LINKER.into_iter().fold(rustc, Confined::read))
}
