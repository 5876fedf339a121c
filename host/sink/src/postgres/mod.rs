//! A table in Postgres, filled by `COPY`.

mod address;
mod connection;
mod copy;
mod table;

use std::pin::pin;

use anyhow::{Result, ensure};
use bytes::Bytes;
use futures::executor::block_on;
use futures::{SinkExt, TryStreamExt};
use trommel_error::Hint;

pub use self::address::PostgresUrl;
use self::connection::Connection;
use self::copy::WRITTEN;
use self::table::{ROW, Table};
use crate::database::{Database, INPUT, Rows, VisitRow, quote};
use crate::edits::Edits;
use crate::options::Options;
use crate::record;
use crate::respelling::Respelling;
use crate::sink::Changes;
use crate::table_sink::TableSink;

/// How much waits for one `COPY`.
const COPY_BYTES: usize = 1 << 20;
/// A B-tree takes 2,704 bytes with its own.
const MAX_KEY_BYTES: usize = 2600;
/// Where rows wait that may update others, in the order of `_order`.
const STAGE: &str = "pg_temp._trommel_stage";

pub(crate) struct Postgres {
    db: Connection,
    table: Table,
    options: Options,
    /// The quoted name of `_trommel_progress`.
    progress: String,
    record_columns: Vec<String>,
    respelling: Option<Respelling>,
    pending: String,
    is_in_transaction: bool,
}

impl Postgres {
    pub(crate) fn open(url: &PostgresUrl, options: &Options) -> Result<TableSink<Self>> {
        let (table, db) = (Table::new(options)?, Connection::open(url)?);
        // The server lets go of a killed run's lock only when that run's last commit is decided.
        db.run("SET lock_timeout = '5s'; SET extra_float_digits = 3")?;
        db.query("SELECT pg_advisory_lock(hashtext('trommel'), hashtext($1))", &[&table.quoted()])
            .map_err(|error| error.context("another run is writing to it"))
            .hint("wait for that run to end, or choose another `--table`")?;
        db.run("SET lock_timeout = '30s'")?;
        let progress = table.beside("_trommel_progress");
        if options.incremental && Table::existing(&db, &progress)?.is_empty() {
            // Jobs for two tables may start at once.
            db.run(&format!(
                "SELECT pg_advisory_xact_lock(hashtext('trommel'), 0);
                CREATE TABLE IF NOT EXISTS {progress} (
                    name text PRIMARY KEY, identity text NOT NULL, commits bigint NOT NULL)"
            ))?;
        }
        let mut postgres = Self {
            record_columns: options.columns.iter().map(|it| it.name.clone()).collect(),
            respelling: Respelling::of(&options.columns),
            options: options.clone(),
            pending: String::new(),
            is_in_transaction: false,
            db,
            table,
            progress,
        };
        let cleared = postgres.prepare_table()?;
        let edits = Edits::beside(&std::env::temp_dir().join("edits"));
        Ok(TableSink::new(postgres, options, edits, cleared))
    }

    /// Says how many rows it has deleted, if the run replaces a table.
    fn prepare_table(&mut self) -> Result<Option<u64>> {
        self.begin()?;
        let Self { db, table, options, progress, .. } = self;
        let (quoted, existing) = (table.quoted(), Table::existing(db, &table.quoted())?);
        if (options.replaces() || existing.is_empty()) && !Table::existing(db, progress)?.is_empty()
        {
            let sql = format!("DELETE FROM {progress} WHERE name = $1::text || '/' || identity");
            db.execute(&sql, &[&table.name])?;
        }
        // Not `TRUNCATE`, so that readers see the old rows until the run ends.
        let clear = || db.execute(&format!("DELETE FROM {quoted}"), &[]);
        let cleared = (options.replaces() && !existing.is_empty()).then(clear).transpose()?;
        table.prepare(db, &existing, options)?;
        if !options.replaces() {
            let columns = Table::list(&table.columns, "");
            db.run(&format!(
                "CREATE TABLE {STAGE} AS SELECT {columns} FROM {quoted} WITH NO DATA;
                ALTER TABLE {STAGE} ADD _order bigserial"
            ))?;
        }
        Ok(cleared)
    }

    fn line(&self, input: &str, record: &str) -> Result<String> {
        if let Some(key) = self.options.key.as_ref().filter(|_| record.len() > MAX_KEY_BYTES) {
            let fields = record::fields(record)?;
            let fits = fields.iter().all(|it| it.0 != *key || it.1.get().len() <= MAX_KEY_BYTES);
            ensure!(fits, "its key `{key}` is longer than {MAX_KEY_BYTES} bytes");
        }
        let mut cells = copy::cells(&self.options.columns, record)?;
        cells.push(copy::escape(input));
        Ok(cells[..self.table.columns.len()].join("\t") + "\n")
    }

    fn copy(&self, into: &str, lines: String) -> Result<u64> {
        let sql = format!("COPY {into} ({}) FROM STDIN", Table::list(&self.table.columns, ""));
        block_on(async {
            let mut sink = pin!(self.db.0.copy_in(&sql).await?);
            sink.send(Bytes::from(lines)).await?;
            Ok(sink.finish().await?)
        })
    }

