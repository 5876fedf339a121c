//! An extractor may be a script at the end of an interpreter's component, so that many share the
//! interpreter's compiled code.

use wasmparser::BinaryReader;

/// The variable in which the guest finds its script.
pub(crate) const VARIABLE: &str = "TROMMEL_SCRIPT";
const SECTION: &str = "trommel:script";
const HEADER_BYTES: usize = 8;
const CUSTOM_SECTION: u8 = 0;

/// The interpreter and the script, if the last section of `wasm` is one.
pub(crate) fn split(wasm: &[u8]) -> Option<(&[u8], &str)> {
    let mut sections = BinaryReader::new(wasm, 0);
    sections.read_bytes(HEADER_BYTES).ok()?;
    loop {
        let (start, id) = (sections.current_position(), sections.read_u8().ok()?);
        let mut section = sections.read_reader().ok()?;
        if sections.eof() {
            (id == CUSTOM_SECTION && section.read_string().ok()? == SECTION).then_some(())?;
            let script = section.read_bytes(section.bytes_remaining()).ok()?;
            return Some((&wasm[..start], str::from_utf8(script).ok()?));
        }
    }
}
