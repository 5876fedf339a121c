//! The calls that failed, so that the agent does not go round in circles.

use std::fmt::{self, Display};

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use trommel_error::{clip, hinted};
use trommel_model::ToolCall;
use trommel_toolbox::Observation;

/// A second try may get past a timeout. A third is not made, and a fourth ends the work.
const RUNS: u32 = 2;

const REMEMBERED: usize = 50;

/// The latest first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Failures(Vec<Failure>);

#[derive(Clone, Serialize, Deserialize)]
struct Failure {
    tool: String,
    arguments: Value,
    message: String,
    /// In how many steps since the user last spoke.
    times: u32,
}

impl Failure {
    fn is_of(&self, call: &ToolCall) -> bool {
        self.tool == call.name && self.arguments == call.arguments
    }
}

impl Failures {
    /// Lets each call be tried again, as the user may have mended its cause.
    pub(super) fn forgive(&mut self) {
        self.0.iter_mut().for_each(|failure| failure.times = 0);
    }

    fn beyond(&self, times: u32, call: &ToolCall) -> Option<&Failure> {
        self.0.iter().find(|failure| failure.times >= times && failure.is_of(call))
    }

    /// Fails if the model insists on a call that it was told to leave.
    pub(super) fn ensure_progress(&self, calls: &[ToolCall]) -> Result<()> {
        let Some(failure) = calls.iter().find_map(|call| self.beyond(RUNS + 1, call)) else {
            return Ok(());
        };
        let error = anyhow!("the agent kept repeating a call that fails: {failure}");
        Err(hinted(error, "mend the cause or reword the task, then go on with `--continue`"))
    }

    /// What to answer in place of making `call` yet again.
    pub(super) fn objection(&self, call: &ToolCall) -> Option<Observation> {
        let message = &self.beyond(RUNS, call)?.message;
        let objection = format!(include_str!("prompts/repeated.txt"), message = message);
        Some(Observation::error(objection.trim_end()))
    }

    /// Notes how the calls of one step went. Twins among them count once.
    pub(super) fn update(&mut self, calls: &[ToolCall], observations: &[Observation]) {
        for (index, (call, observation)) in calls.iter().zip(observations).enumerate() {
            if calls[..index]
                .iter()
                .any(|it| it.name == call.name && it.arguments == call.arguments)
            {
                continue;
            }
            let known =
                self.0.iter().position(|it| it.is_of(call)).map(|place| self.0.remove(place));
            if observation.is_error() {
                let failure = known.unwrap_or_else(|| Failure {
                    tool: call.name.clone(),
                    arguments: call.arguments.clone(),
                    message: clip(&observation.message.replace('\n', "; "), 300).into_owned(),
                    times: 0,
                });
                self.0.insert(0, Failure { times: failure.times + 1, ..failure });
            }
        }
        self.0.truncate(REMEMBERED);
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", self.tool, clip(&self.arguments.to_string(), 200), self.message)
    }
}

impl Display for Failures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|failure| writeln!(f, "- {failure}"))
    }
}
