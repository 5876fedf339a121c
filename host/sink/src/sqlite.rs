//! Records as rows of a SQLite table, changed only in whole transactions.

use std::time::Duration;

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension};

use crate::lock::Lock;
use crate::replace::Draft;
use crate::table::Table;
use crate::{Checkpoint, Options, Resumed, Sink, record};

/// How long to wait for another program that is using the database.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

/// Lets a checkpoint recognise its table, and notice one restored from an older backup.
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
    pub(crate) fn open(lock: Lock, options: &Options) -> Result<Self> {
        let is_draft = !options.incremental && !lock.target().exists();
        let draft =
            is_draft.then(|| Draft::create(&lock, "draft")).transpose()?.map(|(draft, _)| draft);
        let db = Connection::open(draft.as_ref().map_or(lock.target(), Draft::path))?;
        db.busy_timeout(BUSY_TIMEOUT)?;
        if is_draft {
            db.pragma_update(None, "journal_mode", "MEMORY")?;
        }
        let mut sqlite = Self { db, table: Table::new(options)?, draft, lock };
        sqlite.begin()?;
        let replaces = !options.incremental && options.key.is_none();
        if replaces || !sqlite.table.exists(&sqlite.db)? {
            sqlite.clear()?;
        }
        sqlite.table.prepare(&sqlite.db)?;
        Ok(sqlite)
    }

    fn begin(&self) -> Result<()> {
        if self.db.is_autocommit() {
            self.db.execute_batch("BEGIN IMMEDIATE")?;
        }
        Ok(())
    }

    /// Removes the rows, and with them the progress of incremental runs.
    fn clear(&mut self) -> Result<()> {
        if self.db.table_exists(None, "_trommel_progress")? {
            self.db.execute("DELETE FROM _trommel_progress WHERE name = ?", [self.table.name()])?;
        }
        self.table.clear(&self.db)
    }

    fn progress(&self) -> Result<Option<Checkpoint>> {
        let sql = "SELECT commits, identity FROM _trommel_progress WHERE name = ?";
        Ok(self.db.query_row(sql, [self.table.name()], read_checkpoint).optional()?)
    }
}

impl Sink for Sqlite {
    fn write(&mut self, input: Option<&str>, lines: &[u8]) -> Result<()> {
        self.begin()?;
        if let Some(input) = input {
            self.table.remove_input(&self.db, input)?;
        }
        record::lines(lines)?.try_for_each(|line| self.table.insert(&self.db, input, line))
    }

    fn resume(&mut self, stored: Option<&Checkpoint>) -> Result<Resumed> {
        self.db.execute_batch(PROGRESS)?;
        let continues = stored.zip(self.progress()?).is_some_and(|(stored, found)| {
            found.identity == stored.identity && found.position >= stored.position
        });
        if stored.is_some() && !continues {
            // A new identity, so that the verdict stands if this run dies before it is stored.
            self.db.execute("DELETE FROM _trommel_progress WHERE name = ?", [self.table.name()])?;
        }
        Ok(Resumed {
            starts_over: stored.is_some() && !continues,
            has_other_records: !continues && self.table.has_unclaimed_rows(&self.db)?,
            checkpoint: self.commit()?,
        })
    }

    fn commit(&mut self) -> Result<Checkpoint> {
        self.begin()?;
        let checkpoint = self.db.query_row(
            "INSERT INTO _trommel_progress VALUES (?, hex(randomblob(16)), 0)
             ON CONFLICT DO UPDATE SET commits = commits + 1 RETURNING commits, identity",
            [self.table.name()],
            read_checkpoint,
        )?;
        self.db.execute_batch("COMMIT")?;
        Ok(checkpoint)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        let Self { db, draft, lock, .. } = *self;
        if !db.is_autocommit() {
            db.execute_batch("COMMIT")?;
        }
        drop(db);
        Ok(draft.map_or(Ok(()), |draft| draft.publish(&lock))?)
    }
}

fn read_checkpoint(row: &rusqlite::Row<'_>) -> rusqlite::Result<Checkpoint> {
    Ok(Checkpoint::new(row.get::<_, i64>(0)?.unsigned_abs(), row.get(1)?))
}
