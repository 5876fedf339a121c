//! Reader plugins, which turn a document into parts that a built-in reader then cuts.

use std::io::Cursor;
use std::sync::Arc;

use anyhow::{Result, ensure};
use encoding_rs::UTF_8;
use serde::Deserialize;
use serde_json::json;
use trommel_error::{clip, counted};

use crate::compression::Expansion;
use crate::document::Document;
use crate::event::Gap;
use crate::kind::Kind;
use crate::reader::{Ending, Reader, Reading};
use crate::stream::Stream;

/// The most that is shown of what a plugin has to say about one document.
const MOST_REMARKS: usize = 10;
const REMARK_CHARS: usize = 500;

/// Which documents a plugin takes, and what it makes of them.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Format {
    #[serde(rename = "as")]
    pub kind: Kind,
    #[serde(default)]
    extensions: Vec<String>,
    #[serde(default)]
    content_types: Vec<String>,
    #[serde(default)]
    leading_bytes: Vec<Vec<u8>>,
}

/// What a plugin made of a document.
pub struct Contents {
    /// Each with its name, if it has one.
    pub parts: Vec<(Option<String>, String)>,
    pub missing: Vec<String>,
    pub warnings: Vec<String>,
}

/// Runs a plugin's code.
///
/// It blocks, and is never called on a thread of the runtime. The outer error means that the plugin
/// could not be run; the inner one says what is wrong with this document.
pub trait Convert: Send + Sync {
    fn convert(&self, document: &[u8], context: &str) -> Result<Result<Contents, String>>;
}

pub struct Plugin {
    pub name: String,
    pub format: Format,
    /// The user named it, so it also gets the documents that nothing takes.
    pub is_named: bool,
    pub code: Box<dyn Convert>,
}

/// The plugins of a run. An earlier one has the first pick.
#[derive(Clone, Default)]
pub struct Plugins(pub Vec<Arc<Plugin>>);

impl Format {
    pub fn parse(json: &str) -> Result<Self> {
        let format: Self = serde_json::from_str(json)?;
        let is_known = matches!(format.kind, Kind::Page | Kind::Text | Kind::Jsonl | Kind::Csv);
        ensure!(is_known, "a reader cannot give `{}`", format.kind);
        Ok(format)
    }

    fn takes_by_label(&self, document: &Document<'_>) -> bool {
        let is_among = |known: &[String], own: &str| {
            known.iter().any(|it| it.trim_start_matches('.').eq_ignore_ascii_case(own))
        };
        is_among(&self.extensions, &document.extension)
            || document
                .media_type()
                .is_some_and(|it| is_among(&self.content_types, it.essence_str()))
    }

    fn takes_by_content(&self, document: &Document<'_>) -> bool {
        let mut starts = self.leading_bytes.iter().filter(|start| !start.is_empty());
        starts.any(|start| document.stream.buffer().starts_with(start))
    }
}

impl Plugins {
    /// The plugin that says it takes `document`.
    pub fn taking(&self, document: &Document<'_>) -> Option<&Arc<Plugin>> {
        let first = |takes: fn(&Format, &Document<'_>) -> bool| {
            self.0.iter().position(|plugin| takes(&plugin.format, document))
        };
        let (by_label, by_content) =
            (first(Format::takes_by_label), first(Format::takes_by_content));
        // An archive's leading bytes are those of many formats.
        let by_content = by_content.filter(|_| by_label.is_none() || !document.is_archive());
        let named = by_label.filter(|index| self.0[*index].is_named);
        named.or(by_content).or(by_label).map(|index| &self.0[index])
    }

    pub fn named(&self) -> Option<&Arc<Plugin>> {
        self.0.iter().find(|plugin| plugin.is_named)
    }
}

impl Plugin {
    /// Has `reader` read each part of `document`. One that cannot be converted is a flawed input.
    pub fn read(
        &self,
        document: Document<'_>,
        reader: &mut dyn Reader,
        reading: &mut Reading<'_>,
    ) -> Result<Ending> {
        let encoding = document.labels().named().map(|encoding| encoding.name());
        let context = json!({ "sheet": reading.options.sheet, "encoding": encoding }).to_string();
        let provenance = document.provenance();
        let Document { name, id, url, listing, stream, .. } = document;
        let bytes = stream.into_document()?;
        let Contents { parts, missing, warnings } = match self.code.convert(&bytes, &context)? {
            Ok(contents) => contents,
            Err(flaw) => {
                // The text tells a later run whether the document has changed.
                let text =
                    format!("{} bytes, BLAKE3 {:.16}", bytes.len(), blake3::hash(&bytes).to_hex());
                reading.sender.mark(Default::default());
                reading.sender.push_whole(provenance, &text, Some(flaw));
                return Ok(Ending::Read);
            }
        };
        let said = |remark: String| format!("`{name}`: {}", clip(&remark, REMARK_CHARS));
        for warning in missing.into_iter().take(MOST_REMARKS).map(said) {
            reading.sender.report_gap(Gap { warning, summary: "a document that was read in part" });
        }
        warnings.into_iter().take(MOST_REMARKS).for_each(|it| reading.sender.warn(said(it)));
        let is_table = self.format.kind == Kind::Csv;
        let parts: Vec<_> = parts.into_iter().filter(|(_, text)| !text.trim().is_empty()).collect();
        if is_table && parts.len() > 1 && reading.options.sheet.is_none() {
            let tables = counted(parts.len(), "table");
            reading
                .sender
                .warn(said(format!("all of its {tables} are read; `--sheet` picks a sheet")));
        }

        let (allowance, before, is_alone) =
            (reading.allowance, reading.sender.inputs(), parts.len() == 1);
        let mut ending = Ending::Empty("holds no inputs");
        for ((part, text), number) in parts.into_iter().zip(1_u64..) {
            reading.allowance = allowance - (reading.sender.inputs() - before);
            if reading.allowance == 0 || reading.sender.is_closed() {
                break;
            }
            let part = part.or_else(|| (!is_alone).then(|| number.to_string()));
            let suffix = part.map(|part| format!("#{}", clip(&part, 100))).unwrap_or_default();
            let expansion = Expansion::default();
            expansion.add_stored(text.len() as u64);
            let part = Document {
                name: format!("{name}{suffix}"),
                id: format!("{id}{suffix}"),
                extension: String::new(),
                url: url.clone(),
                content_type: None,
                modified: None,
                encoding: Some(UTF_8),
                is_converted: true,
                listing: listing.clone(),
                next: None,
                stream: Stream::of_member(Cursor::new(text), &expansion)?,
            };
            if let Ending::Read = reader.read(part.read_head()?, reading)? {
                ending = Ending::Read;
            }
        }
        Ok(ending)
    }
}
