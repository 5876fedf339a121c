//! What the caller asks for, and the mistakes that show before any work is done.

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};
use serde_json::Value;
use tokio::sync::mpsc::Sender;
use trommel_error::{hinted, usage};

/// The SQLite table, unless another is named.
pub const DEFAULT_TABLE: &str = "records";

/// Where and how to write. The default is JSON Lines on stdout.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub destination: Destination,
    /// The SQLite table; `records` if left out.
    pub table: Option<String>,
    /// The column by which rows are updated.
    pub key: Option<String>,
    /// The fields known in advance. CSV and SQLite add a column for any other that turns up.
    pub columns: Vec<Column>,
    /// Whether to add to the output rather than replace it.
    pub incremental: bool,
}

#[derive(Debug, Clone, Default)]
pub enum Destination {
    #[default]
    Stdout,
    /// Its extension names the format.
    File(PathBuf),
    Channel(Sender<Value>),
}

impl Destination {
    pub fn file(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

/// A top-level field of the records.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub ty: ColumnType,
}

/// What a column holds, besides null.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ColumnType {
    Text,
    Integer,
    Number,
    Boolean,
    /// Lists, objects, and fields of more than one type.
    Json,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Text(Syntax),
    Sqlite,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    JsonLines,
    Json,
    Csv,
    Yaml,
    Xml,
}

impl Options {
    /// Refuses options that do not suit each other.
    pub fn check(&self) -> Result<()> {
        self.format().map(drop)
    }

    /// The format to write, if the other options suit it.
    pub(crate) fn format(&self) -> Result<Format> {
        let file = self.destination.file();
        let format = file.map_or(Ok(Format::Text(Syntax::JsonLines)), Format::of)?;
        let is_one_value =
            matches!(format, Format::Text(Syntax::Json | Syntax::Yaml | Syntax::Xml));
        if self.incremental && is_one_value {
            return Err(mistake(
                anyhow!("`--incremental` cannot add to a JSON, YAML or XML file"),
                "write to stdout, or to a `.jsonl`, `.csv` or `.db` file",
            ));
        }
        if self.key.is_some() && (is_one_value || file.is_none()) {
            let error = anyhow!("`--key` needs an output whose rows can be updated");
            return Err(mistake(error, "write to a `.jsonl`, `.csv` or `.db` file"));
        }
        if self.table.is_some() && format != Format::Sqlite {
            let error = anyhow!("`--table` applies only to SQLite");
            return Err(mistake(error, "name a database, as in `--out records.db`"));
        }
        self.check_table()?;
        self.check_key()?;
        Ok(format)
    }

    fn check_table(&self) -> Result<()> {
        let Some(table) = &self.table else { return Ok(()) };
        let lower = table.to_ascii_lowercase();
        if lower.is_empty() || lower.starts_with("sqlite_") || lower.starts_with("_trommel") {
            return Err(mistake(
                anyhow!("a table cannot be named `{table}`"),
                "choose a name that does not start with `sqlite_` or `_trommel`",
            ));
        }
        Ok(())
    }

    fn check_key(&self) -> Result<()> {
        let Some(key) = &self.key else { return Ok(()) };
        if self.columns.iter().any(|column| column.name == *key) {
            return Ok(());
        }
        let names: Vec<_> =
            self.columns.iter().map(|column| format!("`{}`", column.name)).collect();
        Err(mistake(
            anyhow!("`--key {key}` is not a field of the schema"),
            format!("its fields are {}", names.join(", ")),
        ))
    }
}

impl Format {
    fn of(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(match extension.as_str() {
            "jsonl" | "ndjson" => Self::Text(Syntax::JsonLines),
            "json" => Self::Text(Syntax::Json),
            "csv" => Self::Text(Syntax::Csv),
            "yaml" | "yml" => Self::Text(Syntax::Yaml),
            "xml" => Self::Text(Syntax::Xml),
            "db" | "sqlite" | "sqlite3" => Self::Sqlite,
            _ => {
                return Err(mistake(
                    anyhow!("cannot tell a format from the name `{}`", path.display()),
                    "end it in `.jsonl`, `.json`, `.csv`, `.yaml`, `.xml` or `.db`",
                ));
            }
        })
    }
}

fn mistake(error: Error, hint: impl Into<String>) -> Error {
    usage(hinted(error, hint))
}
