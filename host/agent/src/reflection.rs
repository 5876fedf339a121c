//! The evaluators, standing between an agent's answer and the user.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use futures::future::BoxFuture;
use trommel_check::{Checker, Report, Subject};
use trommel_compile::Language;
use trommel_journal::{Event, Run};
use trommel_model::{Feedback, Submission, Verdict};

use crate::agent::{AnswerCheck, Operator, Setup};

pub struct Reflection {
    checker: Checker,
    task: Option<String>,
    run: Run,
    operator: Arc<dyn Operator>,
    /// On the last answer that passed.
    accepted: Mutex<Report>,
}

impl Reflection {
    /// For the agent that `setup` is about to make.
    pub fn new(checker: Checker, task: Option<&str>, setup: &Setup) -> Self {
        Self {
            checker,
            task: task.map(str::to_owned),
            run: setup.run.clone(),
            operator: setup.operator.clone(),
            accepted: Mutex::default(),
        }
    }

    pub fn accepted_code(&self, language: Language) -> Option<String> {
        let report = self.accepted.lock().unwrap_or_else(PoisonError::into_inner);
        report.code.iter().find(|(own, _)| *own == language).map(|(_, code)| code.clone())
    }

    async fn reflect(&self, Submission { attempt, text }: Submission) -> Result<Verdict<String>> {
        let task = self.task.as_deref();
        let subject = Subject { text: &text, name: "answer", folder: None, task };
        let report = self.checker.check(subject).await?;
        for evaluation in &report.evaluations {
            let message = format!("attempt {attempt}: {evaluation}");
            self.operator.note(message.lines().next().unwrap_or_default());
            self.run.record(Event::Note { message });
        }
        if report.passed() {
            *self.accepted.lock().unwrap_or_else(PoisonError::into_inner) = report;
            return Ok(Verdict::Pass(text));
        }
        let findings: Vec<_> = report.failures().map(ToString::to_string).collect();
        let faults: usize = report.failures().map(|it| it.findings.len().max(1)).sum();
        let text = format!("The code in the answer does not pass.\n{}", findings.join("\n"));
        Ok(Verdict::Fail(Feedback { text, score: 1.0 / faults as f64 }))
    }
}

impl AnswerCheck for Reflection {
    fn check(&self, answer: Submission) -> BoxFuture<'_, Result<Verdict<String>>> {
        Box::pin(self.reflect(answer))
    }
}
