//! An extraction's progress across runs.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::database::Json;
use crate::hash::ContentHash;
use crate::hash_log::{Extent, HashLog};
use crate::quarantine::{self, Failure, Held};
use crate::{Journal, Run, RunId};

/// A step of a job. It takes effect whole or not at all.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Commit {
    /// All that the job knew goes first.
    pub starts_over: bool,
    /// By key. `None` forgets one.
    pub done: Vec<(String, Option<Done>)>,
    /// The key that each alias stands for. `None` forgets one.
    pub aliases: Vec<(String, Option<String>)>,
    /// By name.
    pub bookmarks: HashMap<String, Value>,
    /// Where the sink stands, and what else the job keeps. `None` leaves what is stored.
    pub checkpoint: Option<Value>,
    pub progress: Option<Value>,
    /// Keys that leave the quarantine, before those below enter it with their positions.
    pub resolved: Vec<String>,
    pub quarantined: Vec<(Failure, u64)>,
    /// The run that made it.
    pub run: RunId,
}

/// An entry or page that needs no more work while its content stays the same.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Done {
    pub content: ContentHash,
    /// Of the text of the records that it last gave.
    pub records: Option<ContentHash>,
    pub fingerprints: Vec<u64>,
}

/// What the last commit left.
#[derive(Debug)]
pub struct Stored {
    pub checkpoint: Option<Value>,
    pub progress: Option<Value>,
    /// A commit that may or may not have reached the output.
    pub staged: Option<Commit>,
}

/// An extraction that may be run many times. Cheap to clone.
#[derive(Clone)]
pub struct Job {
    row: i64,
    journal: Journal,
}

/// Keeps other processes out of a job until it is dropped.
#[must_use]
pub struct JobLock {
    _file: File,
}

impl Journal {
    /// The job called `name`, created if new.
    pub async fn job(&self, name: &str) -> Result<Job> {
        let name = name.to_owned();
        let upsert = move |db: &Connection| {
            let sql = "INSERT INTO jobs (name, rerun) VALUES (?, 'null')
                       ON CONFLICT DO UPDATE SET name = name RETURNING id";
            Ok(db.query_row(sql, [name], |row| row.get(0))?)
        };
        Ok(Job { row: self.database.transact(upsert).await?, journal: self.clone() })
    }

    /// What [`Job::describe`] was last told about running `name` again.
    ///
    /// The journal lies in the working folder, so this is no more trusted than any file there.
    pub async fn rerun(&self, name: &str) -> Result<Option<Value>> {
        let name = name.to_owned();
        let read = move |db: &mut Connection| {
            let rerun = db.query_row("SELECT rerun FROM jobs WHERE name = ?", [name], |r| r.get(0));
            Ok(rerun.optional()?.map(|Json(rerun)| rerun))
        };
        self.database.call(read).await
    }
}

impl Job {
    /// `None` when another run holds the job.
    pub fn try_lock(&self) -> Result<Option<JobLock>> {
        let file = self.journal.locks.try_take(&format!("job-{}", self.row))?;
        Ok(file.map(|file| JobLock { _file: file }))
    }

    /// Says how to run the job again. It is stored as given: leave credentials out of it.
    pub async fn describe(&self, rerun: Value) -> Result<()> {
        let (row, sql) = ((rerun.to_string(), self.row), "UPDATE jobs SET rerun = ? WHERE id = ?");
        self.journal.database.call(move |db| Ok(db.execute(sql, row).map(drop)?)).await
    }

    pub async fn stored(&self) -> Result<Stored> {
        let job = self.row;
        let read = move |db: &mut Connection| {
            let sql = "SELECT checkpoint, progress, staged FROM jobs WHERE id = ?";
            let (checkpoint, progress, staged): (
                Option<Json<_>>,
                Option<Json<_>>,
                Option<Json<_>>,
            ) = db.query_row(sql, [job], |row| row.try_into())?;
            Ok(Stored {
                checkpoint: checkpoint.map(|it| it.0),
                progress: progress.map(|it| it.0),
                staged: staged.map(|it| it.0),
            })
        };
        self.journal.database.call(read).await
    }

    pub fn hash_log(&self, extent: Extent) -> HashLog {
        HashLog::new(self.folder().join(self.row.to_string()), extent)
    }

    /// Where the job may keep temporary files.
    pub fn folder(&self) -> &Path {
        &self.journal.jobs
    }

    pub async fn done(&self, keys: Vec<String>) -> Result<Vec<Option<Done>>> {
        let sql = "SELECT hash, records, fingerprints FROM done WHERE job = ? AND key = ?";
        self.look_up(sql, keys, |row| {
            let (content, records, Json(fingerprints)): (_, Option<_>, _) = row.try_into()?;
            Ok(Done {
                content: ContentHash(content),
                records: records.map(ContentHash),
                fingerprints,
            })
        })
        .await
    }

    /// The key that each of `aliases` stands for.
    pub async fn keys(&self, aliases: Vec<String>) -> Result<Vec<Option<String>>> {
        self.look_up("SELECT key FROM aliases WHERE job = ? AND alias = ?", aliases, |row| {
            row.get(0)
        })
        .await
    }

