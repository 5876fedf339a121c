//! JSON that was expensive to get, kept by key.

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};
use serde_json::Value;

use crate::Journal;
use crate::database::{DAY, Json, now};

/// A value is deleted once it has been neither put nor got for this long.
const KEPT_DAYS: i64 = 90;
/// The namespace of what waits for a person, however long that takes.
pub const PROPOSALS: &str = "proposals";

/// One namespace of keys. Cheap to clone.
#[derive(Clone)]
pub struct Memo {
    journal: Journal,
    namespace: String,
}

impl Journal {
    pub fn memo(&self, namespace: &str) -> Memo {
        Memo { journal: self.clone(), namespace: namespace.to_owned() }
    }
}

impl Memo {
    pub async fn put(&self, key: &str, value: &Value) -> Result<()> {
        let row = (self.namespace.clone(), key.to_owned(), now(), value.to_string());
        let write = move |db: &mut Connection| {
            db.prepare_cached("REPLACE INTO memos VALUES (?, ?, ?, ?)")?.execute(row)?;
            Ok(())
        };
        self.journal.database.call(write).await
    }

    pub async fn get(&self, key: &str) -> Result<Option<Value>> {
        let (namespace, key) = (self.namespace.clone(), key.to_owned());
        let read = move |db: &mut Connection| {
            let found: Option<(i64, Json<Value>)> = db
                .prepare_cached("SELECT used, value FROM memos WHERE namespace = ? AND key = ?")?
                .query_row([&namespace, &key], |row| row.try_into())
                .optional()?;
            let Some((used, Json(value))) = found else { return Ok(None) };
            // Noting every use would turn each read into a write.
            if now() - used > DAY {
                db.prepare_cached("UPDATE memos SET used = ? WHERE namespace = ? AND key = ?")?
                    .execute(params![now(), namespace, key])?;
            }
            Ok(Some(value))
        };
        self.journal.database.call(read).await
    }

    /// Says whether there was a value.
    pub async fn delete(&self, key: &str) -> Result<bool> {
        let row = [self.namespace.clone(), key.to_owned()];
        let sql = "DELETE FROM memos WHERE namespace = ? AND key = ?";
        self.journal.database.call(move |db| Ok(db.execute(sql, row)? > 0)).await
    }

    /// Every key and value, the last one put first.
    pub async fn list(&self) -> Result<Vec<(String, Value)>> {
        let namespace = self.namespace.clone();
        let read = move |db: &mut Connection| {
            let sql = "SELECT key, value FROM memos WHERE namespace = ? ORDER BY rowid DESC";
            let mut select = db.prepare(sql)?;
            let rows =
                select.query_map([namespace], |r| Ok((r.get(0)?, r.get::<_, Json<_>>(1)?.0)))?;
            Ok(rows.collect::<Result<_, _>>()?)
        };
        self.journal.database.call(read).await
    }
}

pub(crate) fn prune(db: &Connection) -> Result<()> {
    db.execute(
        "DELETE FROM memos WHERE used < ? AND namespace != ?",
        params![now() - KEPT_DAYS * DAY, PROPOSALS],
    )?;
    Ok(())
}
