//! The agent: a model that works on a task by calling tools until it can answer.

mod calls;
mod failures;
mod fit;
mod memory;
mod menu;
mod pages;
mod setup;
mod steps;
mod write_tool;

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::{Result, anyhow};
use trommel_error::{counted, hinted};
use trommel_journal::{Attempt, Event};
use trommel_model::{End, Error, Proposal, Verdict, find_json, repair};

use self::memory::Conversation;
pub use self::setup::{AnswerCheck, Bounds, Operator, Setup};
use self::steps::Steps;
use self::write_tool::Written;
use crate::toolbox::Listing;

/// One conversation with a model that has tools.
pub struct Agent {
    context: Context,
    conversation: Conversation,
}

/// What the agent came up with.
pub struct Answer {
    pub text: String,
    /// What is still wrong with it, if no try passed the checks.
    pub findings: Option<String>,
}

/// What the calls of a step share.
struct Context {
    setup: Setup,
    system: String,
    session: Mutex<Session>,
}

/// What lasts as long as the process, and is not resumed.
#[derive(Default)]
struct Session {
    warnings: HashSet<String>,
    /// The operator is not asked twice.
    declined: HashSet<String>,
    written: Vec<Written>,
}

impl Agent {
    pub fn new(setup: Setup) -> Self {
        let today = jiff::Timestamp::now().strftime("%F");
        let system = format!(include_str!("prompts/system.txt"), today = today);
        let system = format!("{system}\n{}", setup.instructions).trim_end().to_owned();
        let context = Context { setup, system, session: Mutex::default() };
        Self { context, conversation: Conversation::default() }
    }

    /// Takes up the last conversation that the journal holds.
    pub async fn resume(setup: Setup) -> Result<Self> {
        let conversation = Conversation::load(setup.run.journal()).await?;
        Ok(Self { conversation, ..Self::new(setup) })
    }

    /// Works on `message` until there is an answer. After an error the conversation can go on.
    pub async fn ask(&mut self, message: &str) -> Result<Answer> {
        let context = &self.context;
        let tries = context.setup.bounds.tries;
        let before = self.conversation.clone();
        let mut steps = Steps::begin(context, &mut self.conversation, message).await?;
        let repaired = repair(&mut steps, |proposal| context.review(proposal), tries).await;
        let best = repaired.best().filter(|best| !best.text.is_empty()).cloned();
        match (repaired.end, best) {
            (End::Passed(text), _) => Ok(Answer { text, findings: None }),
            (End::OutOfTries, Some(best)) => {
                Ok(Answer { text: best.text, findings: best.feedback.map(|it| it.text) })
            }
            (End::OutOfTries, None) => Err(hinted(
                anyhow!("the model gave no whole answer in {}", counted(tries, "attempt")),
                "if its replies were cut off, raise `max_output_tokens` in `config.toml`",
            )),
            (End::Stopped(error), _) => {
                // Left in the history, what was refused would get every later message refused too.
                if matches!(Error::of(&error), Some(Error::Refused(_))) {
                    self.conversation = before;
                    self.conversation.save(context.setup.run.journal()).await?;
                }
                Err(error)
            }
        }
    }

    /// Ends the session, and offers the operator the tools that were written in it.
    pub async fn finish(self) {
        self.context.offer_written_tools().await;
    }
}

impl Context {
    async fn review(&self, proposal: Proposal) -> Result<Verdict<String>> {
        let started = Instant::now();
        let verdict = self.verdict(&proposal).await?;
        if self.setup.checks_answers() {
            self.record_attempt("answer", "", &proposal, &verdict, started);
        }
        Ok(verdict)
    }

    async fn verdict(&self, proposal: &Proposal) -> Result<Verdict<String>> {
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
            Some(check) => check.check(Proposal { text, attempt: proposal.attempt }).await,
            None => Ok(Verdict::Pass(text)),
        }
    }

    fn record_attempt<T>(
        &self,
        purpose: &str,
        language: &str,
        proposal: &Proposal,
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
    async fn listing(&self) -> Result<Listing> {
        let listing = self.setup.toolbox.list().await?;
        listing.warnings.iter().cloned().chain(listing.exposure()).for_each(|it| self.warn(it));
        Ok(listing)
    }

    fn note(&self, message: String) {
        self.setup.operator.note(&message);
        self.setup.run.record(Event::Note { message });
    }

    fn warn(&self, message: String) {
        if self.session().warnings.insert(message.clone()) {
            self.setup.operator.warn(&message);
            self.setup.run.record(Event::Warning { message });
        }
    }

    fn session(&self) -> MutexGuard<'_, Session> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