    /// Some of the keys that are done and sort after `key`, in order. None means that there are no more.
    pub async fn keys_after(&self, key: String) -> Result<Vec<String>> {
        let job = self.row;
        let read = move |db: &mut Connection| {
            let sql = "SELECT key FROM done WHERE job = ? AND key > ? ORDER BY key LIMIT 50000";
            let mut select = db.prepare(sql)?;
            Ok(select.query_map(params![job, key], |row| row.get(0))?.collect::<Result<_, _>>()?)
        };
        self.journal.database.call(read).await
    }

    pub async fn bookmarks(&self) -> Result<Vec<Value>> {
        let job = self.row;
        let read = move |db: &mut Connection| {
            let mut select = db.prepare("SELECT position FROM bookmarks WHERE job = ?")?;
            let rows = select.query_map([job], |row| Ok(row.get::<_, Json<_>>(0)?.0))?;
            Ok(rows.collect::<Result<_, _>>()?)
        };
        self.journal.database.call(read).await
    }

    /// What is in quarantine, dismissed or not, by key.
    pub async fn held(&self) -> Result<HashMap<String, Held>> {
        let job = self.row;
        self.journal.database.call(move |db| quarantine::held(db, job)).await
    }

    /// Keeps `commit` for the next run to settle, should this one die before it calls
    /// [`Self::commit`].
    pub async fn stage(&self, run: &Run, commit: &mut Commit) -> Result<()> {
        commit.seal(run);
        let row = (serde_json::to_string(commit)?, self.row);
        let sql = "UPDATE jobs SET staged = ? WHERE id = ?";
        self.journal.database.call(move |db| Ok(db.execute(sql, row).map(drop)?)).await
    }

    /// Applies `commit`, and drops any that is staged.
    pub async fn commit(&self, run: &Run, mut commit: Commit) -> Result<()> {
        commit.seal(run);
        let job = self.row;
        let write = move |db: &Connection| {
            save_progress(db, job, &commit)?;
            quarantine::release(db, job, &commit.resolved)?;
            quarantine::hold(db, job, commit.run, &commit.quarantined)
        };
        self.journal.database.transact(write).await
    }

    /// Releases what earlier runs quarantined and `run` did not. For a run that saw every input.
    pub async fn resolve_earlier(&self, run: &Run) -> Result<usize> {
        let ids = [self.row, run.id()];
        let sql = "DELETE FROM quarantine WHERE job = ? AND run < ? AND NOT dismissed";
        self.journal.database.call(move |db| Ok(db.execute(sql, ids)?)).await
    }

    async fn look_up<T: Send + 'static>(
        &self,
        sql: &'static str,
        names: Vec<String>,
        read: fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<Option<T>>> {
        let job = self.row;
        let read = move |db: &mut Connection| {
            let snapshot = db.transaction()?;
            let mut select = snapshot.prepare_cached(sql)?;
            names
                .iter()
                .map(|it| Ok(select.query_row(params![job, it], read).optional()?))
                .collect()
        };
        self.journal.database.call(read).await
    }
}

impl Commit {
    /// Makes it the work of `run`, without that one's credentials, unless it is a run's already.
    fn seal(&mut self, run: &Run) {
        if self.run == 0 {
            self.run = run.id();
            self.quarantined.iter_mut().for_each(|(failure, _)| failure.scrub(run.secrets()));
        }
    }
}

fn save_progress(db: &Connection, job: i64, commit: &Commit) -> Result<()> {
    let execute = |sql, row: &[&dyn rusqlite::ToSql]| db.prepare_cached(sql)?.execute(row);
    if commit.starts_over {
        for table in ["done", "aliases", "bookmarks", "quarantine"] {
            db.execute(&format!("DELETE FROM {table} WHERE job = ?"), [job])?;
        }
    }
    for (key, done) in &commit.done {
        match done {
            Some(Done { content, records, fingerprints }) => {
                let (records, fingerprints) =
                    (records.map(|it| it.0), serde_json::to_string(fingerprints)?);
                execute(
                    "REPLACE INTO done VALUES (?, ?, ?, ?, ?)",
                    params![job, key, content.0, records, fingerprints],
                )?
            }
            None => execute("DELETE FROM done WHERE job = ? AND key = ?", params![job, key])?,
        };
    }
    for (alias, key) in &commit.aliases {
        match key {
            Some(key) => {
                execute("REPLACE INTO aliases VALUES (?, ?, ?)", params![job, alias, key])?
            }
            None => {
                execute("DELETE FROM aliases WHERE job = ? AND alias = ?", params![job, alias])?
            }
        };
    }
    for (name, position) in &commit.bookmarks {
        execute(
            "REPLACE INTO bookmarks VALUES (?, ?, ?)",
            params![job, name, position.to_string()],
        )?;
    }
    let [checkpoint, progress] =
        [&commit.checkpoint, &commit.progress].map(|it| it.as_ref().map(Value::to_string));
    let sql =
        "UPDATE jobs SET checkpoint = coalesce(?, checkpoint), progress = coalesce(?, progress),
               staged = NULL WHERE id = ?";
    execute(sql, params![checkpoint, progress, job])?;
    Ok(())
}
