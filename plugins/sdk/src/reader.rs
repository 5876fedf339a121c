//! Readers, which turn a document in some format into inputs for extractors.
//!
//! A reader is a [`Format`] and a function from a [`Document`] to [`Inputs`].

use std::borrow::Cow;
use std::fmt::Display;

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};
use trommel_text::{Declares, Labels};

use crate::bindings::reader_world::exports::trommel::reader::reader as wire;
use crate::{Error, Result, json, log};

/// Which documents a reader takes, and what it makes of them.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Format {
    #[serde(rename = "as")]
    gives: Gives,
    extensions: &'static [&'static str],
    content_types: &'static [&'static str],
    leading_bytes: &'static [&'static [u8]],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Gives {
    Page,
    Text,
    Jsonl,
    Csv,
}

impl Format {
    /// Each input is an HTML page, from [`Inputs::document`].
    pub const PAGES: Self = Self::giving(Gives::Page);
    /// Each input is a text, from [`Inputs::document`].
    pub const TEXTS: Self = Self::giving(Gives::Text);
    /// Each input is a JSON value, from [`Inputs::record`].
    pub const RECORDS: Self = Self::giving(Gives::Jsonl);
    /// Each input is a row under a header, from [`Inputs::row`]. trommel finds the header.
    pub const TABLES: Self = Self::giving(Gives::Csv);

    const fn giving(gives: Gives) -> Self {
        Self { gives, extensions: &[], content_types: &[], leading_bytes: &[] }
    }

    /// Takes files with these extensions, which have no dot.
    pub const fn extensions(self, extensions: &'static [&'static str]) -> Self {
        Self { extensions, ..self }
    }

    /// Takes responses with these content types.
    pub const fn content_types(self, content_types: &'static [&'static str]) -> Self {
        Self { content_types, ..self }
    }

    /// Takes documents that start with any of these, whatever they are called.
    pub const fn leading_bytes(self, leading_bytes: &'static [&'static [u8]]) -> Self {
        Self { leading_bytes, ..self }
    }
}

/// A whole file, response or member of an archive.
pub struct Document {
    bytes: Vec<u8>,
    context: Context,
}

#[derive(Deserialize)]
struct Context {
    sheet: Option<String>,
    encoding: Option<String>,
}

impl Document {
    /// As it is stored, less any gzip or zstd.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Decoded as trommel decodes all text.
    #[track_caller]
    pub fn text(&self) -> Result<Cow<'_, str>> {
        let label = self.context.encoding.as_deref().unwrap_or_default();
        let labels = Labels { stated: Encoding::for_label(label.as_bytes()), content_type: None };
        let decoded = labels.decode(&self.bytes, Declares::AtStart);
        if decoded.is_malformed {
            let name = decoded.encoding.name();
            return Err(Error::msg(format_args!(
                "it is not valid {name}; name its encoding with `--encoding`"
            )));
        }
        Ok(decoded.text)
    }

    /// What `--sheet` names.
    pub fn sheet(&self) -> Option<&str> {
        self.context.sheet.as_deref()
    }
}

/// Takes the inputs of one document.
pub struct Inputs {
    gives: Gives,
    contents: wire::Contents,
}

impl Inputs {
    /// Names what follows, such as a sheet. A table starts anew with it.
    pub fn part(&mut self, name: impl Display) {
        self.contents.parts.push(wire::Part { name: Some(name.to_string()), text: String::new() });
    }

    /// Adds a page or a text.
    #[track_caller]
    pub fn document(&mut self, text: impl Into<String>) -> Result<()> {
        let last =
            self.last(&[Gives::Page, Gives::Text], "`document` needs `Format::PAGES` or `TEXTS`")?;
        if last.is_empty() {
            *last = text.into();
        } else {
            self.contents.parts.push(wire::Part { name: None, text: text.into() });
        }
        Ok(())
    }

    /// Adds a [`record!`](crate::record), or anything else that serializes.
    #[track_caller]
    pub fn record(&mut self, record: impl Serialize) -> Result<()> {
        let mut line = Vec::new();
        json::write(&mut line, &record)?;
        let last = self.last(&[Gives::Jsonl], "`record` needs `Format::RECORDS`")?;
        last.extend([str::from_utf8(&line)?, "\n"]);
        Ok(())
    }

    /// Adds a row of a table. Titles, empty rows and the header are rows too.
    #[track_caller]
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        let last = self.last(&[Gives::Csv], "`row` needs `Format::TABLES`")?;
        for (column, cell) in cells.into_iter().enumerate() {
            last.extend((column > 0).then_some(','));
            match cell.as_ref() {
                cell if cell.contains([',', '"', '\r', '\n']) => {
                    last.extend(["\"", &cell.replace('"', "\"\""), "\""]);
                }
                cell => last.push_str(cell),
            }
        }
        last.push('\n');
        Ok(())
    }

    /// Says what could not be read, though the rest was. The run then needs attention.
    pub fn missing(&mut self, what: impl Display) {
        self.contents.missing.push(what.to_string());
    }

    /// Says what was left out by design.
    pub fn warn(&mut self, warning: impl Display) {
        self.contents.warnings.push(warning.to_string());
    }

    /// The text of the current part, if the format is among those that `fit`.
    #[track_caller]
    fn last(&mut self, fit: &[Gives], misuse: &str) -> Result<&mut String> {
        if !fit.contains(&self.gives) {
            return Err(Error::msg(misuse));
        }
        let parts = &mut self.contents.parts;
        if parts.is_empty() {
            parts.push(wire::Part { name: None, text: String::new() });
        }
        Ok(&mut parts.last_mut().expect("there is a part").text)
    }
}

#[doc(hidden)]
pub fn __describe(format: Format) -> String {
    serde_json::to_string(&format).expect("a format is plain data")
}

#[doc(hidden)]
pub fn __read(
    format: Format,
    read: fn(&Document, &mut Inputs) -> Result<()>,
    bytes: Vec<u8>,
    context: &str,
) -> Result<wire::Contents, String> {
    log::report_panics();
    let context = serde_json::from_str(context).expect("the host sends a JSON context");
    let contents = wire::Contents { parts: Vec::new(), missing: Vec::new(), warnings: Vec::new() };
    let mut inputs = Inputs { gives: format.gives, contents };
    read(&Document { bytes, context }, &mut inputs).map_err(|error| error.report())?;
    Ok(inputs.contents)
}

/// Makes the crate a component that reads the given format with the given function.
#[macro_export]
macro_rules! export_reader {
    ($format:expr, $read:path) => {
        const _: () = {
            use __world::exports::trommel::reader::reader as __wire;
            use $crate::__private::reader_world as __world;

            struct __Plugin;

            impl __wire::Guest for __Plugin {
                fn describe() -> ::std::string::String {
                    $crate::reader::__describe($format)
                }

                fn read(
                    document: ::std::vec::Vec<u8>,
                    context: ::std::string::String,
                ) -> ::std::result::Result<__wire::Contents, ::std::string::String> {
                    $crate::reader::__read($format, $read, document, &context)
                }
            }

            __world::export_reader_world!(__Plugin);
        };
    };
}
