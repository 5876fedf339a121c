//! The three formats, each known by its content.

use std::io::Cursor;

use calamine::{Data, Dimensions, Ods, OdsError, Reader, Xls, XlsError, Xlsx, XlsxError};
use trommel_sdk::{Result, bail};

use crate::ods;
use crate::value::Texts;

pub(crate) enum Book<'a> {
    Xlsx(Box<Xlsx<Cursor<&'a [u8]>>>),
    Xls(Box<Xls<Cursor<&'a [u8]>>>),
    Ods(Box<Ods<Cursor<&'a [u8]>>>, Vec<(String, ods::Extras)>),
}

pub(crate) struct Sheet {
    /// From the cell A1 on. No row ends in an empty cell.
    pub rows: Vec<Vec<String>>,
    pub merged: Vec<Dimensions>,
    /// The first cell that has a formula and no value.
    pub uncalculated: Option<(u32, u32)>,
}

impl<'a> Book<'a> {
    pub(crate) fn open(bytes: &'a [u8]) -> Result<Self> {
        const LOCKED: &str = "it is protected by a password";
        let cursor = || Cursor::new(bytes);
        let damage = match Xlsx::new(cursor()) {
            Ok(book) => return Ok(Self::Xlsx(book.into())),
            Err(XlsxError::Password) => bail!(LOCKED),
            Err(_) if bytes.starts_with(b"\xd0\xcf\x11\xe0") => match Xls::new(cursor()) {
                Ok(book) => return Ok(Self::Xls(book.into())),
                Err(XlsError::Password) => bail!(LOCKED),
                Err(error) => error.to_string(),
            },
            Err(_) if !bytes.starts_with(b"PK") => bail!("it is not a workbook"),
            Err(error) => match Ods::new(cursor()) {
                Ok(book) => return Ok(Self::Ods(book.into(), ods::extras(bytes)?)),
                Err(OdsError::Password) => bail!(LOCKED),
                Err(OdsError::FileNotFound("mimetype")) => error.to_string(),
                Err(error) => error.to_string(),
            },
        };
        bail!("the workbook is damaged: {damage}")
    }

    pub(crate) fn sheets(&self) -> &[calamine::Sheet] {
        match self {
            Self::Xlsx(book) => book.sheets_metadata(),
            Self::Xls(book) => book.sheets_metadata(),
            Self::Ods(book, _) => book.sheets_metadata(),
        }
    }

    pub(crate) fn sheet(&mut self, name: &str) -> Result<Sheet> {
        let (mut texts, mut uncalculated) = (Texts::default(), None);
        let mut put_all = |range: calamine::Range<Data>| {
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, value) in range.used_cells() {
                texts.put((top + row as u32, left + column as u32), value);
            }
        };
        let merged = match self {
            Self::Xls(book) => {
                put_all(book.worksheet_range(name)?);
                book.merge_cells_by_sheet_name(name)?
            }
            Self::Ods(book, extras) => {
                put_all(book.worksheet_range(name)?);
                let own = extras.iter().find(|(sheet, _)| sheet == name);
                let ods::Extras { merged, errors } = own.map(|it| it.1.clone()).unwrap_or_default();
                errors.into_iter().for_each(|(place, text)| texts.put(place, &Data::String(text)));
                merged
            }
            Self::Xlsx(book) => {
                // Cell by cell, as a range is as large as its furthest cell makes it.
                let mut cells = book.worksheet_cells_reader(name)?;
                while let Some(cell) = cells.next_cell_with_formula()? {
                    let value = Data::from(cell.value);
                    if value == Data::Empty && cell.formula.is_some_and(|it| !it.contains("\"\"")) {
                        uncalculated.get_or_insert(cell.pos);
                    }
                    texts.put(cell.pos, &value);
                }
                drop(cells);
                book.merge_cells_by_sheet_name(name)?
            }
        };
        Ok(Sheet { rows: texts.into_rows(), merged, uncalculated })
    }
}
