//! An extraction's progress across runs.

use std::collections::{HashMap, HashSet};
use std::fs::File;

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};
use serde_json::Value;

use crate::database::Json;
use crate::hash::ContentHash;
use crate::{Failure, Journal, Run, quarantine};

/// What one window changes. It takes effect whole or not at all.
#[derive(Debug, Default)]
pub struct Commit {
    /// Inputs, by key, that need no more work while their content stays the same.
    pub done: Vec<(String, ContentHash)>,
    /// How far each source has been read.
    pub bookmarks: Vec<(String, Value)>,
    /// Where the sink stands. `None` keeps the last one.
    pub checkpoint: Option<Value>,
    pub quarantined: Vec<Failure>,
    /// Keys that leave the quarantine, if they are in it.
    pub resolved: Vec<String>,
}

/// What a commit found.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Committed {
    /// How many of the quarantined inputs a person has dismissed before, with the same content.
    pub already_dismissed: usize,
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
    /// The job called `name`, created if new. `rerun` says how to run it again, replaces what was
    /// said before, and is stored as given: leave credentials out of it.
    pub async fn job(&self, name: &str, rerun: Value) -> Result<Job> {
        let name = name.to_owned();
        let upsert = move |db: &Connection| {
            let sql = "INSERT INTO jobs (name, rerun) VALUES (?1, ?2)
                       ON CONFLICT DO UPDATE SET rerun = ?2 RETURNING id";
            Ok(db.query_row(sql, [name, rerun.to_string()], |row| row.get(0))?)
        };
        Ok(Job { row: self.database.transact(upsert).await?, journal: self.clone() })
    }

    /// What [`Self::job`] was last told about running `name` again.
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

    /// For each key, the hash that its input had when it was done.
    pub async fn hashes(&self, keys: Vec<String>) -> Result<Vec<Option<ContentHash>>> {
        let job = self.row;
        let read = move |db: &mut Connection| {
            let snapshot = db.transaction()?;
            let sql = "SELECT hash FROM done WHERE job = ? AND key = ?";
            let mut select = snapshot.prepare_cached(sql)?;
            let mut hash = |key| select.query_row(params![job, key], |row| row.get(0)).optional();
            keys.into_iter().map(|key| Ok(hash(key)?.map(ContentHash))).collect()
        };
        self.journal.database.call(read).await
    }

    /// The last committed bookmark of each source.
    pub async fn bookmarks(&self) -> Result<HashMap<String, Value>> {
        let job = self.row;
        let read = move |db: &mut Connection| {
            let mut select = db.prepare("SELECT source, position FROM bookmarks WHERE job = ?")?;
            let rows = select.query_map([job], |r| Ok((r.get(0)?, r.get::<_, Json<_>>(1)?.0)))?;
            Ok(rows.collect::<Result<_, _>>()?)
        };
        self.journal.database.call(read).await
    }

    /// The last committed checkpoint of the sink.
    pub async fn checkpoint(&self) -> Result<Option<Value>> {
        let job = self.row;
        let read = move |db: &mut Connection| {
            let sql = "SELECT checkpoint FROM jobs WHERE id = ?";
            let checkpoint: Option<Json<_>> = db.query_row(sql, [job], |row| row.get(0))?;
            Ok(checkpoint.map(|json| json.0))
        };
        self.journal.database.call(read).await
    }

    /// The keys in quarantine, dismissed or not: the only ones worth naming in
    /// [`Commit::resolved`].
    pub async fn quarantined_keys(&self) -> Result<HashSet<String>> {
        let job = self.row;
        let read = move |db: &mut Connection| {
            let mut select = db.prepare("SELECT key FROM quarantine WHERE job = ?")?;
            Ok(select.query_map([job], |row| row.get(0))?.collect::<Result<_, _>>()?)
        };
        self.journal.database.call(read).await
    }

    /// Applies one window of `run`.
    pub async fn commit(&self, run: &Run, mut commit: Commit) -> Result<Committed> {
        commit.quarantined.iter_mut().for_each(|failure| failure.scrub(run.secrets()));
        let (job, run) = (self.row, run.id());
        let write = move |db: &Connection| {
            save_progress(db, job, &commit)?;
            quarantine::release(db, job, &commit.resolved)?;
            let already_dismissed = quarantine::hold(db, job, run, &commit.quarantined)?;
            Ok(Committed { already_dismissed })
        };
        self.journal.database.transact(write).await
    }

    /// Releases what earlier runs quarantined and `run` did not. For a run that saw every input.
    pub async fn resolve_earlier(&self, run: &Run) -> Result<usize> {
        let ids = [self.row, run.id()];
        let sql = "DELETE FROM quarantine WHERE job = ? AND run < ? AND NOT dismissed";
        self.journal.database.call(move |db| Ok(db.execute(sql, ids)?)).await
    }

    /// Forgets all progress. The quarantine stays.
    pub async fn reset(&self) -> Result<()> {
        let job = self.row;
        let forget = move |db: &Connection| {
            db.execute("DELETE FROM done WHERE job = ?", [job])?;
            db.execute("DELETE FROM bookmarks WHERE job = ?", [job])?;
            db.execute("UPDATE jobs SET checkpoint = NULL WHERE id = ?", [job])?;
            Ok(())
        };
        self.journal.database.transact(forget).await
    }
}

fn save_progress(db: &Connection, job: i64, commit: &Commit) -> Result<()> {
    let mut done = db.prepare_cached("REPLACE INTO done VALUES (?, ?, ?)")?;
    for (key, hash) in &commit.done {
        done.execute(params![job, key, hash.0])?;
    }
    let mut bookmark = db.prepare_cached("REPLACE INTO bookmarks VALUES (?, ?, ?)")?;
    for (source, position) in &commit.bookmarks {
        bookmark.execute(params![job, source, position.to_string()])?;
    }
    if let Some(checkpoint) = &commit.checkpoint {
        let mut update = db.prepare_cached("UPDATE jobs SET checkpoint = ? WHERE id = ?")?;
        update.execute(params![checkpoint.to_string(), job])?;
    }
    Ok(())
}
