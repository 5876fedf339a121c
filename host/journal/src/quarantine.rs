//! Inputs that gave no records, kept whole with their error.

use anyhow::Result;
use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::HashMap;

use crate::database::Json;
use crate::database::edit_strings;
use crate::{ContentHash, Journal, RunId};
use trommel_error::Secrets;

/// An input and why it failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// Names the input within its job. Failing again replaces the entry.
    pub key: String,
    pub origin: Value,
    /// How its source was cut: `feed`, `page`, `lines` and so on.
    pub source_kind: String,
    pub url: Option<String>,
    pub input: String,
    /// The same for failures with one cause.
    pub error_kind: String,
    pub error: String,
}

impl Failure {
    /// The key and the input stay as they are: a retry needs them.
    pub(crate) fn scrub(&mut self, secrets: &Secrets) {
        self.origin = edit_strings(self.origin.take(), |text| secrets.scrub_with_urls(text));
        for text in self.url.iter_mut().chain([&mut self.error, &mut self.error_kind]) {
            secrets.scrub_with_urls(text);
        }
    }
}

/// An entry of the quarantine.
#[derive(Clone, Debug, Serialize)]
pub struct Quarantined {
    pub id: i64,
    /// The name of its job.
    pub job: String,
    /// The latest run in which it failed.
    pub run: RunId,
    pub dismissed: bool,
    #[serde(flatten)]
    pub failure: Failure,
}

/// Selects the entries that are not dismissed and match every field that is set.
#[derive(Clone, Debug, Default)]
pub struct QuarantineFilter {
    pub id: Option<i64>,
    pub job: Option<String>,
    pub run: Option<RunId>,
    pub error_kind: Option<String>,
}

const MATCHES: &str = "NOT dismissed
    AND (?1 IS NULL OR quarantine.id = ?1)
    AND (?2 IS NULL OR job = (SELECT id FROM jobs WHERE name = ?2))
    AND (?3 IS NULL OR run = ?3)
    AND (?4 IS NULL OR error_kind = ?4)";

impl QuarantineFilter {
    fn parameters(self) -> impl rusqlite::Params {
        (self.id, self.job, self.run, self.error_kind)
    }
}

/// The entries with one kind of error.
#[derive(Clone, Debug, Serialize)]
pub struct QuarantineGroup {
    pub error_kind: String,
    pub count: u32,
    /// The oldest of them.
    pub example: Quarantined,
}

const ENTRIES: &str = "quarantine JOIN jobs ON jobs.id = job";

impl Journal {
    /// The kinds of error in quarantine, most frequent first.
    pub async fn quarantine_groups(
        &self,
        filter: QuarantineFilter,
    ) -> Result<Vec<QuarantineGroup>> {
        let read = move |db: &mut Connection| {
            let mut select = db.prepare(&format!(
                "SELECT quarantine.*, name, count FROM {ENTRIES} JOIN (
                     SELECT min(id) AS first, count(*) AS count FROM quarantine
                     WHERE {MATCHES} GROUP BY error_kind
                 ) ON quarantine.id = first ORDER BY count DESC, first"
            ))?;
            let groups = select.query_map(filter.parameters(), |row| {
                let (error_kind, count) = (row.get("error_kind")?, row.get("count")?);
                Ok(QuarantineGroup { error_kind, count, example: entry(row)? })
            })?;
            Ok(groups.collect::<Result<_, _>>()?)
        };
        self.database.call(read).await
    }

    /// Up to `limit` entries, oldest first.
    pub async fn quarantine(
        &self,
        filter: QuarantineFilter,
        limit: u32,
    ) -> Result<Vec<Quarantined>> {
        let read = move |db: &mut Connection| {
            let mut select = db.prepare(&format!(
                "SELECT quarantine.*, name FROM {ENTRIES}
                 WHERE {MATCHES} ORDER BY quarantine.id LIMIT {limit}"
            ))?;
            Ok(select.query_map(filter.parameters(), entry)?.collect::<Result<_, _>>()?)
        };
        self.database.call(read).await
    }

    /// One entry, dismissed or not.
    pub async fn quarantined(&self, id: i64) -> Result<Option<Quarantined>> {
        let read = move |db: &mut Connection| {
            let sql = format!("SELECT quarantine.*, name FROM {ENTRIES} WHERE quarantine.id = ?");
            Ok(db.prepare(&sql)?.query_map([id], entry)?.next().transpose()?)
        };
        self.database.call(read).await
    }

    /// Hides entries until their input changes, and says how many.
    pub async fn dismiss(&self, filter: QuarantineFilter) -> Result<usize> {
        let sql = format!("UPDATE quarantine SET dismissed = 1 WHERE {MATCHES}");
        self.database.call(move |db| Ok(db.execute(&sql, filter.parameters())?)).await
    }
}

fn entry(row: &Row) -> rusqlite::Result<Quarantined> {
    Ok(Quarantined {
        id: row.get("id")?,
        job: row.get("name")?,
        run: row.get("run")?,
        dismissed: row.get("dismissed")?,
        failure: Failure {
            key: row.get("key")?,
            origin: row.get::<_, Json<_>>("origin")?.0,
            source_kind: row.get("source_kind")?,
            url: row.get("url")?,
            input: row.get("input")?,
            error_kind: row.get("error_kind")?,
            error: row.get("error")?,
        },
    })
}

/// What a run needs to know of an entry, without its input.
#[derive(Clone, Debug)]
pub struct Held {
    pub error_kind: String,
    pub content: ContentHash,
    pub is_dismissed: bool,
    /// Where its input stood among the keyed records of the job.
    pub position: u64,
}

pub(crate) fn held(db: &Connection, job: i64) -> Result<HashMap<String, Held>> {
    let sql = "SELECT key, error_kind, hash, dismissed, position FROM quarantine WHERE job = ?";
    let mut select = db.prepare(sql)?;
    let entries = select.query_map([job], |row| {
        let (key, error_kind, hash, is_dismissed, position): (_, _, _, _, i64) = row.try_into()?;
        let (content, position) = (ContentHash(hash), position.unsigned_abs());
        Ok((key, Held { error_kind, content, is_dismissed, position }))
    })?;
    Ok(entries.collect::<Result<_, _>>()?)
}

/// Adds or replaces entries. One stays dismissed unless its input has changed.
pub(crate) fn hold(
    db: &Connection,
    job: i64,
    run: RunId,
    failures: &[(Failure, u64)],
) -> Result<()> {
    let mut upsert = db.prepare_cached(
        "INSERT INTO quarantine
             (job, key, run, hash, error_kind, error, origin, source_kind, url, input, position)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
         ON CONFLICT DO UPDATE SET
             dismissed = dismissed AND hash = ?4, run = ?3, hash = ?4, error_kind = ?5, error = ?6,
             origin = ?7, source_kind = ?8, url = ?9, input = ?10, position = ?11",
    )?;
    for (Failure { key, origin, source_kind, url, input, error_kind, error }, position) in failures
    {
        let (hash, origin, at) = (ContentHash::of(input).0, origin.to_string(), *position as i64);
        upsert.execute(params![
            job,
            key,
            run,
            hash,
            error_kind,
            error,
            origin,
            source_kind,
            url,
            input,
            at
        ])?;
    }
    Ok(())
}

pub(crate) fn release(db: &Connection, job: i64, keys: &[String]) -> Result<()> {
    let mut delete = db.prepare_cached("DELETE FROM quarantine WHERE job = ? AND key = ?")?;
    for key in keys {
        delete.execute(params![job, key])?;
    }
    Ok(())
}
