//! A model's own records for the pages of a site that has too few to repay code.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use trommel_schema::Schema;

use crate::example::{place, shown_url};
use crate::folder::{hash_text, read_text, write};
use crate::pipeline::{Row, Window};
use crate::reading::content;

const FILE: &str = "readings.jsonl";
const MOST_KEPT: usize = 1000;

pub(crate) struct KeptReadings {
    path: PathBuf,
    schema: Schema,
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    origin: String,
    /// Hashes of the page, and of what a model is shown of it, which no token or script changes.
    input: String,
    content: String,
    /// Absent if the reading gave none that could be used.
    records: Option<Vec<Value>>,
}

impl KeptReadings {
    /// Those in a site's `folder`. `schema` is what the code fills.
    pub(crate) fn load(folder: &Path, schema: &Schema) -> Result<Self> {
        let path = folder.join(FILE);
        let text = if path.exists() { read_text(&path)? } else { String::new() };
        let entries =
            serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<_, _>>();
        let entries = entries.with_context(|| format!("cannot read `{}`", path.display()))?;
        Ok(Self { path, schema: schema.clone(), entries })
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    /// Gives the pages at `positions` their kept records, and returns those that have no reading.
    pub(crate) fn apply(&self, window: &mut Window, positions: &[usize]) -> Vec<usize> {
        let is_open = |&position: &usize| {
            let Some(entry) = self.find(window.row(position)) else { return true };
            match &entry.records {
                Some(records) => window.set_records(position, records, &self.schema).is_err(),
                None => false,
            }
        };
        positions.iter().copied().filter(is_open).collect()
    }

    fn find(&self, row: Row<'_>) -> Option<&Entry> {
        self.entries.first()?;
        let input = self.key(row, row.text());
        self.entries.iter().rfind(|it| it.input == input).or_else(|| {
            let content = self.content_key(row);
            self.entries.iter().rfind(|it| it.content == content)
        })
    }

    pub(crate) fn add(&mut self, row: Row<'_>, records: Option<Vec<Value>>) {
        let (input, content) = (self.key(row, row.text()), self.content_key(row));
        self.entries.push(Entry { origin: place(&row.item()), input, content, records });
    }

    /// `parent` is the extractor's folder, in which no link is written through.
    pub(crate) fn save(&self, parent: &Path) -> Result<()> {
        let latest = &self.entries[self.len().saturating_sub(MOST_KEPT)..];
        trommel_files::refuse_links(parent, &self.path)?;
        write(
            &self.path,
            latest.iter().map(|it| format!("{}\n", json!(it))).collect::<String>().as_bytes(),
        )
    }

    /// The site has code now.
    pub(crate) fn remove(&self) -> Result<()> {
        trommel_files::remove(&self.path)
    }

    fn content_key(&self, row: Row<'_>) -> String {
        self.key(row, &content(&self.schema, row.input()).text)
    }

    fn key(&self, row: Row<'_>, text: &str) -> String {
        let url = shown_url(&row.item(), row.batch_result.kind).unwrap_or_default();
        format!("{:.32}", hash_text(&[self.schema.hash(), &url, text].join("\n")))
    }
}
