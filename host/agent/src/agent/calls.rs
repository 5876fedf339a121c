//! Makes the calls of one step.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use futures::{StreamExt, stream};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use trommel_journal::Event;
use trommel_model::{ToolCall, ToolResult};
use trommel_toolbox::{Observation, Refusal};

use super::Context;
use super::failures::Failures;
use super::memory::Room;
use super::menu::{CALL_TOOL, Menu, READ_OBSERVATION, SEARCH_TOOLS, WRITE_TOOL};

/// Each may use its full limit of memory.
const CONCURRENT_CALLS: usize = 8;

/// More than this of one observation is rarely worth its price in every later request.
const PAGE_TOKENS: u64 = 8000;

/// Enough to say how a call went and where the rest is.
const LEAST_PAGE_TOKENS: u64 = 200;

/// The arguments of `call_tool`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Forward {
    name: String,
    #[serde(default)]
    arguments: Map<String, Value>,
}

impl Context {
    /// A result for each of `calls`, in their order.
    pub(super) async fn run_calls(
        &self,
        calls: &[ToolCall],
        menu: &Menu,
        failures: &mut Failures,
        room: Room,
    ) -> Result<Vec<ToolResult>> {
        let tokens =
            (room.observations() / calls.len() as u64).clamp(LEAST_PAGE_TOKENS, PAGE_TOKENS);
        let known = &*failures;
        let mut outcomes: Vec<_> = stream::iter(0..calls.len())
            .map(|index| async move {
                let (call, started) = (&calls[index], Instant::now());
                let observation = match known.objection(call) {
                    Some(objection) => objection,
                    None => self.dispatch(call, menu, tokens).await.unwrap_or_else(Into::into),
                };
                self.report(call, &observation, started.elapsed());
                (index, observation)
            })
            .buffer_unordered(CONCURRENT_CALLS)
            .collect()
            .await;
        outcomes.sort_by_key(|(index, _)| *index);

        // Questions wait until now, or the other calls would time out while the operator thinks.
        let (mut observations, mut results) = (Vec::new(), Vec::new());
        for (call, (_, observation)) in calls.iter().zip(outcomes) {
            let observation = self.seek_grants(call, observation).await;
            let content = self.present(&observation, tokens).await?;
            results.push(ToolResult {
                id: call.id.clone(),
                content,
                is_error: observation.is_error(),
            });
            observations.push(observation);
        }
        failures.update(calls, &observations);
        Ok(results)
    }

    async fn dispatch(&self, call: &ToolCall, menu: &Menu, tokens: u64) -> Result<Observation> {
        ensure!(call.arguments.is_object(), "bad arguments: they must be one valid JSON object");
        match &*call.name {
            READ_OBSERVATION => self.read_page(arguments(call)?, tokens).await,
            SEARCH_TOOLS if menu.offers(SEARCH_TOOLS) => Ok(menu.search(arguments(call)?)),
            WRITE_TOOL if menu.offers(WRITE_TOOL) => self.write_tool(arguments(call)?).await,
            _ => {
                let call = forwarded(call)?;
                Ok(self.setup.toolbox.call(&call.name, &call.arguments).await)
            }
        }
    }

    fn report(&self, call: &ToolCall, observation: &Observation, duration: Duration) {
        let call = forwarded(call).unwrap_or_else(|_| call.clone());
        self.setup.operator.called(&call, observation);
        self.setup.run.record(Event::ToolCall(trommel_journal::ToolCall {
            tool: call.name,
            arguments: call.arguments,
            observation: serde_json::json!(observation),
            duration,
        }));
    }

    /// Makes a denied call again for as long as the operator grants what it lacks.
    async fn seek_grants(&self, call: &ToolCall, mut observation: Observation) -> Observation {
        let Ok(call) = forwarded(call) else { return observation };
        while observation.is_error()
            && let Some(refusal) = &observation.refusal
        {
            match self.seek_grant(&call.name, refusal).await {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) => {
                    self.warn(trommel_error::render(&error));
                    break;
                }
            }
            let (started, denied) = (Instant::now(), refusal.grants.clone());
            observation = self.setup.toolbox.call(&call.name, &call.arguments).await;
            self.report(&call, &observation, started.elapsed());
            if observation.refusal.as_ref().is_some_and(|again| again.grants == denied) {
                break;
            }
        }
        observation
    }

    /// Whether the tool now has what it was refused.
    async fn seek_grant(&self, tool: &str, refusal: &Refusal) -> Result<bool> {
        if refusal.grants.without(&self.listing().await?.find(tool)?.grants).is_empty() {
            // It was granted for an earlier call of this step.
            return Ok(true);
        }
        let question = format!("Give `{tool}` `{}` until this run ends?", refusal.grants.flags());
        if self.session().declined.contains(&question) {
            return Ok(false);
        }
        if self.setup.operator.confirm(&question) != Some(true) {
            self.session().declined.insert(question);
            return Ok(false);
        }
        self.setup.toolbox.grant_for_session(tool, &refusal.grants).await?;
        self.note(format!("granted `{tool}` `{}` for this run", refusal.grants.flags()));
        // The new grant may bring a warning, which should come before it is used.
        self.listing().await.map(|_| true)
    }
}

/// The call that a `call_tool` stands for. Any other stands for itself.
fn forwarded(call: &ToolCall) -> Result<ToolCall> {
    if call.name != CALL_TOOL {
        return Ok(call.clone());
    }
    let Forward { name, arguments } = arguments(call)?;
    Ok(ToolCall { id: call.id.clone(), name, arguments: arguments.into() })
}

fn arguments<T: DeserializeOwned>(call: &ToolCall) -> Result<T> {
    T::deserialize(&call.arguments).map_err(|error| anyhow!("bad arguments: {error}"))
}
