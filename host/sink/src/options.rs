//! What the caller asks for, and the mistakes that show before any work is done.

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};
use serde_json::Value;
use tokio::sync::mpsc::Sender;
use trommel_error::{hinted, usage};
use trommel_schema::{DataType, Schema};

use crate::identity::ORIGIN;
use crate::postgres::PostgresUrl;

/// A database's table, unless another is named.
pub const DEFAULT_TABLE: &str = "records";

/// Where and how to write. The default is JSON Lines on stdout.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub destination: Destination,
    /// A database's table; `records` if left out.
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
    /// Before each commit it gets an empty line, and its reader answers with a line on stdin once
    /// it has dealt with the records.
    AcknowledgedStdout,
    /// Its extension names the format.
    File(PathBuf),
    Postgres(PostgresUrl),
    Channel(Sender<Value>),
}

/// A top-level field of the records.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    pub ty: DataType,
}

impl Column {
    /// Those of `schema`, and last `_origin` if that is added.
    pub fn all(schema: &Schema, origin: bool) -> Vec<Self> {
        let declared = schema.fields().iter().filter(|field| !origin || field.name != ORIGIN);
        let columns = declared.map(|it| Self { name: it.name.clone(), ty: it.data_type.clone() });
        columns.chain(origin.then(|| Self { name: ORIGIN.into(), ty: DataType::Text })).collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Text(Syntax),
    Whole(Container),
    Table,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Container {
    Parquet,
    Gzip,
    Zstd,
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

    /// Whether the old rows go when the run ends.
    pub(crate) fn replaces(&self) -> bool {
        !self.incremental && self.key.is_none()
    }

    /// The format to write, if the other options suit it.
    pub(crate) fn format(&self) -> Result<Format> {
        let (format, is_stream) = match &self.destination {
            Destination::Stdout | Destination::AcknowledgedStdout | Destination::Channel(_) => {
                (Format::Text(Syntax::JsonLines), true)
            }
            Destination::File(path) => (Format::of(path)?, false),
            Destination::Postgres(url) => {
                (url.without(&[]).map(|_| Format::Table).map_err(usage)?, false)
            }
        };
        let fixed = match format {
            Format::Text(Syntax::Json | Syntax::Yaml | Syntax::Xml) => Some("a JSON, YAML or XML"),
            Format::Whole(_) => Some("a Parquet or compressed"),
            Format::Text(Syntax::JsonLines | Syntax::Csv) | Format::Table => None,
        };
        if let Some(kind) = fixed.filter(|_| self.incremental) {
            return Err(mistake(
                anyhow!("`--incremental` cannot add to {kind} file"),
                "write to stdout, to Postgres, or to a `.jsonl`, `.csv` or `.db` file",
            ));
        }
        if self.key.is_some() && (fixed.is_some() || is_stream) {
            let error = anyhow!("`--key` needs an output whose rows can be updated");
            return Err(mistake(
                error,
                "write to Postgres, or to a `.jsonl`, `.csv` or `.db` file",
            ));
        }
        if self.table.is_some() && format != Format::Table {
            let error = anyhow!("`--table` applies only to SQLite and Postgres");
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
        let extension =
            |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let holds_lines = matches!(&*extension(&path.with_extension("")), "jsonl" | "ndjson");
        Ok(match extension(path).as_str() {
            "gz" if holds_lines => Self::Whole(Container::Gzip),
            "zst" if holds_lines => Self::Whole(Container::Zstd),
            "parquet" => Self::Whole(Container::Parquet),
            "jsonl" | "ndjson" => Self::Text(Syntax::JsonLines),
            "json" => Self::Text(Syntax::Json),
            "csv" => Self::Text(Syntax::Csv),
            "yaml" | "yml" => Self::Text(Syntax::Yaml),
            "xml" => Self::Text(Syntax::Xml),
            "db" | "sqlite" | "sqlite3" => Self::Table,
            _ => {
                return Err(mistake(
                    anyhow!("cannot tell a format from the name `{}`", path.display()),
                    "end it in `.jsonl`, `.jsonl.gz`, `.jsonl.zst`, `.json`, `.csv`, `.parquet`, `.yaml`, `.xml` or `.db`, or give a `postgres://` URL",
                ));
            }
        })
    }
}

fn mistake(error: Error, hint: impl Into<String>) -> Error {
    usage(hinted(error, hint))
}
