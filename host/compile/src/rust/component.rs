//! Makes a component of the module that rustc linked.

use anyhow::Result;
use wasmparser::{Parser, Payload};
use wit_component::ComponentEncoder;
use wit_parser::PackageMetadata;

use crate::{Built, Diagnostic, Role, add_section};

/// `docs` is the contents of the `package-docs` section, if there is to be one.
pub(super) fn encode(module: &[u8], role: Role, docs: Option<Vec<u8>>) -> Built {
    let refuse = |error: anyhow::Error| Diagnostic::general(format!("{error:#}"));
    if role != Role::Tool && imports(module, "wasi:").map_err(refuse)? {
        let plugin = if role == Role::Reader { "a reader" } else { "an extractor" };
        let refusal = Diagnostic::general(format!(
            "{plugin} cannot use `http`, `fs` or `env`, nor `clock` or `random`"
        ));
        return Err(refusal.help("it is granted nothing, and sees only its input").into());
    }
    if imports(module, "__wbindgen").map_err(refuse)? {
        let refusal = Diagnostic::general("a dependency calls JavaScript through wasm-bindgen");
        let help = "`cargo tree --target wasm32-unknown-unknown -i wasm-bindgen` names it; \
                    most do without under `default-features = false`";
        return Err(refusal.help(help).into());
    }
    let encoder = ComponentEncoder::default().module(module);
    let mut component = encoder.and_then(|mut encoder| encoder.encode()).map_err(refuse)?;
    if let Some(docs) = docs {
        add_section(&mut component, PackageMetadata::SECTION_NAME, &docs);
    }
    Ok(component)
}

/// Whether `module` imports from any whose name has this `prefix`.
fn imports(module: &[u8], prefix: &str) -> Result<bool> {
    for payload in Parser::new(0).parse_all(module) {
        if let Payload::ImportSection(imports) = payload? {
            return Ok(imports
                .into_imports()
                .flatten()
                .any(|import| import.module.starts_with(prefix)));
        }
    }
    Ok(false)
}
