//! A table in a SQLite file.

mod table;
mod values;

use std::time::Duration;

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension};

use self::table::Table;
use crate::database::{Database, INPUT, Rows, VisitRow, quote};
use crate::draft::Draft;
use crate::edits::Edits;
use crate::lock::Lock;
use crate::options::Options;
use crate::sink::Changes;
use crate::table_sink::TableSink;

/// How long to wait for another program that is using the database.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

const PROGRESS: &str = "CREATE TABLE IF NOT EXISTS _trommel_progress (
    name TEXT PRIMARY KEY COLLATE NOCASE, identity TEXT NOT NULL, commits INTEGER NOT NULL)";

pub(crate) struct Sqlite {
    db: Connection,
    table: Table,
    /// Where a plain run builds a database that does not exist yet.
    draft: Option<Draft>,
    lock: Lock,
}

impl Sqlite {
    pub(crate) fn open(lock: Lock, options: &Options) -> Result<TableSink<Self>> {
        let is_draft = !options.incremental && !lock.target().exists();
        let draft = is_draft.then(|| Draft::create(&lock, None)).transpose()?.map(|it| it.0);
        let db = Connection::open(draft.as_ref().map_or(lock.target(), Draft::path))?;
        db.busy_timeout(BUSY_TIMEOUT)?;
        if is_draft {
            db.pragma_update(None, "journal_mode", "MEMORY")?;
        }
        let edits = Edits::beside(lock.target());
        let mut sqlite = Self { db, table: Table::new(options)?, draft, lock };
        sqlite.begin()?;
        let starts_empty = options.replaces() || !sqlite.table.exists(&sqlite.db)?;
        let cleared = starts_empty.then(|| sqlite.clear()).transpose()?;
        sqlite.table.prepare(&sqlite.db)?;
        if options.incremental {
            sqlite.db.execute_batch(PROGRESS)?;
        }
        let cleared = cleared.filter(|_| options.replaces() && !is_draft);
        Ok(TableSink::new(sqlite, options, edits, cleared))
    }

    /// Removes the rows, and with them the progress of incremental runs.
    fn clear(&self) -> Result<u64> {
        if self.db.table_exists(None, "_trommel_progress")? {
            let sql = "DELETE FROM _trommel_progress WHERE name IN (?1, ?1 || '/' || identity)";
            self.db.execute(sql, [self.table.name()])?;
        }
        self.table.clear(&self.db)
    }

    fn number(&self, sql: &str, identity: &str) -> Result<Option<u64>> {
        let number = self.db.query_row(sql, [identity], |row| row.get::<_, i64>(0));
        Ok(number.optional()?.map(i64::unsigned_abs))
    }
}

impl Database for Sqlite {
    fn begin(&mut self) -> Result<()> {
        if self.db.is_autocommit() {
            self.db.execute_batch("BEGIN IMMEDIATE")?;
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        if !self.db.is_autocommit() {
            self.db.execute_batch("COMMIT")?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.commit()?;
        let Some(draft) = self.draft.take() else { return Ok(()) };
        // Windows renames no file that is open.
        self.db = Connection::open_in_memory()?;
        Ok(draft.publish(&self.lock)?)
    }

    fn add(&mut self, input: &str, record: &str, changes: &mut Changes) -> Result<()> {
        let values = self.table.values(&self.db, input, record)?;
        self.table.upsert(&self.db, &values, changes)
    }

    fn update(&mut self, row: i64, input: &str, record: &str) -> Result<()> {
        let values = self.table.values(&self.db, input, record)?;
        self.table.update(&self.db, row, values)
    }

    fn delete(&mut self, row: i64) -> Result<()> {
        self.table.delete(&self.db, row)
    }

    fn each_row(&mut self, rows: Rows<'_>, visit: VisitRow<'_>) -> Result<()> {
        let Self { db, table, .. } = self;
        match rows {
            Rows::After(row) => table.each_row(db, ("_rowid_ > ?", [row]), visit),
            Rows::OfInput(input) => table.each_row(db, (&format!("{INPUT} IS ?"), [input]), visit),
            Rows::WithNull(name) => {
                table.each_row(db, (&format!("{} IS NULL", quote(name)), []), visit)
            }
        }
    }

    fn index_inputs(&mut self) -> Result<()> {
        self.table.index_inputs(&self.db)
    }

    fn last_row(&mut self) -> Result<Option<u64>> {
        self.table.last_row(&self.db)
    }

    fn record_columns(&self) -> Vec<String> {
        self.table.record_columns()
    }

    fn recall_columns(&mut self, written: &[String]) -> Result<()> {
        self.table.recall_columns(&self.db, written)
    }

    fn commits(&mut self, identity: &str) -> Result<Option<u64>> {
        self.number("SELECT commits FROM _trommel_progress WHERE identity = ?", identity)
    }

    fn count_commit(&mut self, identity: &str) -> Result<u64> {
        let next = "UPDATE _trommel_progress SET commits = commits + 1 WHERE identity = ? RETURNING commits";
        let commits = self.number(next, identity)?;
        if commits.is_none() {
            let first = "INSERT INTO _trommel_progress VALUES (?1 || '/' || ?2, ?2, 0)";
            self.db.execute(first, [self.table.name(), identity])?;
        }
        Ok(commits.unwrap_or(0))
    }
}
