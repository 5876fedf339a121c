//! The bundled `docx` reader: a Word document as one HTML page.

mod body;
mod numbering;
mod styles;
mod table;
mod xml;

use std::io::{Cursor, read_to_string};

use trommel_sdk::reader::{Document, Format, Inputs};
use trommel_sdk::{Context, Result, ensure};
use zip::ZipArchive;

use self::body::Writer;
use self::numbering::Numbering;
use self::styles::Styles;

const FORMAT: Format = Format::PAGES
    .extensions(&["docx", "docm"])
    .content_types(&["application/vnd.openxmlformats-officedocument.wordprocessingml.document"]);

trommel_sdk::export_reader!(FORMAT, read);

const DAMAGED: &str = "the Word document is damaged";

struct Package<'a>(ZipArchive<Cursor<&'a [u8]>>);

fn read(document: &Document, out: &mut Inputs) -> Result<()> {
    let bytes = document.bytes();
    ensure!(
        !bytes.starts_with(b"\xd0\xcf\x11\xe0"),
        "it is protected by a password, or is a .doc file under another name"
    );
    ensure!(bytes.starts_with(b"PK"), "it is not a Word document");
    let mut package = Package(ZipArchive::new(Cursor::new(bytes)).context(DAMAGED)?);
    let main = package.parts("document").into_iter().next().context(DAMAGED)?;

    let styles = package.with("word/styles.xml", Styles::new)?.unwrap_or_default();
    let numbering = package.with("word/numbering.xml", Numbering::new)?.unwrap_or_default();
    let mut writer = Writer::new(styles, numbering);
    let parts = [
        ("header", package.parts("header")),
        ("main", vec![main]),
        ("aside", [package.parts("footnotes"), package.parts("endnotes")].concat()),
        ("footer", package.parts("footer")),
    ];
    for (tag, names) in parts {
        for name in names {
            let links = package.with(
                &name.replace("word/", "word/_rels/").replace(".xml", ".xml.rels"),
                xml::links,
            )?;
            package.with(&name, |root| writer.part(tag, root, links.unwrap_or_default()))?;
        }
    }
    if writer.has_embedded {
        out.missing("it embeds another document, which is not read");
    }
    ensure!(!writer.html.is_empty(), "it has no text");
    let head = "<!doctype html><meta name=\"generator\" content=\"trommel\"><body>\n";
    out.document([head, &writer.html, "</body>\n"].concat())
}

impl Package<'_> {
    /// The names of the parts such as `word/header1.xml`, in order.
    fn parts(&self, stem: &str) -> Vec<String> {
        let is_one = |name: &&str| {
            let rest = name.strip_prefix("word/").and_then(|name| name.strip_prefix(stem));
            rest.is_some_and(|rest| rest.trim_start_matches(char::is_numeric) == ".xml")
        };
        let mut names: Vec<_> = self.0.file_names().filter(is_one).map(String::from).collect();
        names.sort();
        names
    }

    /// What `read` makes of the root of the part `name`, if there is one.
    fn with<T>(&mut self, name: &str, read: impl FnOnce(xml::Node<'_>) -> T) -> Result<Option<T>> {
        if self.0.index_for_name(name).is_none() {
            return Ok(None);
        }
        let text = read_to_string(self.0.by_name(name).context(DAMAGED)?).context(DAMAGED)?;
        Ok(Some(read(roxmltree::Document::parse(&text).context(DAMAGED)?.root_element())))
    }
}
