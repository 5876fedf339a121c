//! What an agent is given.

use std::sync::Arc;

use anyhow::Result;
use futures::future::BoxFuture;
use trommel_compile::Compiler;
use trommel_error::Observer;
use trommel_journal::Run;
use trommel_model::{Delta, Model, Submission, ToolCall, Verdict};
use trommel_schema::Schema;
use trommel_toolbox::{Observation, Toolbox};

pub struct Setup {
    pub model: Model,
    pub toolbox: Toolbox,
    pub run: Run,
    pub operator: Arc<dyn Operator>,
    pub bounds: Bounds,
    /// Added to the system prompt.
    pub instructions: String,
    /// What an answer must be, as JSON.
    pub schema: Option<Schema>,
    /// Sees each answer that the schema, if there is one, has accepted.
    pub check: Option<Arc<dyn AnswerCheck>>,
    /// With a compiler, the agent may write tools that it lacks.
    pub tool_compiler: Option<Compiler>,
}

impl Setup {
    pub(super) fn checks_answers(&self) -> bool {
        self.schema.is_some() || self.check.is_some()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// Replies of the model to one message.
    pub steps: u32,
    /// At an answer that is checked, or at writing a tool.
    pub tries: u32,
    /// The estimated size of any one request, however long the conversation.
    pub context_tokens: u64,
}

/// Decides whether an answer may be shown. What it finds wrong goes back to the model.
pub trait AnswerCheck: Send + Sync {
    /// Passes with the text to show.
    fn check(&self, answer: Submission) -> BoxFuture<'_, Result<Verdict<String>>>;
}

/// The person, or program, that the agent works for.
pub trait Operator: Observer {
    /// The model's words as they arrive. Those of an answer that is to be checked are held back.
    fn hear(&self, delta: Delta<'_>);

    fn called(&self, call: &ToolCall, observation: &Observation);
}
