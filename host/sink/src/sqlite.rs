//! Records as rows of a SQLite table, changed only in whole transactions.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension};

use crate::checkpoint::{Checkpoint, Resumed, unique_name};
use crate::draft::Draft;
use crate::edits::Edits;
use crate::identity::fingerprint;
use crate::lock::Lock;
use crate::options::Options;
use crate::sink::{Changes, Sink, Visit};
use crate::table::{INPUT, Table};

/// How long to wait for another program that is using the database.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

/// A row for each job that adds to a table, named `TABLE` or `TABLE/IDENTITY`. It lets a checkpoint
/// recognise its table, and notice one restored from an older backup.
const PROGRESS: &str = "CREATE TABLE IF NOT EXISTS _trommel_progress (
    name TEXT PRIMARY KEY COLLATE NOCASE, identity TEXT NOT NULL, commits INTEGER NOT NULL)";

/// The rowids that have each fingerprint.
type RowsByFingerprint = HashMap<u64, Vec<i64>>;

pub(crate) struct Sqlite {
    db: Connection,
    table: Table,
    /// Each is the input as JSON, a tab and the record.
    edits: Edits,
    /// The fingerprints of the rows whose key is null, once a record's is.
    keyless: Option<HashSet<u64>>,
    /// The rows that no input has, once an input's rows are replaced.
    unclaimed: Option<RowsByFingerprint>,
    identity: String,
    /// The old rows go when the run ends.
    replaces: bool,
    changes: Changes,
    /// Where a plain run builds a database that does not exist yet.
    draft: Option<Draft>,
    lock: Lock,
}

impl Sqlite {
    pub(crate) fn open(lock: Lock, options: &Options) -> Result<Self> {
        let is_draft = !options.incremental && !lock.target().exists();
        let draft = is_draft.then(|| Draft::create(&lock, None)).transpose()?.map(|it| it.0);
        let db = Connection::open(draft.as_ref().map_or(lock.target(), Draft::path))?;
        db.busy_timeout(BUSY_TIMEOUT)?;
        if is_draft {
            db.pragma_update(None, "journal_mode", "MEMORY")?;
        }
        let replaces = !options.incremental && options.key.is_none();
        let mut sqlite = Self {
            db,
            table: Table::new(options)?,
            edits: Edits::beside(lock.target()),
            keyless: None,
            unclaimed: None,
            identity: String::new(),
            replaces: replaces && !is_draft,
            changes: Changes::default(),
            draft,
            lock,
        };
        sqlite.begin()?;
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
            let sql = "DELETE FROM _trommel_progress WHERE name IN (?1, ?1 || '/' || identity)";
            self.db.execute(sql, [self.table.name()])?;
        }
        self.changes.removed += self.table.clear(&self.db)?;
        Ok(())
    }

    fn has_reached(&self, checkpoint: &Checkpoint) -> Result<bool> {
        let sql = "SELECT commits FROM _trommel_progress WHERE identity = ?";
        let commits = self.db.query_row(sql, [&checkpoint.identity], |row| row.get::<_, i64>(0));
        Ok(commits.optional()?.is_some_and(|it| it.unsigned_abs() >= checkpoint.position))
    }

    fn rows_of(&self, input: Option<&str>) -> Result<RowsByFingerprint> {
        let mut rows = RowsByFingerprint::new();
        self.table.each_row(
            &self.db,
            (&format!("{INPUT} IS ?"), [input]),
            |rowid, record, _| {
                rows.entry(fingerprint(record, None)).or_default().push(rowid);
                Ok(())
            },
        )?;
        Ok(rows)
    }

    /// Null equals no key, so without this each run would add such a record once more.
    fn is_new_keyless(&mut self, key: &str, record: &str) -> Result<bool> {
        if self.keyless.is_none() {
            let mut found = HashSet::new();
            self.table.each_row(&self.db, (&format!("{key} IS NULL"), []), |_, record, _| {
                found.insert(fingerprint(record, None));
                Ok(())
            })?;
            self.keyless = Some(found);
        }
        Ok(self.keyless.get_or_insert_default().insert(fingerprint(record, None)))
    }

    fn apply_edits(&mut self) -> Result<()> {
        if self.edits.is_empty() {
            return Ok(());
        }
        // Rows are changed after the scan, which might otherwise meet them twice.
        let (mut pass, mut by_rowid) = (self.edits.pass()?, Vec::new());
        self.table.each_row(&self.db, ("true", []), |rowid, record, _| {
            let old = fingerprint(record, None);
            if let Some(edit) = pass.take(|| old)? {
                self.edits.push(rowid as u64, &edit)?;
                by_rowid.push((rowid, old));
            }
            Ok(())
        })?;
        let mut pass = self.edits.pass()?;
        for (rowid, old) in by_rowid {
            let edit = pass.take(|| rowid as u64)?.unwrap_or_default();
            let (input, record) = edit.split_once('\t').unwrap_or_default();
            if record.is_empty() {
                self.table.delete(&self.db, rowid)?;
                self.changes.removed += 1;
            } else {
                let values =
                    self.table.values(&self.db, &serde_json::from_str::<String>(input)?, record)?;
                self.table.update(&self.db, rowid, values)?;
                self.changes.updated += u64::from(fingerprint(record, None) != old);
            }
        }
        (self.keyless, self.unclaimed) = (None, None);
        Ok(())
    }
}

