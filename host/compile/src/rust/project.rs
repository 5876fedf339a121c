//! A Cargo package as a plugin.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;

use super::sdk::SOURCES;
use super::toolchain::{TARGET, Toolchain};
use super::{component, wit};
use crate::project::{Files, Layout, files_in};
use crate::{Built, Diagnostic, Project, Role};

pub(super) const LAYOUT: Layout = Layout {
    manifests: &["Cargo.toml", "build.rs"],
    template,
    sdk,
    ignored: "/target\n",
    test_command: "cargo test",
};

const MANIFEST: &str = include_str!("project/manifest.toml");

fn template(role: Role) -> Vec<(&'static str, &'static str)> {
    let main = match role {
        Role::Extractor => include_str!("project/extractor.rs"),
        Role::Tool => include_str!("project/tool.rs"),
        Role::Reader => concat!(
            include_str!("texts/reader.rs"),
            "\ntrommel_sdk::export_reader!(FORMAT, read);\n"
        ),
    };
    let module =
        (role != Role::Reader).then_some(("src/words.rs", include_str!("project/words.rs")));
    [("Cargo.toml", MANIFEST), ("src/lib.rs", main)]
        .into_iter()
        .chain(module)
        .chain(lock_file())
        .collect()
}

/// Starts a project on the versions that the SDK was tested with. cargo drops those it does not need.
fn lock_file() -> Option<(&'static str, &'static str)> {
    SOURCES.iter().find(|it| it.0 == "plugins/Cargo.lock").map(|it| ("Cargo.lock", it.1))
}

pub(crate) fn world_template(wit: &Path) -> Result<Files> {
    let main =
        format!("{}\n{}", include_str!("project/world.rs"), wit::Package::read(wit)?.skeleton()?);
    let manifest = MANIFEST.replace("/sdk\" }\n", "/sdk\" }\nwit-bindgen = \"0.64\"\n");
    let mut files = vec![("Cargo.toml".into(), manifest), ("src/lib.rs".into(), main)];
    files.extend(lock_file().map(|(name, text)| (name.into(), text.into())));
    for (name, path) in files_in(wit)? {
        if name.is_empty() {
            files.push(("wit/world.wit".into(), fs::read_to_string(path)?));
        } else if name.ends_with(".wit") {
            files.push((format!("wit/{name}"), fs::read_to_string(path)?));
        }
    }
    Ok(files)
}

fn sdk(_: Role) -> Vec<(&'static str, &'static str)> {
    let parts = ["plugins/Cargo.toml", "plugins/page/", "plugins/sdk/", "plugins/text/", "wit/"];
    SOURCES
        .iter()
        .copied()
        .filter(|(name, _)| parts.iter().any(|it| name.starts_with(it)))
        .collect()
}

/// What the crate whose root is `text` exports.
pub(crate) fn role(text: &str) -> Role {
    let exports = |role: &Role| text.contains(&format!("export_{}!", role.name()));
    Role::ALL.into_iter().find(exports).unwrap_or(Role::Tool)
}

/// The part of cargo's `compiler-artifact` message that matters here.
#[derive(Deserialize)]
struct Artifact {
    filenames: Vec<PathBuf>,
}

pub(super) fn build(project: &Project, toolchain: &Toolchain) -> Result<Built> {
    // Only a tool gets randomness. For the others, asking is an error at run time.
    let backend = if project.role == Role::Tool { "custom" } else { "unsupported" };
    let mut flags = Vec::from(toolchain.flags());
    flags.push(format!("--cfg=getrandom_backend=\"{backend}\""));
    flags.extend(env::home_dir().map(|home| format!("--remap-path-prefix={}=~", home.display())));
    let output = toolchain
        .cargo()?
        .args(["rustc", "--lib", "--release", "--crate-type=cdylib", "--target", TARGET])
        .args(["--color=never", "--quiet", "--message-format=json-render-diagnostics"])
        .arg(format!("--config=target.{TARGET}.rustflags={}", json!(flags)))
        .env("RUSTC", toolchain.program("rustc"))
        .env_remove("RUSTFLAGS")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .current_dir(&project.folder)
        .output()
        .context("cannot run cargo")?;
    if !output.status.success() {
        return Ok(Err(Diagnostic::of_log(&String::from_utf8_lossy(&output.stderr)).into()));
    }
    let messages = String::from_utf8_lossy(&output.stdout);
    let artifacts = messages.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
    let mut files = artifacts.flat_map(|artifact| artifact.filenames);
    let module = files.rfind(|file| file.extension().is_some_and(|it| it == "wasm"));
    let module = fs::read(module.context("cargo left no module")?)?;
    // With several worlds there is no telling which is meant, and so no descriptions.
    let docs = wit::Package::read(&project.folder.join("wit")).and_then(|it| it.docs()).ok();
    Ok(component::encode(&module, project.role, docs))
}
