//! The merged cells and the errors of an .ods file, which calamine does not tell.

use std::io::{Cursor, read_to_string};

use calamine::Dimensions;
use roxmltree::Node;
use trommel_sdk::Result;
use zip::ZipArchive;

const TABLE: &str = "urn:oasis:names:tc:opendocument:xmlns:table:1.0";

#[derive(Clone, Default)]
pub(crate) struct Extras {
    pub merged: Vec<Dimensions>,
    /// Each place, with the text that it shows.
    pub errors: Vec<((u32, u32), String)>,
}

/// By the name of their sheet.
pub(crate) fn extras(bytes: &[u8]) -> Result<Vec<(String, Extras)>> {
    let xml = read_to_string(ZipArchive::new(Cursor::new(bytes))?.by_name("content.xml")?)?;
    if !xml.contains("-spanned") && !xml.contains(r#"value-type="error""#) {
        return Ok(Vec::new());
    }
    let document = roxmltree::Document::parse(&xml)?;
    let sheets = document.descendants().filter(|node| node.has_tag_name((TABLE, "table")));
    let name = |sheet: Node<'_, '_>| sheet.attribute((TABLE, "name")).unwrap_or_default().into();
    Ok(sheets.map(|sheet| (name(sheet), of_sheet(sheet))).collect())
}

fn of_sheet(sheet: Node<'_, '_>) -> Extras {
    let count = |node: Node<'_, '_>, name: &str| {
        node.attribute((TABLE, name)).and_then(|it| it.parse().ok()).unwrap_or(1_u32).max(1)
    };
    let (mut merged, mut errors, mut top) = (Vec::new(), Vec::new(), 0_u32);
    for row in sheet.descendants().filter(|node| node.has_tag_name((TABLE, "table-row"))) {
        let mut left = 0_u32;
        for cell in row.children().filter(Node::is_element) {
            let bottom = top.saturating_add(count(cell, "number-rows-spanned") - 1);
            let right = left.saturating_add(count(cell, "number-columns-spanned") - 1);
            if (bottom, right) != (top, left) {
                merged.push(Dimensions::new((top, left), (bottom, right)));
            }
            if cell.attributes().any(|it| (it.name(), it.value()) == ("value-type", "error")) {
                let shown = cell.descendants().filter(Node::is_text).filter_map(|it| it.text());
                errors.push(((top, left), shown.collect()));
            }
            left = left.saturating_add(count(cell, "number-columns-repeated"));
        }
        top = top.saturating_add(count(row, "number-rows-repeated"));
    }
    Extras { merged, errors }
}
