//! Embeds the source of the Rust SDK, and builds the bundled plugins and the bridges.

#[path = "src/rust/toolchain.rs"]
mod toolchain;
#[path = "src/rust/workspace.rs"]
mod workspace;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result, anyhow};
use etcetera::BaseStrategy;
use wit_component::ComponentEncoder;

use toolchain::{TARGET, Toolchain};
use workspace::Workspace;

const BUNDLED: [&str; 11] = [
    "article",
    "bridge_access",
    "bridge_driver",
    "bridge_page",
    "docx",
    "fetch_page",
    "fetch_rss_feed",
    "pdf",
    "read_file",
    "workbook",
    "write_file",
];

fn main() -> ExitCode {
    let Err(error) = build() else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn build() -> Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").context("cargo sets `OUT_DIR`")?);
    println!("cargo::rerun-if-env-changed=TROMMEL_RUSTC");
    let cache = cache()?;
    let toolchain = Toolchain::find(&cache)
        .map_err(|error| anyhow!("{error:#}\nhint: {}", toolchain::remedy(&cache)))?;

    let mut files = Vec::new();
    for folder in ["plugins", "wit"] {
        read_sources(Path::new("../.."), folder, &mut files)?;
    }
    files.sort();
    fs::write(out.join("sources.rs"), format!("&{files:?}"))?;

    let files: Vec<_> = files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    let folder = env::var_os("TROMMEL_GUEST_TARGET_DIR").map_or(out.join("guests"), PathBuf::from);
    let workspace = Workspace { folder, files: &files, toolchain: &toolchain };
    let built = workspace.product("bundled");
    workspace.build_once(&built, &["--workspace"], |_, into| {
        let modules = workspace.target().join(TARGET).join("release");
        BUNDLED.iter().try_for_each(|name| encode(&modules, into, name))
    })?;
    for file in BUNDLED.map(|name| format!("{name}.wasm")) {
        fs::copy(built.join(&file), out.join(&file))?;
    }
    Ok(())
}

/// Where `doctor --fix` and `scripts/cargo` put a private toolchain.
fn cache() -> Result<PathBuf> {
    match env::var_os("TROMMEL_CACHE").filter(|cache| !cache.is_empty()) {
        Some(cache) => Ok(cache.into()),
        None => Ok(etcetera::choose_base_strategy()?.cache_dir().join("trommel")),
    }
}

/// Adds the name and text of each file under `root/folder` that cargo needs.
fn read_sources(root: &Path, folder: &str, files: &mut Vec<(String, String)>) -> Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let entry = entry?;
        let (path, name) = (entry.path(), format!("{folder}/{}", entry.file_name().display()));
        if path.is_dir() && entry.file_name() != "target" {
            read_sources(root, &name, files)?;
        } else if let Some("rs" | "toml" | "lock" | "wit") =
            path.extension().and_then(OsStr::to_str)
        {
            println!("cargo::rerun-if-changed={}", path.display());
            files.push((name, fs::read_to_string(path)?));
        }
    }
    Ok(())
}

fn encode(modules: &Path, into: &Path, name: &str) -> Result<()> {
    let file = format!("{name}.wasm");
    let module = fs::read(modules.join(&file))?;
    let component = ComponentEncoder::default().module(&module)?.validate(true).encode()?;
    Ok(fs::write(into.join(file), component)?)
}
