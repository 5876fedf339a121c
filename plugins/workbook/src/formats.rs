//! The date formats that East Asian versions of Excel have built in, and calamine does not know.

use std::io::{Cursor, Write, read_to_string};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

const STYLES: &str = "xl/styles.xml";
const PLAIN_DATE: u8 = 14;

/// An .xlsx file with a plain date format in their place, if it uses any.
pub(crate) fn with_plain_dates(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).ok()?;
    let old = read_to_string(archive.by_name(STYLES).ok()?).ok()?;
    let attribute = |id| format!("numFmtId=\"{id}\"");
    let is_built_in = |id: &u8| !old.contains(&format!("<numFmt {}", attribute(*id)));
    let ids = (27..=36).chain(50..=58).filter(is_built_in);
    let new = ids.fold(old.clone(), |it, id| it.replace(&attribute(id), &attribute(PLAIN_DATE)));
    if new == old {
        return None;
    }
    let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..archive.len() {
        let file = archive.by_index_raw(index).ok()?;
        if file.name() != STYLES {
            copy.raw_copy_file(file).ok()?;
        }
    }
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    copy.start_file(STYLES, stored).ok()?;
    copy.write_all(new.as_bytes()).ok()?;
    Some(copy.finish().ok()?.into_inner())
}
