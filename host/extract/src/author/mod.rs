//! Having a model write or revise an extractor.
//!
//! An [`AuthoringTask`] says what is wanted. An [`Evaluator`] compiles each reply, tries it, vets its
//! records and has them cross-checked. [`write()`] puts the two into the repair loop.

mod candidate;
mod cross_check;
mod edit;
mod evaluator;
mod feedback;
mod reply;
mod task;
mod trial;

use std::fmt::Write;

use anyhow::{Error, Result, anyhow};
use tokio::sync::Mutex;
use trommel_compile::Language;
use trommel_error::{counted, hinted};
use trommel_model::{End, Feedback, Key, Request, Submission, Verdict};

pub(crate) use self::candidate::Candidate;
use self::evaluator::Rejection;
pub(crate) use self::evaluator::{Evaluation, Evaluator};
pub(crate) use self::feedback::FAILURES;
pub(crate) use self::task::{AuthoringTask, Revision, code_part, judged_fields};
use crate::{Host, Settings};

pub(crate) enum Written {
    Accepted(Box<Candidate>),
    Failed(Failed),
}

pub(crate) struct Failed {
    pub(crate) error: Error,
    /// The code that came closest.
    pub(crate) best: Option<String>,
    /// Whether the model got as far as replying.
    pub(crate) was_paid_for: bool,
}

/// The author's reason for writing no code.
#[derive(Debug, thiserror::Error)]
#[error("the model does not find the data in these pages: {0}")]
pub(crate) struct NotInPages(String);

/// `key` names this piece of work in a replay file.
pub(crate) async fn write(
    host: &Host,
    settings: &Settings,
    task: AuthoringTask,
    key: &str,
) -> Result<Written> {
    let model = host.model("to write an extractor")?;
    let is_first = task.revision.is_none();
    if is_first && settings.language.is_none() && task.language != Language::default() {
        host.note(format!(
            "there is no Rust compiler for WebAssembly here, so the language is {}",
            task.language
        ));
        host.compiler.install_for_building(task.language).await?;
    }
    host.compiler.ready(task.language).await?;
    let mut evaluator = Evaluator::new(host, settings, task);
    let (system, brief) = evaluator.brief().await?;
    let request = Request::new(Key::new(evaluator.purpose, key), system, brief);

    let state = Mutex::new((evaluator, Vec::new()));
    let state_ref = &state;
    let check = move |Submission { attempt, text }| async move {
        let (evaluator, rejections) = &mut *state_ref.lock().await;
        Ok(match evaluator.evaluate(&text).await? {
            Evaluation::Passed(candidate) => Verdict::Pass(Ok(candidate)),
            Evaluation::Declined(why) => Verdict::Pass(Err(why)),
            Evaluation::Rejected(rejection) => {
                host.note(format!("try {attempt}: {}", rejection.gist));
                let feedback =
                    Feedback { text: rejection.feedback.clone(), score: rejection.score };
                rejections.push((attempt, *rejection));
                Verdict::Fail(feedback)
            }
        })
    };
    let repaired = model.repair(request, check, settings.tries).await;
    let (_, rejections): (_, Vec<(u32, Rejection)>) = state.into_inner();
    let best = rejections.iter().map(|(_, it)| it).max_by(|a, b| a.score.total_cmp(&b.score));

    let error = match (repaired.end, best.and_then(|best| best.doubtful.clone())) {
        (End::Passed(Ok(candidate)), _) => return Ok(Written::Accepted(candidate)),
        (End::Passed(Err(why)), _) if is_first => hinted(
            NotInPages(why).into(),
            "if scripts load it, pass `--render`; if it is on linked pages, `--follow CSS` or `--crawl`",
        ),
        (End::Passed(Err(why)), _) => {
            anyhow!("the model sees nothing to mend in these inputs: {why}")
        }
        (End::OutOfTries, Some(doubtful)) => return Ok(Written::Accepted(doubtful.into())),
        (End::OutOfTries, None) => out_of_tries(repaired.attempts.len(), &rejections),
        (End::Stopped(error), _) => error,
    };
    let best = best.and_then(|best| best.code.clone());
    Ok(Written::Failed(Failed { error, best, was_paid_for: !repaired.attempts.is_empty() }))
}

fn out_of_tries(tries: usize, rejections: &[(u32, Rejection)]) -> Error {
    let mut message = format!("no extractor passed in {}", counted(tries, "attempt"));
    for number in (1..).take(tries) {
        let rejection = rejections.iter().find(|(attempt, _)| *attempt == number);
        let gist = rejection.map_or("the reply was cut off", |(_, it)| &it.gist);
        let _ = write!(message, "\n  {number}. {gist}");
    }
    anyhow!(message)
}
