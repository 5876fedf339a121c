//! The SQLite file: its format, and the one thread that talks to it.

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use rusqlite::config::DbConfig;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::oneshot;
use trommel_error::{ErrorKind, hinted, of_kind};

use crate::locks::Locks;

/// Step N takes the format from version N to N + 1. A released step is never edited.
const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];

/// How long to wait for another process's transaction. Those last milliseconds.
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);

type Request = Box<dyn FnOnce(&mut Connection) + Send>;

pub(crate) struct Database {
    path: PathBuf,
    // Fields drop in order: the queue closes, and then the thread is waited for.
    requests: mpsc::Sender<Request>,
    _thread: JoinOnDrop,
}

struct JoinOnDrop(Option<JoinHandle<()>>);

impl Drop for JoinOnDrop {
    fn drop(&mut self) {
        if let Some(thread) = self.0.take() {
            // A panic there was already reported to whoever was waiting for an answer.
            let _ = thread.join();
        }
    }
}

impl Database {
    pub(crate) fn open(path: PathBuf, locks: &Locks) -> Result<Self> {
        let mut connection = connect(&path, locks).map_err(|error| explain(error, &path))?;
        let (requests, queue) = mpsc::channel::<Request>();
        let serve = move || queue.into_iter().for_each(|request| request(&mut connection));
        let thread = thread::Builder::new().name("journal".into()).spawn(serve)?;
        Ok(Self { path, requests, _thread: JoinOnDrop(Some(thread)) })
    }

    /// Queues `request` without waiting for it.
    pub(crate) fn send(&self, request: impl FnOnce(&mut Connection) + Send + 'static) {
        // If the thread is gone, the next awaited request says so.
        let _ = self.requests.send(Box::new(request));
    }

    /// Runs `work` after everything queued before it. Each statement is its own transaction.
    pub(crate) async fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        self.send(move |connection| drop(reply.send(work(connection))));
        let result = answer.await.context("the journal's thread has stopped")?;
        result.map_err(|error| explain(error, &self.path))
    }

    /// Like [`Self::call`], but all of `work` takes effect or none of it.
    pub(crate) async fn transact<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.call(|connection| atomically(connection, work)).await
    }
}

fn atomically<T>(
    connection: &mut Connection,
    work: impl FnOnce(&Connection) -> Result<T>,
) -> Result<T> {
    // A deferred transaction that starts writing fails at once when another process has written.
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let result = work(&transaction)?;
    transaction.commit()?;
    Ok(result)
}

fn connect(path: &Path, locks: &Locks) -> Result<Connection> {
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    // A short run then never waits for the disk. The log is folded in once it has grown instead,
    // and is kept small because each process that opens the journal reads it.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.execute_batch(
        "PRAGMA synchronous = NORMAL;
         PRAGMA wal_autocheckpoint = 256;
         PRAGMA journal_size_limit = 2097152;
         PRAGMA foreign_keys = ON;
         PRAGMA trusted_schema = OFF;",
    )?;
    if !pending_migrations(&connection)?.is_empty() {
        // SQLite does not wait for other processes while it changes the journal mode.
        let _alone = locks.wait_for("setup")?;
        connection.execute_batch("PRAGMA journal_mode = WAL")?;
        atomically(&mut connection, migrate)?;
    }
    Ok(connection)
}

fn migrate(connection: &Connection) -> Result<()> {
    for step in pending_migrations(connection)? {
        connection.execute_batch(step)?;
    }
    Ok(connection.execute_batch(&format!("PRAGMA user_version = {}", MIGRATIONS.len()))?)
}

fn pending_migrations(connection: &Connection) -> Result<&'static [&'static str]> {
    let version: u32 = connection.query_row("PRAGMA user_version", [], |row| row.get(0))?;
    MIGRATIONS.get(version as usize..).ok_or_else(|| {
        let known = MIGRATIONS.len();
        let error = anyhow!("it has format {version}, and this trommel reads up to format {known}");
        hinted(error, "a newer trommel wrote it; upgrade this one")
    })
}

fn explain(error: anyhow::Error, path: &Path) -> anyhow::Error {
    let code = error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
    // SQLite's errors repeat themselves as their own cause.
    let error = if code.is_some() { anyhow!("{error}") } else { error };
    let error = error.context(format!("cannot use the journal `{}`", path.display()));
    let error = of_kind(ErrorKind::Journal)(error);
    match code {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => hinted(
            error,
            "move `.trommel` aside to start a new journal; `--incremental` jobs then read their sources again",
        ),
        _ => error,
    }
}

/// A column that holds JSON text.
pub(crate) struct Json<T>(pub T);

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let parsed = serde_json::from_str(value.as_str()?);
        parsed.map(Json).map_err(|error| FromSqlError::Other(error.into()))
    }
}

/// The time, as the journal stores it.
pub(crate) fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

pub(crate) const DAY: i64 = 24 * 60 * 60 * 1000;

/// `value`, with `edit` applied to each string in it.
pub(crate) fn edit_strings(mut value: Value, edit: impl Fn(&mut String)) -> Value {
    let mut pending = vec![&mut value];
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => edit(text),
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => pending.extend(members.values_mut()),
            _ => {}
        }
    }
    value
}
