//! Tools that the agent has written for itself.

use std::time::Instant;

use anyhow::{Context as _, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use trommel_compile::{Compiler, Language, Role, Source};
use trommel_error::{clip, counted};
use trommel_model::{End, Feedback, Key, Request, Submission, Verdict, code_blocks};
use trommel_toolbox::{Component, Grants, Observation, Origin};

use super::Context;
use super::context::Written;
use super::menu::{CALL_TOOL, OWN_TOOLS};

const LANGUAGE: Language = Language::Rust;

/// The arguments of `write_tool`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Order {
    name: String,
    description: String,
    example: Map<String, Value>,
    expected: Option<Value>,
}

impl Context {
    pub(super) async fn write_tool(&self, order: Order) -> Result<Observation> {
        let setup = &self.setup;
        let compiler = setup.tool_compiler.as_ref().context("writing tools is not allowed")?;
        self.ensure_available(&order.name).await?;
        compiler.ready(LANGUAGE).await?;
        let attempt = |proposal| self.attempt(compiler, &order, proposal);
        let repaired = setup.model.repair(order.request(), attempt, setup.bounds.tries).await;
        let feedback = repaired.best().and_then(|best| best.feedback.clone());
        let written = match repaired.end {
            End::Passed(written) => written,
            End::Stopped(error) => return Err(error),
            End::OutOfTries => bail!(
                "no working tool came of {}:\n{}",
                counted(setup.bounds.tries, "attempt"),
                feedback.map(|feedback| feedback.text).unwrap_or_default()
            ),
        };
        let tools = setup.toolbox.add_temporary(&written.component).await?;
        let specs: Vec<_> = tools.into_iter().map(|tool| tool.spec).collect();
        let data = json!({ "tools": specs, "example_result": written.result });
        let mut session = self.session();
        session.written.retain(|earlier| earlier.component.name != order.name);
        session.written.push(written);
        Ok(Observation::success(format!("wrote `{}`; use `{CALL_TOOL}`", order.name), data))
    }

    async fn ensure_available(&self, name: &str) -> Result<()> {
        let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase())
            && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'));
        ensure!(
            is_plain && name.len() <= 64,
            "the name must be in snake_case, as `count_words` is"
        );
        let tools = self.listing().await?.tools;
        let mut lasting = tools.iter().filter(|tool| tool.origin != Origin::Temporary);
        let is_taken = lasting.any(|tool| tool.spec.name == name || tool.plugin == name)
            || OWN_TOOLS.iter().any(|tool| tool.name == name);
        ensure!(
            !is_taken,
            "there is a tool called `{name}` already; use it or choose another name"
        );
        Ok(())
    }

    async fn attempt(
        &self,
        compiler: &Compiler,
        order: &Order,
        reply: Submission,
    ) -> Result<Verdict<Written>> {
        let started = Instant::now();
        let block = code_blocks(&reply.text).into_iter().rfind(|block| block.code.contains("fn "));
        let code = block.map(|block| block.code).unwrap_or_default();
        let verdict = self.try_code(compiler, order, &code).await?;
        let purpose = format!("tool {}", order.name);
        self.record_attempt(
            &purpose,
            LANGUAGE.name(),
            &Submission { text: code, ..reply },
            &verdict,
            started,
        );
        Ok(verdict)
    }

    async fn try_code(
        &self,
        compiler: &Compiler,
        order: &Order,
        code: &str,
    ) -> Result<Verdict<Written>> {
        let fail = |score, text| Ok(Verdict::Fail(Feedback { text, score }));
        if code.is_empty() {
            return fail(
                0.0,
                "The reply has no code. Give the whole file in one fenced block.".into(),
            );
        }
        let file = LANGUAGE.file_name(Role::Tool);
        let component =
            match compiler.build(&Source::new(code, &file, LANGUAGE, Role::Tool)).await? {
                Ok(wasm) => Component::new(&order.name, wasm),
                Err(errors) => return fail(1.0, format!("It does not compile:\n{errors}")),
            };
        let (example, no_grants) = (order.example.clone().into(), Grants::default());
        let trial = self.setup.toolbox.try_out(&component, Some(&order.name), &example, &no_grants);
        let trial = trial.await.unwrap_or_else(Observation::from);
        if trial.is_error() {
            return fail(2.0, format!("It fails on the example:\n{}", clip(&trial.message, 2000)));
        }
        if let Some(expected) = order.expected.as_ref().filter(|it| !are_equal(it, &trial.data)) {
            let result = trial.data.to_string();
            return fail(
                3.0,
                format!("On the example it gives {}, not {expected}.", clip(&result, 2000)),
            );
        }
        Ok(Verdict::Pass(Written { code: code.into(), component, result: trial.data }))
    }

    pub(super) async fn offer_written_tools(&self) {
        let written = std::mem::take(&mut self.session().written);
        for Written { code, component: Component { name, .. }, .. } in written {
            let question = format!("{code}\nThe agent wrote this tool, `{name}`. Keep it?");
            if self.setup.operator.confirm(&question) != Some(true) {
                let run = self.setup.run.id();
                self.note(format!("`{name}` was not kept; `trommel runs show {run}` has its code"));
                continue;
            }
            match self.setup.toolbox.keep(&name).await {
                Ok(path) => self.note(format!("kept `{name}` as `{}`", path.display())),
                Err(error) => self.warn(format!("`{name}` was not kept: {error:#}")),
            }
        }
    }
}

impl Order {
    fn request(&self) -> Request {
        let mut prompt = format!(
            include_str!("prompts/write_tool.txt"),
            name = self.name,
            description = self.description,
            example = json!(self.example),
        );
        if let Some(expected) = &self.expected {
            prompt += &format!("For these arguments it must return exactly: {expected}\n");
        }
        Request::new(Key::new("tool", &self.name), LANGUAGE.guide(Role::Tool), prompt)
    }
}

/// As JSON means it, where `2` and `2.0` are one number.
fn are_equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| are_equal(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| are_equal(a, b)))
        }
        _ => a == b,
    }
}
