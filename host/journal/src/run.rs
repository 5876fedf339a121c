//! Recording a run.

use std::fmt;
use std::fs::File;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use rusqlite::{Connection, params};
use serde::Serialize;
use serde_json::Value;

use crate::database::edit_strings;
use crate::database::{DAY, now};
use crate::locks::Locks;
use crate::{Event, Journal, Sample, memo};
use trommel_error::Secrets;

/// A run is deleted once it is this old, or once this many have followed it.
const KEPT_DAYS: i64 = 90;
const KEPT_RUNS: i64 = 1000;

/// Counts up from 1 in each journal.
pub type RunId = i64;

/// How a run stands or ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Running,
    /// Exit code 0.
    Done,
    /// Exit code 3: there is output, and something to look at.
    Attention,
    Failed,
    /// Stopped by a signal, or its process is gone.
    Interrupted,
}

impl Status {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Done => "done",
            Self::Attention => "attention",
            Self::Failed => "failed",
            Self::Interrupted => "interrupted",
        }
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let all = [Self::Running, Self::Done, Self::Attention, Self::Failed, Self::Interrupted];
        all.into_iter().find(|status| status.as_str() == text)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A run in progress. Cheap to clone. One that is never finished shows as interrupted.
#[derive(Clone)]
pub struct Run {
    id: RunId,
    journal: Journal,
    state: Arc<State>,
}

struct State {
    secrets: Secrets,
    first_write_error: OnceLock<String>,
    /// Tells other processes that this run is alive.
    _lock: File,
}

impl Journal {
    /// Starts a run of `command`, and prunes old ones. `arguments` are those after the command.
    ///
    /// Credentials among them, and the values of variables named like keys, are kept out of
    /// everything that the run records.
    pub async fn start_run(&self, command: &str, arguments: &[String]) -> Result<Run> {
        let mut secrets = Secrets::in_environment();
        let arguments = serde_json::to_string(&secrets.redact_arguments(arguments))?;
        let (command, locks) = (command.to_owned(), self.locks.clone());
        let start = move |db: &Connection| {
            db.execute(
                "INSERT INTO runs (command, arguments, status, started) VALUES (?, ?, 'running', ?)",
                params![command, arguments, now()],
            )?;
            let id = db.last_insert_rowid();
            // Taken before the row is visible, or the run could be mistaken for dead.
            let lock = locks.wait_for(&lock_name(id))?;
            mark_interrupted(db, &locks)?;
            prune(db, id)?;
            Ok((id, lock))
        };
        let (id, lock) = self.database.transact(start).await?;
        let state = State { secrets, first_write_error: OnceLock::new(), _lock: lock };
        Ok(Run { id, journal: self.clone(), state: Arc::new(state) })
    }
}

impl Run {
    pub fn id(&self) -> RunId {
        self.id
    }

    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    /// Queues `event` and returns at once. If it cannot be written, [`Self::finish`] says so.
    pub fn record(&self, event: Event) {
        let (id, at, state) = (self.id, now(), self.state.clone());
        self.journal.database.send(move |db| {
            let write = || -> Result<usize> {
                let body = scrubbed(event, &state.secrets)?.to_string();
                let sql = "INSERT INTO events (run, at, body) VALUES (?, ?, ?)";
                Ok(db.prepare_cached(sql)?.execute(params![id, at, body])?)
            };
            if let Err(error) = write() {
                state.first_write_error.get_or_init(|| error.to_string());
            }
        });
    }

    /// Ends the run, once all its events are written.
    ///
    /// `report` has the keys of `--report`, plus `fields` (name to fill rate, 0 to 1) and
    /// `input_bytes`; a failed run's has `error`. Any of them may be missing.
    pub async fn finish(&self, status: Status, report: Value) -> Result<()> {
        let (id, state, locks) = (self.id, self.state.clone(), self.journal.locks.clone());
        let report = edit_strings(report, |text| state.secrets.scrub_with_urls(text));
        let finish = move |db: &mut Connection| {
            db.execute(
                "UPDATE runs SET status = ?, finished = ?, report = ? WHERE id = ?",
                params![status.as_str(), now(), report.to_string(), id],
            )?;
            locks.remove(&lock_name(id));
            if let Some(error) = state.first_write_error.get() {
                bail!("part of run {id} was not recorded: {error}");
            }
            Ok(())
        };
        self.journal.database.call(finish).await
    }

    pub(crate) fn secrets(&self) -> &Secrets {
        &self.state.secrets
    }
}

fn scrubbed(mut event: Event, secrets: &Secrets) -> Result<Value> {
    if let Event::Note { message: text }
    | Event::Warning { message: text }
    | Event::Sample(Sample { origin: text, .. }) = &mut event
    {
        secrets.scrub_with_urls(text);
    }
    Ok(edit_strings(serde_json::to_value(event)?, |text| secrets.scrub(text)))
}

fn lock_name(id: RunId) -> String {
    format!("run-{id}")
}

/// Closes the runs whose process is gone, as of their last event.
pub(crate) fn mark_interrupted(db: &Connection, locks: &Locks) -> Result<()> {
    let mut running = db.prepare("SELECT id FROM runs WHERE status = 'running'")?;
    let running: Vec<RunId> = running.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    for id in running {
        if locks.try_take(&lock_name(id))?.is_some() {
            db.execute(
                "UPDATE runs
                 SET status = 'interrupted', finished = (SELECT max(at) FROM events WHERE run = ?1)
                 WHERE id = ?1 AND status = 'running'",
                [id],
            )?;
            locks.remove(&lock_name(id));
        }
    }
    Ok(())
}

fn prune(db: &Connection, newest: RunId) -> Result<()> {
    db.execute(
        "DELETE FROM runs WHERE (id <= ? OR started < ?) AND status != 'running'",
        [newest - KEPT_RUNS, now() - KEPT_DAYS * DAY],
    )?;
    memo::prune(db)
}
