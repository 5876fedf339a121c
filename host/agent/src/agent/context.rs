//! What the steps of one agent share.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::Result;
use serde_json::Value;
use trommel_journal::{Attempt, Event};
use trommel_model::{Submission, Verdict, find_json};
use trommel_toolbox::{Component, Listing};

use super::setup::Setup;

/// What the calls of a step share.
pub(super) struct Context {
    pub setup: Setup,
    pub system: String,
    pub session: Mutex<State>,
}

/// What lasts as long as the process, and is not resumed.
#[derive(Default)]
pub(super) struct State {
    pub warnings: HashSet<String>,
    /// The operator is not asked twice.
    pub declined: HashSet<String>,
    pub written: Vec<Written>,
}

/// A tool that compiled and passed its trial.
pub(super) struct Written {
    pub code: String,
    pub component: Component,
    /// What it gave for the example.
    pub result: Value,
}

impl Context {
    pub(super) async fn review(&self, proposal: Submission) -> Result<Verdict<String>> {
        let started = Instant::now();
        let verdict = self.verdict(&proposal).await?;
        if self.setup.checks_answers() {
            self.record_attempt("answer", "", &proposal, &verdict, started);
        }
        Ok(verdict)
    }

    pub(super) async fn verdict(&self, proposal: &Submission) -> Result<Verdict<String>> {
        let mut text = proposal.text.trim_end().to_owned();
        if text.is_empty() {
            return Ok(Verdict::fail("Your reply was empty. Call a tool or give your answer."));
        }
        if let Some(schema) = &self.setup.schema {
            let checked = find_json(&text).and_then(|value| {
                schema
                    .check_value(value)
                    .map_err(|why| format!("The answer breaks the schema:\n{why}"))
            });
            match checked {
                Ok(value) => text = value.to_string(),
                Err(feedback) => return Ok(Verdict::fail(feedback)),
            }
        }
        match &self.setup.check {
            Some(check) => check.check(Submission { text, attempt: proposal.attempt }).await,
            None => Ok(Verdict::Pass(text)),
        }
    }

    pub(super) fn record_attempt<T>(
        &self,
        purpose: &str,
        language: &str,
        proposal: &Submission,
        verdict: &Verdict<T>,
        started: Instant,
    ) {
        let feedback = match verdict {
            Verdict::Pass(_) => None,
            Verdict::Fail(feedback) => Some(feedback.text.clone()),
        };
        self.setup.run.record(Event::Attempt(Attempt {
            purpose: purpose.into(),
            number: proposal.attempt,
            language: language.into(),
            code: proposal.text.clone(),
            passed: feedback.is_none(),
            feedback: feedback.unwrap_or_default(),
            duration: started.elapsed(),
        }));
    }

    /// The tools as of now. Whatever is new among their warnings goes to the operator.
    pub(super) async fn listing(&self) -> Result<Listing> {
        let listing = self.setup.toolbox.list().await?;
        listing.warnings.iter().cloned().chain(listing.exposure()).for_each(|it| self.warn(it));
        Ok(listing)
    }

    pub(super) fn note(&self, message: String) {
        self.setup.operator.note(&message);
        self.setup.run.record(Event::Note { message });
    }

    pub(super) fn warn(&self, message: String) {
        if self.session().warnings.insert(message.clone()) {
            self.setup.operator.warn(&message);
            self.setup.run.record(Event::Warning { message });
        }
    }

    pub(super) fn session(&self) -> MutexGuard<'_, State> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
