//! The shape of a SQLite table, and the statements that fill it.

use anyhow::{Result, anyhow, bail, ensure};
use rusqlite::types::Value;
use rusqlite::{Connection, ErrorCode, Params, params_from_iter};
use trommel_error::Hint;
use trommel_schema::FieldType;

use super::values::{to_json, to_sql};
use crate::database::{INPUT, quote};
use crate::options::Options;
use crate::record::{self, Header};
use crate::sink::Changes;

pub(super) struct Table {
    name: String,
    /// The schema's fields, `_input` if the run is incremental, then any that records brought.
    header: Header,
    /// The types of the columns known in advance.
    types: Vec<FieldType>,
    /// Columns that only earlier records have.
    former: Vec<(String, Option<FieldType>)>,
    key: Option<usize>,
    incremental: bool,
    insert: String,
    update_by_key: String,
    update_by_rowid: String,
}

impl Table {
    pub(super) fn new(options: &Options) -> Result<Self> {
        let input = options.incremental.then_some((INPUT, FieldType::Text));
        let fields = options.columns.iter().map(|column| (column.name.as_str(), column.ty.kind()));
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
            update_by_key: String::new(),
            update_by_rowid: String::new(),
            former: Vec::new(),
            name,
        })
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn exists(&self, db: &Connection) -> Result<bool> {
        Ok(db.table_exists(None, self.name())?)
    }

    /// Says how many rows there were.
    pub(super) fn clear(&self, db: &Connection) -> Result<u64> {
        let sql = format!("DELETE FROM {}", quote(&self.name));
        Ok(if self.exists(db)? { db.execute(&sql, [])? as u64 } else { 0 })
    }

    /// Creates the table, or brings the one that is there up to the schema.
    pub(super) fn prepare(&mut self, db: &Connection) -> Result<()> {
        let table = quote(&self.name);
        db.execute(&format!("CREATE TABLE IF NOT EXISTS {table} ({})", self.definition(0)), [])?;
        self.add_columns(db)?;
        self.index_key(db)
    }

    /// Each column's name and declared type.
    fn existing_columns(&self, db: &Connection) -> Result<Vec<(String, String)>> {
        let mut select = db.prepare("SELECT name, upper(type) FROM pragma_table_info(?)")?;
        Ok(select.query_map([&self.name], |row| row.try_into())?.collect::<Result<_, _>>()?)
    }

    fn add_columns(&mut self, db: &Connection) -> Result<()> {
        let existing = self.existing_columns(db)?;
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
        self.former.retain(|(name, _)| !names.contains(name));
        self.write_statements();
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

    /// The name of an index of this table. One that was renamed has taken it along, and loses it.
    fn free_index_name(&self, db: &Connection, purpose: &str) -> Result<String> {
        let name = format!("_trommel_{purpose}_{}", self.name);
        let sql = "SELECT 1 FROM sqlite_schema WHERE name = ? AND tbl_name <> ? COLLATE NOCASE";
        if db.prepare(sql)?.exists([&name, &self.name])? {
            db.execute(&format!("DROP INDEX {}", quote(&name)), [])?;
        }
        Ok(name)
    }

    /// Keeps one unique index, on the column that this run upserts by.
    fn index_key(&self, db: &Connection) -> Result<()> {
        let index = self.free_index_name(db, "key")?;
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

    /// Lets the rows of an input be found. Most jobs never look for them.
    pub(super) fn index_inputs(&self, db: &Connection) -> Result<()> {
        let (index, table) = (quote(&self.free_index_name(db, "input")?), quote(&self.name));
        db.execute(&format!("CREATE INDEX IF NOT EXISTS {index} ON {table} ({INPUT})"), [])?;
        Ok(())
    }

    /// The columns that records fill, or once did.
    pub(super) fn record_columns(&self) -> Vec<String> {
        let names = self.header.names().iter().chain(self.former.iter().map(|(name, _)| name));
        names.filter(|name| !self.incremental || *name != INPUT).cloned().collect()
    }

    /// Counts the columns `written` among those of a row's record. If that is not known, those with
    /// no type are taken to be.
    pub(super) fn recall_columns(&mut self, db: &Connection, written: &[String]) -> Result<()> {
        let others = self.existing_columns(db)?.into_iter().filter(|(name, ty)| {
            !self.header.names().iter().any(|it| it.eq_ignore_ascii_case(name))
                && if written.is_empty() { ty.is_empty() } else { written.contains(name) }
        });
        self.former = others
            .map(|(name, ty)| (name, (ty == "BOOLEAN").then_some(FieldType::Boolean)))
            .collect();
        Ok(())
    }

    /// Visits the rowid, record and input of each row that meets `condition`, oldest first.
    pub(super) fn each_row(
        &self,
        db: &Connection,
        (condition, parameters): (&str, impl Params),
        mut visit: impl FnMut(i64, &str, Option<&str>) -> Result<()>,
    ) -> Result<()> {
        let types = self.types.iter().copied().map(Some).chain(std::iter::repeat(None));
        let former = self.former.iter().map(|(name, ty)| (name, *ty));
        let columns: Vec<_> = self.header.names().iter().zip(types).chain(former).collect();
        let names: Vec<_> = columns.iter().map(|(name, _)| quote(name)).collect();
        let (names, table) = (names.join(", "), quote(&self.name));
        let sql =
            format!("SELECT {names}, _rowid_ FROM {table} WHERE {condition} ORDER BY _rowid_");
        let mut select = db.prepare_cached(&sql)?;
        let mut rows = select.query(parameters)?;
        while let Some(row) = rows.next()? {
            let (mut record, mut input) = (String::new(), None);
            for (at, (name, ty)) in columns.iter().enumerate() {
                match row.get_ref(at)? {
                    value if Some(at) == self.input_column() => input = value.as_str().ok(),
                    value => record::push_field(&mut record, name, to_json(value, *ty)),
                }
            }
            visit(row.get(columns.len())?, &record::close(record), input)?;
        }
        Ok(())
    }

    /// A value for each column, of which there may now be more.
    pub(super) fn values(
        &mut self,
        db: &Connection,
        input: &str,
        json: &str,
    ) -> Result<Vec<Value>> {
        let width = self.header.names().len();
        let row = self.header.row(json)?;
        if row.len() > width {
            self.add_columns(db)?;
        }
        let cells =
            row.iter().enumerate().map(|(column, cell)| to_sql(cell, self.types.get(column)));
        let mut values = cells.collect::<Result<Vec<_>>>()?;
        if let Some(column) = self.input_column() {
            ensure!(
                row[column].get() == "null",
                "`--incremental` needs the column `{INPUT}` for itself"
            );
            values[column] = input.to_owned().into();
        }
        Ok(values)
    }

    /// Adds a row, or updates the one with its key.
    pub(super) fn upsert(
        &self,
        db: &Connection,
        values: &[Value],
        changes: &mut Changes,
    ) -> Result<()> {
        let run = |sql| db.prepare_cached(sql)?.execute(params_from_iter(values));
        match run(&self.insert)? {
            0 => changes.updated += run(&self.update_by_key)? as u64,
            _ => changes.added += 1,
        }
        Ok(())
    }

    pub(super) fn update(&self, db: &Connection, rowid: i64, mut values: Vec<Value>) -> Result<()> {
        values.push(rowid.into());
        db.prepare_cached(&self.update_by_rowid)?.execute(params_from_iter(values))?;
        Ok(())
    }

    pub(super) fn delete(&self, db: &Connection, rowid: i64) -> Result<()> {
        let sql = format!("DELETE FROM {} WHERE _rowid_ = ?", quote(&self.name));
        db.prepare_cached(&sql)?.execute([rowid])?;
        Ok(())
    }

    /// `None` with a key, as such a table may have no rowids.
    pub(super) fn last_row(&self, db: &Connection) -> Result<Option<u64>> {
        let sql = format!("SELECT max(coalesce(max(_rowid_), 0), 0) FROM {}", quote(&self.name));
        let last = self.key.is_none().then(|| db.query_row(&sql, [], |row| row.get::<_, i64>(0)));
        Ok(last.transpose()?.map(i64::unsigned_abs))
    }

    fn input_column(&self) -> Option<usize> {
        self.incremental.then(|| self.types.len() - 1)
    }

    fn write_statements(&mut self) {
        let (table, names) = (quote(&self.name), self.header.names());
        let columns = self.list(|name, _| Some(name), ", ");
        let values = self.list(|_, value| Some(value), ", ");
        let insert = format!("INSERT INTO {table} ({columns}) VALUES ({values})");
        let update = format!("UPDATE {table} SET ({columns}) = ({values})");
        self.update_by_rowid = format!("{update} WHERE _rowid_ = ?{}", names.len() + 1);
        let Some(key) = self.key else { return self.insert = insert };
        let (key, value) = (quote(&names[key]), key + 1);
        let is_input = |name: &str| self.incremental && name == quote(INPUT);
        let differs = self.list(
            |name, value| (!is_input(&name)).then(|| format!("{name} IS NOT {value}")),
            " OR ",
        );
        self.update_by_key = format!("{update} WHERE {key} = ?{value} AND ({differs})");
        self.insert = format!("{insert} ON CONFLICT ({key}) DO NOTHING");
    }

    /// What `item` makes of each column's quoted name and its parameter.
    fn list(&self, item: impl Fn(String, String) -> Option<String>, separator: &str) -> String {
        let columns = (1..).zip(self.header.names());
        let items = columns.filter_map(|(number, name)| item(quote(name), format!("?{number}")));
        items.collect::<Vec<_>>().join(separator)
    }

    fn definition(&self, column: usize) -> String {
        format!("{} {}", quote(&self.header.names()[column]), self.declared_type(column))
    }

    fn declared_type(&self, column: usize) -> &'static str {
        match self.types.get(column) {
            Some(FieldType::Text | FieldType::Json) => "TEXT",
            Some(FieldType::Integer) => "INTEGER",
            Some(FieldType::Number) => "REAL",
            Some(FieldType::Boolean) => "BOOLEAN",
            // An untyped column keeps each value as it comes.
            None => "",
        }
    }
}
