//! Reading runs back.

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::{Connection, Row};
use serde::Serialize;
use serde_json::Value;

use crate::database::Json;
use crate::run::mark_interrupted;
use crate::{Event, Journal, RunId, Status};

/// A run without its events.
#[derive(Clone, Debug, Serialize)]
pub struct RunSummary {
    pub id: RunId,
    pub command: String,
    pub arguments: Vec<String>,
    pub status: Status,
    pub started: Timestamp,
    pub finished: Option<Timestamp>,
    /// Null until the run has finished.
    pub report: Value,
}

/// An event, and when it was recorded.
#[derive(Clone, Debug, Serialize)]
pub struct TimedEvent {
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

impl Journal {
    /// The latest `limit` runs, newest first.
    pub async fn runs(&self, limit: u32) -> Result<Vec<RunSummary>> {
        self.summaries("ORDER BY id DESC LIMIT ?", limit.into()).await
    }

    pub async fn run(&self, id: RunId) -> Result<Option<RunSummary>> {
        Ok(self.summaries("WHERE id = ?", id).await?.pop())
    }

    /// The events of a run, oldest first.
    pub async fn events(&self, run: RunId) -> Result<Vec<TimedEvent>> {
        let read = move |db: &mut Connection| {
            let event = |row: &Row| {
                let (at, Json(event)) = (row.get(0)?, row.get(1)?);
                Ok(TimedEvent { at: Timestamp::from_millisecond(at)?, event })
            };
            let mut select = db.prepare("SELECT at, body FROM events WHERE run = ? ORDER BY id")?;
            select.query_and_then([run], event)?.collect()
        };
        self.database.call(read).await
    }

    async fn summaries(&self, clause: &'static str, parameter: i64) -> Result<Vec<RunSummary>> {
        let locks = self.locks.clone();
        let read = move |db: &mut Connection| {
            mark_interrupted(db, &locks)?;
            let mut select = db.prepare(&format!("SELECT * FROM runs {clause}"))?;
            select.query_and_then([parameter], summary)?.collect()
        };
        self.database.call(read).await
    }
}

fn summary(row: &Row) -> Result<RunSummary> {
    let status: String = row.get("status")?;
    let finished: Option<i64> = row.get("finished")?;
    Ok(RunSummary {
        id: row.get("id")?,
        command: row.get("command")?,
        arguments: row.get::<_, Json<_>>("arguments")?.0,
        status: Status::parse(&status).with_context(|| format!("unknown status `{status}`"))?,
        started: Timestamp::from_millisecond(row.get("started")?)?,
        finished: finished.map(Timestamp::from_millisecond).transpose()?,
        report: row.get::<_, Json<_>>("report")?.0,
    })
}
