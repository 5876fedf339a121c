use trommel_sdk::prelude::*;
use trommel_sdk::reader::{Document, Format, Inputs};

/// The files that this reader takes. `content_types` and `leading_bytes` can pick them too.
const FORMAT: Format = Format::RECORDS.extensions(&["stanzas"]);

/// Makes an input of each paragraph of `name: value` lines.
fn read(document: &Document, out: &mut Inputs) -> Result<()> {
    let text = document.text()?.replace("\r\n", "\n");
    for paragraph in text.split("\n\n").map(str::trim).filter(|it| !it.is_empty()) {
        let mut record = serde_json::Map::new();
        for line in paragraph.lines() {
            let (name, value) = line.split_once(':').context("expected `name: value`")?;
            record.insert(name.trim().into(), value.trim().into());
        }
        out.record(record)?;
    }
    Ok(())
}
