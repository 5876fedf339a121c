//! Makes a component of the module that rustc linked.

use anyhow::Result;
use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::{Parser, Payload};
use wit_component::ComponentEncoder;
use wit_parser::{PackageMetadata, Resolve};

use crate::{Built, Diagnostic, Role};

/// The doc comments of an author's WIT package, which a component's types do not keep.
pub(super) struct PackageDocs(Vec<u8>);

impl PackageDocs {
    /// Also checks that `wit` is a package with exactly one world.
    pub(super) fn read(wit: &str) -> Result<Self, Diagnostic> {
        let mut resolve = Resolve::default();
        let docs = resolve.push_str("tool.wit", wit).and_then(|package| {
            resolve.select_world(&[package], None)?;
            PackageMetadata::extract(&resolve, package).encode()
        });
        docs.map(Self).map_err(|error| Diagnostic::general(resolve.render_error(&error)))
    }
}

pub(super) fn encode(module: &[u8], role: Role, docs: Option<PackageDocs>) -> Built {
    let refuse = |error: anyhow::Error| Diagnostic::general(format!("{error:#}"));
    if role == Role::Extractor && imports_wasi(module).map_err(refuse)? {
        let refusal = Diagnostic::general("an extractor cannot use `http`, `fs` or `env`");
        return Err(refusal.help("it is granted nothing, and sees only its input").into());
    }
    let encoder = ComponentEncoder::default().module(module);
    let mut component = encoder.and_then(|mut encoder| encoder.encode()).map_err(refuse)?;
    if let Some(PackageDocs(docs)) = docs {
        let section =
            CustomSection { name: PackageMetadata::SECTION_NAME.into(), data: docs.into() };
        section.append_to_component(&mut component);
    }
    Ok(component)
}

fn imports_wasi(module: &[u8]) -> Result<bool> {
    for payload in Parser::new(0).parse_all(module) {
        if let Payload::ImportSection(imports) = payload? {
            return Ok(imports
                .into_imports()
                .flatten()
                .any(|import| import.module.starts_with("wasi:")));
        }
    }
    Ok(false)
}
