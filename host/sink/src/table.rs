//! The shape of a SQLite table, and the statements that fill it.

use anyhow::{Result, anyhow, bail};
use rusqlite::types::Value;
use rusqlite::{Connection, ErrorCode, params_from_iter};
use serde_json::value::RawValue;
use trommel_error::Hint;

use crate::record::{Cell, Header};
use crate::{ColumnType, Options};

/// The column in which an incremental run notes the input that each row came from.
const INPUT: &str = "_input";

pub(crate) struct Table {
    name: String,
    /// The schema's fields, `_input` if the run is incremental, then any that records brought.
    header: Header,
    /// The types of the columns known in advance.
    types: Vec<ColumnType>,
    key: Option<usize>,
    incremental: bool,
    insert: String,
    remove_input: String,
}

impl Table {
    pub(crate) fn new(options: &Options) -> Result<Self> {
        let input = options.incremental.then_some((INPUT, ColumnType::Text));
        let fields = options.columns.iter().map(|column| (column.name.as_str(), column.ty));
        let (names, types): (Vec<_>, Vec<_>) = fields.chain(input).unzip();
        if names.is_empty() {
            return Err(anyhow!("a table needs a column, and the schema names no field"))
                .hint("list the fields under `properties`");
        }
        let name = options.table.clone().unwrap_or_else(|| crate::DEFAULT_TABLE.into());
        Ok(Self {
            key: names.iter().position(|name| Some(*name) == options.key.as_deref()),
            header: Header::new(names.into_iter().map(String::from)),
            types,
            incremental: options.incremental,
            insert: String::new(),
            remove_input: format!("DELETE FROM {} WHERE {INPUT} = ?", quote(&name)),
            name,
        })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn exists(&self, db: &Connection) -> Result<bool> {
        Ok(db.table_exists(None, self.name())?)
    }

    pub(crate) fn clear(&self, db: &Connection) -> Result<()> {
        if self.exists(db)? {
            db.execute(&format!("DELETE FROM {}", quote(&self.name)), [])?;
        }
        Ok(())
    }

    /// Creates the table, or brings the one that is there up to the schema.
    pub(crate) fn prepare(&mut self, db: &Connection) -> Result<()> {
        let table = quote(&self.name);
        db.execute(&format!("CREATE TABLE IF NOT EXISTS {table} ({})", self.definition(0)), [])?;
        self.add_columns(db)?;
        if self.incremental {
            let index = quote(&format!("_trommel_input_{}", self.name));
            db.execute(&format!("CREATE INDEX IF NOT EXISTS {index} ON {table} ({INPUT})"), [])?;
        }
        self.index_key(db)
    }

    fn add_columns(&mut self, db: &Connection) -> Result<()> {
        let existing: Vec<(String, String)> = db
            .prepare("SELECT name, upper(type) FROM pragma_table_info(?)")?
            .query_map([&self.name], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        let names = self.header.names();
        for (column, name) in names.iter().enumerate() {
            if let Some(twin) = names[..column].iter().find(|twin| twin.eq_ignore_ascii_case(name))
            {
                bail!("the field `{name}` would share the column `{twin}`: SQLite ignores case");
            }
            match existing.iter().find(|(found, _)| found.eq_ignore_ascii_case(name)) {
                Some((_, found)) => self.check_type(column, found)?,
                None => {
                    let (table, definition) = (quote(&self.name), self.definition(column));
                    db.execute(&format!("ALTER TABLE {table} ADD COLUMN {definition}"), [])?;
                }
            }
        }
        self.insert = self.insert_statement();
        Ok(())
    }

    /// SQLite converts what it is given to the column's type, which would make `007` a 7.
    fn check_type(&self, column: usize, found: &str) -> Result<()> {
        let wanted = self.declared_type(column);
        let is_numeric = |ty| matches!(ty, "INTEGER" | "REAL" | "BOOLEAN");
        if (found == "TEXT" && is_numeric(wanted)) || (is_numeric(found) && wanted == "TEXT") {
            let name = &self.header.names()[column];
            return Err(anyhow!("the column `{name}` is {found}, but the schema needs {wanted}"))
                .hint("drop the column or the table, or choose another `--table`");
        }
        Ok(())
    }

    /// Keeps one unique index, on the column that this run upserts by.
    fn index_key(&self, db: &Connection) -> Result<()> {
        let index = format!("_trommel_key_{}", self.name);
        let key = self.key.map(|key| &self.header.names()[key]);
        let mut indexed = db.prepare("SELECT 1 FROM pragma_index_info(?) WHERE name = ?")?;
        if indexed.exists((&index, key))? {
            return Ok(());
        }
        db.execute(&format!("DROP INDEX IF EXISTS {}", quote(&index)), [])?;
        let Some(key) = key else { return Ok(()) };
        let (index, table) = (quote(&index), quote(&self.name));
        match db.execute(&format!("CREATE UNIQUE INDEX {index} ON {table} ({})", quote(key)), []) {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::ConstraintViolation) => {
                Err(anyhow!("rows of the table `{}` already share a `{key}`", self.name))
                    .hint("remove the duplicates, or choose another `--key` or `--table`")
            }
            created => Ok(created.map(drop)?),
        }
    }

    /// Whether there are rows that neither a key nor their input would replace.
    pub(crate) fn has_unclaimed_rows(&self, db: &Connection) -> Result<bool> {
        let sql = format!("SELECT 1 FROM {} WHERE {INPUT} IS NULL", quote(&self.name));
        Ok(self.key.is_none() && db.prepare(&sql)?.exists([])?)
    }

    pub(crate) fn remove_input(&self, db: &Connection, input: &str) -> Result<()> {
        if self.incremental {
            db.prepare_cached(&self.remove_input)?.execute([input])?;
        }
        Ok(())
    }

    pub(crate) fn insert(
        &mut self,
        db: &Connection,
        input: Option<&str>,
        json: &str,
    ) -> Result<()> {
        let width = self.header.names().len();
        let row = self.header.row(json)?;
        if row.len() > width {
            self.add_columns(db)?;
        }
        let cells =
            row.iter().enumerate().map(|(column, cell)| to_sql(cell, self.types.get(column)));
        let mut values = cells.collect::<Result<Vec<_>>>()?;
        if self.incremental {
            let column = self.types.len() - 1;
            anyhow::ensure!(
                row[column].get() == "null",
                "`--incremental` needs the column `{INPUT}` for itself"
            );
            values[column] = input.map(String::from).into();
        }
        if self.key.is_some_and(|key| row[key].get() == "null") {
            // Null equals no key, so each run would add this record once more.
            let same = self.list(|column| format!("{column} IS ?"), " AND ");
            let sql = format!("DELETE FROM {} WHERE {same}", quote(&self.name));
            db.prepare_cached(&sql)?.execute(params_from_iter(&values))?;
        }
        db.prepare_cached(&self.insert)?.execute(params_from_iter(&values))?;
        Ok(())
    }

    fn insert_statement(&self) -> String {
        let (columns, values) = (self.list(|column| column, ", "), self.list(|_| "?".into(), ", "));
        let insert = format!("INSERT INTO {} ({columns}) VALUES ({values})", quote(&self.name));
        let Some(key) = self.key else { return insert };
        let updates = self.list(|column| format!("{column} = excluded.{column}"), ", ");
        format!(
            "{insert} ON CONFLICT ({}) DO UPDATE SET {updates}",
            quote(&self.header.names()[key])
        )
    }

    fn list(&self, item: impl Fn(String) -> String, separator: &str) -> String {
        self.header.names().iter().map(|name| item(quote(name))).collect::<Vec<_>>().join(separator)
    }

    fn definition(&self, column: usize) -> String {
        format!("{} {}", quote(&self.header.names()[column]), self.declared_type(column))
    }

    fn declared_type(&self, column: usize) -> &'static str {
        match self.types.get(column) {
            Some(ColumnType::Text | ColumnType::Json) => "TEXT",
            Some(ColumnType::Integer) => "INTEGER",
            Some(ColumnType::Number) => "REAL",
            Some(ColumnType::Boolean) => "BOOLEAN",
            // An untyped column keeps each value as it comes.
            None => "",
        }
    }
}

fn to_sql(value: &RawValue, ty: Option<&ColumnType>) -> Result<Value> {
    Ok(match Cell::of(value)? {
        Cell::Null => Value::Null,
        _ if ty == Some(&ColumnType::Json) => value.get().to_owned().into(),
        Cell::List(json) | Cell::Object(json) => json.to_owned().into(),
        Cell::Boolean(boolean) => boolean.into(),
        Cell::Text(text) => text.into_owned().into(),
        Cell::Number(digits) => match digits.parse::<i64>() {
            Ok(integer) => integer.into(),
            // Only a blob keeps SQLite from rounding an integer that is too big for it.
            Err(_) if ty != Some(&ColumnType::Number) && !digits.contains(['.', 'e', 'E']) => {
                Value::Blob(digits.into())
            }
            Err(_) => digits.parse::<f64>()?.into(),
        },
    })
}

fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
