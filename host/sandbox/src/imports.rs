//! Says in plain words which import keeps a component from running here.

use anyhow::{Error, anyhow};
use trommel_error::clip;
use wasmparser::{Parser, Payload};

use crate::access::{config, keyvalue, logging};

/// The packages whose whole version is on offer.
const PACKAGES: [(&str, &str); 9] = [
    ("trommel:plugin", "1.0"),
    ("trommel:reader", "1.0"),
    ("wasi:cli", "0.2"),
    ("wasi:clocks", "0.2"),
    ("wasi:filesystem", "0.2"),
    ("wasi:http", "0.2"),
    ("wasi:io", "0.2"),
    ("wasi:random", "0.2"),
    ("wasi:sockets", "0.2"),
];

/// Fails if `wasm` uses WASI 0.3, which cannot even be compiled. wasmtime calls its support for
/// that unfit for production, and issues no security fixes for it.
pub(crate) fn refuse_wasi_3(wasm: &[u8]) -> Result<(), Error> {
    match names(wasm).iter().find(|name| name.starts_with("wasi:") && name.contains("@0.3.")) {
        Some(name) => {
            Err(anyhow!("it uses WASI 0.3 (`{}`), and trommel has WASI 0.2", clip(name, 100)))
        }
        None => Ok(()),
    }
}

/// Rewords the error of linking.
pub(crate) fn explain(error: wasmtime::Error) -> Error {
    let text = error.to_string();
    let Some(import) = text.split('`').nth(1) else { return error.into() };
    let (interface, version) = import.split_once('@').unwrap_or((import, ""));
    let package = interface.split('/').next().unwrap_or_default();
    let drafts = [&config::INTERFACES[..], &keyvalue::INTERFACES, &logging::INTERFACES].concat();
    let drafts = drafts.into_iter().filter_map(|it| it.strip_prefix(interface)?.strip_prefix('@'));
    let released = PACKAGES.iter().filter(|it| it.0 == package).map(|it| it.1);
    let ours: Vec<_> = drafts.chain(released).collect();
    let is_ours = |ours: &&str| {
        version == *ours || (version.starts_with(&format!("{ours}.")) && !version.contains('-'))
    };
    let import = clip(import, 200);
    if ours.iter().any(is_ours) {
        anyhow!("it imports `{import}` in a form that trommel does not provide")
    } else if !ours.is_empty() {
        anyhow!("it imports `{import}`, and trommel has version {}", ours.join(" and "))
    } else if package.starts_with("fermyon:") || package.starts_with("spin:") {
        anyhow!("it is an application for Spin: it imports `{import}`")
    } else if package.starts_with("wasmcloud:") {
        anyhow!("it is a component for wasmCloud: it imports `{import}`")
    } else {
        anyhow!("it imports `{import}`, which trommel does not provide")
    }
}

/// What the outermost component imports and exports.
fn names(wasm: &[u8]) -> Vec<String> {
    let (imports, exports) = interface_names(wasm);
    [imports, exports].concat()
}

/// The names that a component imports, and those that it exports.
pub fn interface_names(wasm: &[u8]) -> (Vec<String>, Vec<String>) {
    let (mut imports, mut exports, mut depth) = (Vec::new(), Vec::new(), 0);
    for payload in Parser::new(0).parse_all(wasm).map_while(Result::ok) {
        match payload {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::ComponentImportSection(section) if depth == 1 => {
                imports.extend(section.into_iter().flatten().map(|it| it.name.name.to_owned()));
            }
            Payload::ComponentExportSection(section) if depth == 1 => {
                exports.extend(section.into_iter().flatten().map(|it| it.name.name.to_owned()));
            }
            _ => {}
        }
    }
    (imports, exports)
}
