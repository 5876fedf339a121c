//! The bundled `workbook` reader: each sheet of an .xlsx, .xls or .ods file as rows.

mod book;
mod formats;
mod layout;
mod ods;
mod value;

use calamine::{SheetType, SheetVisible};
use trommel_sdk::reader::{Document, Format, Inputs};
use trommel_sdk::{Context, Result};

use self::book::Book;

const FORMAT: Format = Format::TABLES.extensions(&["xlsx", "xlsm", "xls", "ods"]).content_types(&[
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "application/vnd.oasis.opendocument.spreadsheet",
]);

trommel_sdk::export_reader!(FORMAT, read);

fn read(document: &Document, out: &mut Inputs) -> Result<()> {
    let mended = formats::with_plain_dates(document.bytes());
    let mut book = Book::open(mended.as_deref().unwrap_or(document.bytes()))?;
    for name in chosen(&book, document.sheet(), out)? {
        let mut sheet =
            book.sheet(&name).with_context(|| format!("its sheet `{name}` is damaged"))?;
        if let Some((row, _)) = sheet.uncalculated {
            out.missing(format_args!(
                "the sheet `{name}` has formulas with no saved value, from row {} on; \
                 open it in a spreadsheet program and save it",
                row + 1
            ));
        }
        layout::fill_merged(&mut sheet.rows, &sheet.merged)?;
        for (nth, table) in layout::tables(&sheet.rows).into_iter().enumerate() {
            out.part(if nth == 0 { name.clone() } else { format!("{name} ({})", nth + 1) });
            // Empty rows keep each row's number.
            (0..table.start).try_for_each(|_| out.row([""]))?;
            let rows = &sheet.rows[table];
            let width = rows.iter().map(Vec::len).max().unwrap_or(0);
            for row in rows {
                let cells = row.iter().map(String::as_str).chain(std::iter::repeat(""));
                out.row(cells.take(if row.is_empty() { 0 } else { width }))?;
            }
        }
    }
    Ok(())
}

/// The sheet that is `wanted`, or else all that are not hidden.
fn chosen(book: &Book<'_>, wanted: Option<&str>, out: &mut Inputs) -> Result<Vec<String>> {
    let sheets = || book.sheets().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    if let Some(wanted) = wanted {
        let plain = |name: &str| name.trim().to_lowercase();
        let found =
            sheets().find(|sheet| plain(&sheet.name) == plain(wanted)).with_context(|| {
                let names: Vec<_> = sheets().map(|sheet| format!("`{}`", sheet.name)).collect();
                format!("it has no sheet `{wanted}`, only {}", names.join(", "))
            })?;
        return Ok(vec![found.name.clone()]);
    }
    let (shown, hidden): (Vec<_>, _) = sheets().partition(|it| it.visible == SheetVisible::Visible);
    for sheet in hidden {
        out.warn(format_args!(
            "the hidden sheet `{}` is read only if `--sheet` names it",
            sheet.name
        ));
    }
    Ok(shown.into_iter().map(|sheet| sheet.name.clone()).collect())
}
