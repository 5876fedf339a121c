//! Custom sections, in which a component carries what trommel knows of it.

use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::{Parser, Payload};

pub fn add_section(wasm: &mut Vec<u8>, name: &str, data: &[u8]) {
    CustomSection { name: name.into(), data: data.into() }.append_to_component(wasm);
}

/// The last section called `name`, leaving aside those of nested components.
pub fn section<'a>(wasm: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let (mut depth, mut found) = (0, None);
    for payload in Parser::new(0).parse_all(wasm).map_while(Result::ok) {
        match payload {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::CustomSection(it) if depth == 1 && it.name() == name => {
                found = Some(it.data())
            }
            _ => {}
        }
    }
    found
}
