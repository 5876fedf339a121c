//! The agent: a model that works on a task by calling tools until it can answer.

mod calls;
mod context;
mod failures;
mod fit;
mod memory;
mod menu;
mod pages;
mod setup;
mod steps;
mod write_tool;

use std::sync::Mutex;

use anyhow::{Result, anyhow};
use trommel_error::{counted, hinted};
use trommel_model::{End, Error, repair};

use self::context::Context;
use self::memory::Conversation;
pub use self::setup::{AnswerCheck, Bounds, Operator, Setup};
use self::steps::Steps;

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

    /// Tells the model that the last [`ask`](Self::ask) was dropped before it had an answer.
    pub async fn note_stop(&mut self) -> Result<()> {
        self.conversation.tell(include_str!("prompts/stopped.txt"));
        self.conversation.save(self.context.setup.run.journal()).await
    }

    /// Ends the session, and offers the operator the tools that were written in it.
    pub async fn finish(self) {
        self.context.offer_written_tools().await;
    }
}
