//! Makes a component of a WASI preview 1 module.

use anyhow::{Context, Result, anyhow, bail};
use trommel_error::{clip, hinted};
use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME as PREVIEW_1,
    WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER as COMMAND_ADAPTER,
    WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER as REACTOR_ADAPTER,
};
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{ImportSection, Module, RawSection};
use wasmparser::{Parser, Payload};
use wit_component::ComponentEncoder;

/// The adapter's own `proc_exit` turns every failure into status 1.
const EXIT_WITH_CODE: (&str, &str) = ("wasi:cli/exit@0.2.12", "exit-with-code");

/// `module` is a command, or else carries the WIT of what it exports.
pub(crate) fn adapt(module: &[u8]) -> Result<Vec<u8>> {
    let Survey { module, foreign, is_command, has_types } =
        survey(module).context("this WebAssembly module is damaged")?;
    if !has_types {
        if let Some(import) = foreign.iter().find(|it| it.contains("extism")).or(foreign.first()) {
            bail!("{}", made_for(import));
        }
        if !is_command {
            let error = anyhow!(
                "this is a core WebAssembly module with no `_start`, and no WIT for its functions"
            );
            return Err(hinted(error, "build it for `wasm32-wasip2`, or with `trommel build`"));
        }
    }
    let adapter = if is_command { COMMAND_ADAPTER } else { REACTOR_ADAPTER };
    let encode =
        || ComponentEncoder::default().module(&module)?.adapter(PREVIEW_1, adapter)?.encode();
    encode().context("this WASI preview 1 module cannot be made a component")
}

#[derive(Default)]
struct Survey {
    /// With [`EXIT_WITH_CODE`] for `proc_exit`.
    module: Vec<u8>,
    /// The imports that are not of preview 1, as `module.name`.
    foreign: Vec<String>,
    is_command: bool,
    has_types: bool,
}

fn survey(wasm: &[u8]) -> Result<Survey> {
    let (mut survey, mut module) = (Survey::default(), Module::new());
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        match &payload {
            Payload::ImportSection(imports) => {
                let mut section = ImportSection::new();
                for import in imports.clone().into_imports() {
                    let import = import?;
                    if import.module != PREVIEW_1 {
                        survey.foreign.push(format!("{}.{}", import.module, import.name));
                    }
                    let (from, name) = match (import.module, import.name) {
                        (PREVIEW_1, "proc_exit") => EXIT_WITH_CODE,
                        other => other,
                    };
                    section.import(from, name, RoundtripReencoder.entity_type(import.ty)?);
                }
                module.section(&section);
                continue;
            }
            Payload::ExportSection(exports) => {
                survey.is_command =
                    exports.clone().into_iter().flatten().any(|it| it.name == "_start");
            }
            Payload::CustomSection(section) => {
                survey.has_types |= section.name().starts_with("component-type");
            }
            _ => {}
        }
        if let Some((id, range)) = payload.as_section() {
            module.section(&RawSection { id, data: wasm.get(range).context("it is cut short")? });
        }
    }
    Ok(Survey { module: module.finish(), ..survey })
}

fn made_for(import: &str) -> String {
    let what = match import {
        _ if import.contains("extism") => "an Extism plugin, which only an Extism host can run",
        _ if import.contains("wbindgen") || import.contains("__wbg") => {
            "a module from wasm-bindgen, which needs JavaScript around it"
        }
        _ if import.starts_with("wasi_unstable.") => {
            "a WASI preview 0 module, and trommel has preview 1 and 0.2"
        }
        _ if import.contains("emscripten") => {
            "a module from Emscripten, which needs JavaScript around it"
        }
        _ => "a core WebAssembly module for another host",
    };
    format!("this is {what}: it imports `{}`", clip(import, 100))
}
