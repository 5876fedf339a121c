//! One confined call of rustc.

use std::ffi::OsString;
use std::fs;

use anyhow::{Context, Result, bail};
use tempfile::TempDir;
use trommel_error::clip;

use super::messages::Unit;
use super::sdk::{BINDGEN, CRATES, Sdk};
use super::toolchain::{TARGET, Toolchain};
use crate::{Built, Confined, Diagnostic, Diagnostics, Ending};

const INPUT: &str = "plugin.rs";
const OUTPUT: &str = "plugin.wasm";

/// How far rustc goes.
#[derive(Clone, Copy)]
pub(super) enum Goal {
    Check,
    /// Type-checks too, and generates no code unless that passes.
    Build,
}

/// Compiles `unit` against the SDK, giving the linked module if that is the goal.
pub(super) async fn plugin(sdk: &Sdk, unit: &Unit<'_>, goal: Goal) -> Result<Built> {
    let scratch = TempDir::with_prefix("trommel-")?;
    let rustc = rustc(&sdk.toolchain, &scratch, unit, goal)?
        .args(["--crate-type=cdylib", "--target", TARGET])
        .args(sdk.toolchain.flags())
        .args(["-Copt-level=3", "-Ccodegen-units=1", "-Cpanic=abort", "-Cstrip=debuginfo"])
        // `usize` has 32 bits here, and a wrapped sum would be a valid but wrong record.
        .args(["-Coverflow-checks=on"])
        .args([joined("-Ldependency=", &sdk.folder)])
        .args(
            CRATES
                .iter()
                .chain([&BINDGEN])
                .map(|name| joined(&format!("--extern={name}="), sdk.library(name))),
        )
        // wit-bindgen's macro insists on it.
        .env("CARGO_MANIFEST_DIR", ".")
        .read(&sdk.folder);
    let errors = run(rustc, unit).await?;
    Ok(match goal {
        _ if !errors.is_empty() => Err(errors),
        Goal::Check => Ok(Vec::new()),
        Goal::Build => Ok(fs::read(scratch.path().join(OUTPUT)).context("rustc left no module")?),
    })
}

/// Type-checks `unit` for this machine, with the standard library alone.
pub(super) async fn program(toolchain: &Toolchain, unit: &Unit<'_>) -> Result<Diagnostics> {
    let scratch = TempDir::with_prefix("trommel-")?;
    // As a library, so that a snippet needs no `main`.
    run(rustc(toolchain, &scratch, unit, Goal::Check)?.args(["--crate-type=lib"]), unit).await
}

fn rustc(
    toolchain: &Toolchain,
    scratch: &TempDir,
    unit: &Unit<'_>,
    goal: Goal,
) -> Result<Confined> {
    let export = unit.export.as_ref().map(|export| format!("\n{}", export.code));
    fs::write(scratch.path().join(INPUT), unit.text.to_owned() + &export.unwrap_or_default())?;
    let emit = match goal {
        // A file would be renamed into another folder, which Landlock's first ABI always refuses.
        Goal::Check => "--emit=metadata=-",
        Goal::Build => "--emit=link",
    };
    Ok(Confined::new(toolchain.program("rustc"), scratch.path())
        .args([INPUT, emit, "--edition=2024", "--error-format=json", "-Awarnings"])
        .args([format!("--remap-path-prefix={INPUT}={}", unit.bare_name())])
        .read(toolchain.sysroot.join("bin"))
        .read(toolchain.sysroot.join("lib")))
}

async fn run(rustc: Confined, unit: &Unit<'_>) -> Result<Diagnostics> {
    let finished = rustc.run().await?;
    let errors = unit.errors(&finished.stderr);
    let trouble = match finished.ending {
        Ending::Exited(0) => return Ok(Diagnostics::default()),
        _ if !errors.is_empty() => return Ok(Diagnostics(errors)),
        Ending::TimedOut => "the compiler ran out of time",
        Ending::Killed => "the compiler ran out of memory or stack",
        Ending::Exited(_) => bail!("rustc failed: {}", clip(finished.stderr.trim(), 2000)),
    };
    Ok(Diagnostic::general(trouble)
        .help("simplify constants, macros and deeply nested code")
        .into())
}

fn joined(flag: &str, value: impl Into<OsString>) -> OsString {
    OsString::from_iter([flag.into(), value.into()])
}