impl Sink for Sqlite {
    fn add(&mut self, input: &str, lines: &str) -> Result<()> {
        self.begin()?;
        for record in lines.lines() {
            let values = self.table.values(&self.db, input, record)?;
            let null_key = self.table.null_key(&values);
            if null_key.map_or(Ok(true), |key| self.is_new_keyless(&key, record))? {
                self.table.upsert(&self.db, &values, &mut self.changes)?;
            }
        }
        Ok(())
    }

    fn keeps_inputs(&self) -> bool {
        true
    }

    /// A row that is there already stays, with whatever a person has put in it.
    fn replace_input(&mut self, input: &str, former: Option<&str>, lines: &str) -> Result<()> {
        self.begin()?;
        if self.unclaimed.is_none() {
            self.table.index_inputs(&self.db)?;
            self.unclaimed = Some(self.rows_of(None)?);
        }
        let (mut old, mut new) = (self.rows_of(Some(input))?, Vec::new());
        let former = former.filter(|former| *former != input).map(|_| self.rows_of(former));
        let mut former = former.transpose()?.unwrap_or_default();
        for record in lines.lines() {
            let hash = fingerprint(record, None);
            let mut holders =
                [&mut old, &mut former, self.unclaimed.get_or_insert_default()].into_iter();
            let kept = holders.find_map(|rows| rows.get_mut(&hash)?.pop());
            let values = self.table.values(&self.db, input, record)?;
            match kept {
                Some(rowid) => self.table.update(&self.db, rowid, values)?,
                None => new.push(values),
            }
        }
        let gone: Vec<i64> = old.into_values().flatten().collect();
        gone.iter().try_for_each(|rowid| self.table.delete(&self.db, *rowid))?;
        new.iter().try_for_each(|it| self.table.upsert(&self.db, it, &mut Changes::default()))?;
        let updated = gone.len().min(new.len());
        self.changes.updated += updated as u64;
        self.changes.added += (new.len() - updated) as u64;
        self.changes.removed += (gone.len() - updated) as u64;
        Ok(())
    }

    fn supersede(&mut self, old: u64, input: &str, record: &str) -> Result<()> {
        self.begin()?;
        self.edits.push(old, &format!("{}\t{record}", serde_json::to_string(input)?))?;
        if self.edits.is_full() { self.apply_edits() } else { Ok(()) }
    }

    fn scan(&mut self, position: u64, visit: Visit<'_>) -> Result<()> {
        let after = if position == 0 { i64::MIN } else { position as i64 };
        self.table.each_row(&self.db, ("_rowid_ > ?", [after]), |_, row, input| visit(row, input))
    }

    fn resume(
        &mut self,
        done: Option<&Checkpoint>,
        staged: Option<&Checkpoint>,
    ) -> Result<Resumed> {
        self.db.execute_batch(PROGRESS)?;
        let is_staged_done = staged.map_or(Ok(false), |it| self.has_reached(it))?;
        let stored = if is_staged_done { staged } else { done };
        let starts_over = !stored.map_or(Ok(true), |it| self.has_reached(it))?;
        let last = stored.filter(|_| !starts_over);
        self.identity = last.map_or_else(unique_name, |last| last.identity.clone());
        self.table.recall_columns(&self.db, stored.map_or(&[], |it| &it.columns))?;
        let known = last.map_or(Some(0), |last| last.last_row);
        let unaccounted = known.zip(self.table.last_row(&self.db)?).filter(|(old, new)| new > old);
        Ok(Resumed { is_staged_done, starts_over, unaccounted: unaccounted.map(|(old, _)| old) })
    }

    fn prepare(&mut self) -> Result<Checkpoint> {
        self.begin()?;
        self.apply_edits()?;
        let next = "UPDATE _trommel_progress SET commits = commits + 1 WHERE identity = ? RETURNING commits";
        let commits = self.db.query_row(next, [&self.identity], |row| row.get::<_, i64>(0));
        let commits = commits.optional()?;
        if commits.is_none() {
            let first = "INSERT INTO _trommel_progress VALUES (?1 || '/' || ?2, ?2, 0)";
            self.db.execute(first, [self.table.name(), &self.identity])?;
        }
        Ok(Checkpoint {
            last_row: self.table.last_row(&self.db)?,
            columns: self.table.record_columns(),
            ..Checkpoint::new(commits.unwrap_or(0).unsigned_abs(), self.identity.clone())
        })
    }

    fn commit(&mut self) -> Result<()> {
        if !self.db.is_autocommit() {
            self.db.execute_batch("COMMIT")?;
        }
        Ok(())
    }

    fn changes(&self) -> Changes {
        self.changes
    }

    fn would_shrink(&mut self) -> Result<Option<bool>> {
        Ok(self.replaces.then_some(self.changes.added < self.changes.removed))
    }

    fn finish(&mut self) -> Result<()> {
        self.commit()?;
        let Some(draft) = self.draft.take() else { return Ok(()) };
        // Windows renames no file that is open.
        self.db = Connection::open_in_memory()?;
        Ok(draft.publish(&self.lock)?)
    }
}