    /// Of the rows that share a `key` the last counts, and it changes a row only if it differs.
    fn upsert(&self, key: &str, lines: String, changes: &mut Changes) -> Result<()> {
        self.copy(STAGE, lines)?;
        let (table, key, all) = (self.table.quoted(), quote(key), &self.table.columns);
        let fields = &all[..self.options.columns.len()];
        let [columns, new] = ["", "excluded."].map(|it| Table::list(all, it));
        let [old_fields, new_fields] = ["was.", "excluded."].map(|it| Table::list(fields, it));
        let sql = format!(
            "WITH latest AS (
                SELECT DISTINCT ON ({key}, CASE WHEN {key} IS NULL THEN _order END) * FROM {STAGE}
                ORDER BY {key}, CASE WHEN {key} IS NULL THEN _order END, _order DESC
            ), written AS (
                INSERT INTO {table} AS was ({columns}) SELECT {columns} FROM latest ORDER BY _order
                ON CONFLICT ({key}) DO UPDATE SET ({columns}) = ROW({new})
                WHERE ROW({old_fields}) IS DISTINCT FROM ROW({new_fields})
                RETURNING xmax = 0 AS is_new
            ) SELECT count(*) FILTER (WHERE is_new), count(*) FILTER (WHERE NOT is_new) FROM written"
        );
        for row in self.db.query(&sql, &[])? {
            changes.added += row.get::<_, i64>(0).unsigned_abs();
            changes.updated += row.get::<_, i64>(1).unsigned_abs();
        }
        self.db.run(&format!("TRUNCATE {STAGE}"))
    }
}

impl Database for Postgres {
    fn begin(&mut self) -> Result<()> {
        let was_open = std::mem::replace(&mut self.is_in_transaction, true);
        if was_open { Ok(()) } else { self.db.run("BEGIN") }
    }

    fn commit(&mut self) -> Result<()> {
        let was_open = std::mem::take(&mut self.is_in_transaction);
        if was_open { self.db.run("COMMIT") } else { Ok(()) }
    }

    fn check(&self, record: &str) -> Result<()> {
        self.line("", record).map(drop)
    }

    fn respelling(&self) -> Option<&Respelling> {
        self.respelling.as_ref()
    }

    fn add(&mut self, input: &str, record: &str, changes: &mut Changes) -> Result<()> {
        self.pending += &self.line(input, record)?;
        if self.pending.len() >= COPY_BYTES { self.flush(changes) } else { Ok(()) }
    }

    fn flush(&mut self, changes: &mut Changes) -> Result<()> {
        let lines = std::mem::take(&mut self.pending);
        match &self.options.key {
            _ if lines.is_empty() => {}
            Some(key) => self.upsert(key, lines, changes)?,
            None => changes.added += self.copy(&self.table.quoted(), lines)?,
        }
        Ok(())
    }

    fn update(&mut self, row: i64, input: &str, record: &str) -> Result<()> {
        self.copy(STAGE, self.line(input, record)?)?;
        let (table, columns) = (self.table.quoted(), Table::list(&self.table.columns, ""));
        self.db.run(&format!(
            "UPDATE {table} SET ({columns}) = (SELECT {columns} FROM {STAGE}) WHERE {ROW} = {row};
            TRUNCATE {STAGE}"
        ))
    }

    fn delete(&mut self, row: i64) -> Result<()> {
        self.db.run(&format!("DELETE FROM {} WHERE {ROW} = {row}", self.table.quoted()))
    }

    fn each_row(&mut self, rows: Rows<'_>, visit: VisitRow<'_>) -> Result<()> {
        let (condition, parameter) = match rows {
            Rows::After(row) => (format!("{ROW} > {row}"), None),
            Rows::OfInput(None) => (format!("{INPUT} IS NULL"), None),
            Rows::OfInput(Some(input)) => {
                (format!("{INPUT} = $1"), Some(input.replace('\0', "\u{fffd}")))
            }
            Rows::WithNull(name) => (format!("{} IS NULL", quote(name)), None),
        };
        let (row, input) =
            if self.options.incremental { (ROW, INPUT) } else { ("0::bigint", "NULL") };
        let sql = format!(
            "SELECT {row}, {input}::text, to_json(t.*)::text, {WRITTEN} FROM {} t WHERE {condition} ORDER BY 1",
            self.table.quoted()
        );
        let mut found = pin!(block_on(self.db.0.query_raw(&sql, parameter))?);
        while let Some(row) = block_on(found.try_next())? {
            let (json, written) = (row.try_get(2)?, row.try_get(3)?);
            let record = copy::record_of(&self.record_columns, json, written, self.respelling())?;
            visit(row.try_get(0)?, &record, row.try_get(1)?)?;
        }
        Ok(())
    }

    fn index_inputs(&mut self) -> Result<()> {
        let (index, table) = (self.table.free_index_name(&self.db, "input")?, self.table.quoted());
        // A B-tree refuses a long URL.
        self.db.run(&format!("CREATE INDEX IF NOT EXISTS {index} ON {table} USING hash ({INPUT})"))
    }

    fn last_row(&mut self) -> Result<Option<u64>> {
        let sql = format!("SELECT coalesce(max({ROW}), 0) FROM {}", self.table.quoted());
        if self.options.key.is_none() { self.db.number(&sql, &[]) } else { Ok(None) }
    }

    fn record_columns(&self) -> Vec<String> {
        self.record_columns.clone()
    }

    fn recall_columns(&mut self, written: &[String]) -> Result<()> {
        let former = written.iter().filter(|it| !self.record_columns.contains(it));
        self.record_columns.extend(former.cloned().collect::<Vec<_>>());
        Ok(())
    }

    fn commits(&mut self, identity: &str) -> Result<Option<u64>> {
        let sql = format!("SELECT commits FROM {} WHERE identity = $1", self.progress);
        self.db.number(&sql, &[&identity])
    }

    fn count_commit(&mut self, identity: &str) -> Result<u64> {
        let sql = format!(
            "INSERT INTO {} AS was VALUES ($1::text || '/' || $2::text, $2, 0)
            ON CONFLICT (name) DO UPDATE SET commits = was.commits + 1 RETURNING commits",
            self.progress
        );
        Ok(self.db.number(&sql, &[&self.table.name, &identity])?.unwrap_or(0))
    }
}
