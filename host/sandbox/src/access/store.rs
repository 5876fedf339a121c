//! What a plugin keeps between calls: an SQLite file of its own, with a quota.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use bytesize::ByteSize;
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior, params};

const VERSION: u32 = 1;
const QUOTA: ByteSize = ByteSize::mib(16);
const PAGE_BYTES: u64 = 4096;
const KEYS_AT_ONCE: u32 = 1000;

/// A store that is opened when it is first used.
pub(super) struct Store {
    /// Without a file it lasts for one call.
    file: Option<PathBuf>,
    connection: Option<Connection>,
}

/// The keys of one name in a [`Store`].
pub(super) struct Bucket<'a> {
    connection: &'a Connection,
    name: &'a str,
}

impl Store {
    pub(super) fn new(file: Option<PathBuf>) -> Self {
        Self { file, connection: None }
    }

    /// Does all of `work` or none of it, while other calls wait.
    pub(super) fn transact<T>(
        &mut self,
        name: &str,
        work: impl FnOnce(Bucket<'_>) -> Result<T>,
    ) -> Result<T> {
        let connection = match &mut self.connection {
            Some(connection) => connection,
            none => none.insert(open(self.file.as_ref()).context("cannot open the store")?),
        };
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let result =
            work(Bucket { connection: &transaction, name }).map_err(|error| {
                match error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) {
                    Some(ErrorCode::DiskFull) => anyhow!("the store is full; its quota is {QUOTA}"),
                    _ => error,
                }
            })?;
        transaction.commit()?;
        Ok(result)
    }
}

fn open(file: Option<&PathBuf>) -> Result<Connection> {
    let connection = match file {
        Some(file) => {
            file.parent().map_or(Ok(()), fs::create_dir_all)?;
            Connection::open(file)?
        }
        None => Connection::open_in_memory()?,
    };
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(version <= VERSION, "a newer trommel wrote it");
    if version < VERSION {
        connection.execute_batch(&format!(
            "PRAGMA page_size = {PAGE_BYTES};
             CREATE TABLE IF NOT EXISTS entries (
                 bucket TEXT, key TEXT, value BLOB NOT NULL, PRIMARY KEY (bucket, key)
             );
             PRAGMA user_version = {VERSION}"
        ))?;
    }
    connection.pragma_update(None, "max_page_count", (QUOTA.0 / PAGE_BYTES) as i64)?;
    Ok(connection)
}

impl Bucket<'_> {
    pub(super) fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT value FROM entries WHERE bucket = ? AND key = ?";
        Ok(self.connection.query_row(sql, [self.name, key], |row| row.get(0)).optional()?)
    }

    pub(super) fn set(&self, key: &str, value: &[u8]) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO entries VALUES (?, ?, ?)";
        Ok(self.connection.execute(sql, params![self.name, key, value]).map(drop)?)
    }

    pub(super) fn delete(&self, key: &str) -> Result<()> {
        let sql = "DELETE FROM entries WHERE bucket = ? AND key = ?";
        Ok(self.connection.execute(sql, [self.name, key]).map(drop)?)
    }

    /// Some keys, and where the next begin.
    pub(super) fn keys(&self, from: u64) -> Result<(Vec<String>, Option<u64>)> {
        let sql = "SELECT key FROM entries WHERE bucket = ? ORDER BY key LIMIT ? OFFSET ?";
        let mut query = self.connection.prepare(sql)?;
        let values = params![self.name, KEYS_AT_ONCE, i64::try_from(from)?];
        let keys = query.query_map(values, |row| row.get(0))?.collect::<Result<Vec<_>, _>>()?;
        let is_full = keys.len() == KEYS_AT_ONCE as usize;
        Ok((keys, is_full.then(|| from + u64::from(KEYS_AT_ONCE))))
    }

    /// A counter is kept as its digits, as other hosts keep it.
    pub(super) fn increment(&self, key: &str, delta: u64) -> Result<u64> {
        let count = match self.get(key)? {
            Some(digits) => str::from_utf8(&digits).ok().and_then(|it| it.parse::<u64>().ok()),
            None => Some(0),
        };
        let count = count.context("the value is not a counter")?;
        let count = count.checked_add(delta).context("the counter would overflow")?;
        self.set(key, count.to_string().as_bytes()).map(|()| count)
    }
}
