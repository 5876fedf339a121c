//! What the caller asks for, and the mistakes that show before any work is done.

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};
use trommel_error::{hinted, usage};

/// The SQLite table, unless another is named.
pub const DEFAULT_TABLE: &str = "records";

/// Where and how to write. The default is JSON Lines on stdout.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The file, whose extension names the format. `None` and `-` mean stdout.
    pub path: Option<PathBuf>,
    /// The SQLite table; `records` if left out.
    pub table: Option<String>,
    /// The column by which SQLite rows are upserted.
    pub key: Option<String>,
    /// The fields known in advance. CSV and SQLite add a column for any other that turns up.
    pub columns: Vec<Column>,
    /// Whether to add to the output rather than replace it.
    pub incremental: bool,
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
    pub(crate) fn file(&self) -> Option<&Path> {
        self.path.as_deref().filter(|path| *path != Path::new("-"))
    }

    /// The format to write, if the other options suit it.
    pub(crate) fn format(&self) -> Result<Format> {
        let format = self.file().map_or(Ok(Format::Text(Syntax::JsonLines)), Format::of)?;
        if self.incremental
            && matches!(format, Format::Text(Syntax::Json | Syntax::Yaml | Syntax::Xml))
        {
            return Err(mistake(
                anyhow!("`--incremental` cannot add to a JSON, YAML or XML file"),
                "write to stdout, or to a `.jsonl`, `.csv` or `.db` file",
            ));
        }
        for (flag, value) in [("--table", &self.table), ("--key", &self.key)] {
            if value.is_some() && format != Format::Sqlite {
                let error = anyhow!("`{flag}` applies only to SQLite");
                return Err(mistake(error, "name a database, as in `--out records.db`"));
            }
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
