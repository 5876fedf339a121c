//! Judged fields: a model completes each record, and its answers are kept for the next run.

mod form;
mod parts;

use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Error, Result, anyhow};
use futures::{StreamExt, stream};
use serde_json::Value;
use trommel_error::{ErrorKind, counted, of_kind, render};
use trommel_journal::Memo;
use trommel_model::{End, Model, Submission, Verdict};
use trommel_read::Kind;
use trommel_schema::Schema;

use self::form::{Form, Task};
use crate::pipeline::{Fault, Window, spread};
use crate::{Host, Report};

const ANSWERS: &str = "judged";
/// For each schema, the model that last answered.
const JUDGES: &str = "judges";

/// With this many calls ahead the cost is projected, and with that many a person is asked.
const CALLS_TO_MENTION: usize = 10;
const CALLS_TO_ASK: usize = 50;
const GUESSED_OUTPUT_TOKENS: u64 = 200;
/// This many failed calls in a row are an outage.
const MOST_OUTAGES: usize = 8;

pub(crate) struct Judge {
    host: Host,
    schema: Schema,
    kind: Kind,
    tries: u32,
    answers: Memo,
    /// Why no further call is made.
    halt: OnceLock<Error>,
    outages: AtomicUsize,
    /// Of the sources, if known.
    total_bytes: Option<u64>,
    calls: usize,
    has_warned_of_teasers: bool,
}

impl Judge {
    pub(crate) fn new(host: &Host, schema: &Schema, kind: Kind, tries: u32) -> Self {
        Self {
            host: Host { model: host.model.as_ref().map(Model::reader), ..host.clone() },
            schema: schema.clone(),
            kind,
            tries,
            answers: host.run.journal().memo(ANSWERS),
            halt: OnceLock::new(),
            outages: AtomicUsize::new(0),
            total_bytes: None,
            calls: 0,
            has_warned_of_teasers: false,
        }
    }

    /// Tells the user which properties cost tokens.
    pub(crate) fn announce(&mut self, judged: &[String], total_bytes: Option<u64>) {
        self.total_bytes = total_bytes;
        let names = self.schema.fields().iter().map(|field| field.name.as_str());
        let by_code: Vec<_> = names.filter(|name| judged.iter().all(|it| it != name)).collect();
        if !judged.is_empty() && !by_code.is_empty() {
            self.host.note(format!(
                "by code: {}; judged by a model: {}",
                by_code.join(", "),
                judged.join(", ")
            ));
        }
    }

    pub(crate) fn has_halted(&self) -> bool {
        self.halt.get().is_some()
    }

    /// Completes every record of `window`. An input with a record that cannot be is quarantined.
    pub(crate) async fn fill(
        &mut self,
        window: &mut Window,
        judged: &[String],
        is_direct: bool,
        report: &mut Report,
    ) -> Result<()> {
        if judged.is_empty() && !is_direct {
            return Ok(());
        }
        let form = Form::new(&self.schema, judged, self.kind, is_direct)?;
        let judge = self.name().await?;
        let keyed = |task| (form.cache_key(&task, &judge), task);
        let tasks: Vec<Vec<_>> =
            window.rows().map(|row| form.tasks(row).into_iter().map(keyed).collect()).collect();

        let mut answers: HashMap<String, Result<Value, String>> = HashMap::new();
        let mut open = Vec::new();
        for (key, task) in tasks.iter().flatten() {
            if answers.contains_key(key) {
                continue;
            }
            let kept = self.kept(key, || form.former_key(task, &judge)).await?;
            let kept = kept.filter(|it| form.complete(task, it).is_ok());
            if kept.is_none() {
                open.push((key.clone(), task.clone()));
            }
            answers.insert(key.clone(), kept.ok_or_else(String::new));
        }
        self.warn_of_teasers(&open);
        self.project(&form, &open, window.bytes());
        answers.extend(self.ask_all(&form, open).await?);
        let is_cut = |(key, task): &(String, Task)| {
            task.input.is_cut()
                || answers[key].as_ref().is_ok_and(|it| form.is_from_cut_data(task, it))
        };
        if let Some((row, _)) = window.rows().zip(&tasks).find(|(_, it)| it.iter().any(is_cut)) {
            self.host.warn(format!(
                "`{}` is too long for the model, which judges it by a part",
                row.origin()
            ));
            report.flag("inputs that were cut for the model");
        }
        if answers.values().any(Result::is_ok) {
            self.host.run.journal().memo(JUDGES).put(self.schema.hash(), &judge.into()).await?;
        }

        let mut tasks = tasks.into_iter();
        for batch_result in &mut window.0 {
            for (index, tasks) in
                (0..batch_result.results.len()).zip(&mut tasks).filter(|(_, it)| !it.is_empty())
            {
                let records =
                    tasks.iter().map(|(key, task)| form.complete(task, answers[key].as_ref()?));
                match records.collect::<Result<String, String>>() {
                    Ok(lines) => batch_result.set_lines(index, &lines),
                    Err(why) => batch_result.results[index] = Fault::unjudged(why).result(),
                }
            }
        }
        Ok(())
    }

    /// The stored answer. One under its `former` key moves, as that may stand for other prompts too.
    async fn kept(&self, key: &str, former: impl FnOnce() -> String) -> Result<Option<Value>> {
        if let Some(answer) = self.answers.get(key).await? {
            return Ok(Some(answer));
        }
        let former = &former();
        let Some(answer) = self.answers.get(former).await? else { return Ok(None) };
        self.answers.put(key, &answer).await?;
        self.answers.delete(former).await?;
        Ok(Some(answer))
    }

    /// Whose answers count. Without a model, those of the last one that answered are still good.
    async fn name(&self) -> Result<String> {
        if let Some(model) = &self.host.model {
            // A command may hold a secret.
            return Ok(crate::folder::hash_text(model.name()));
        }
        let last = self.host.run.journal().memo(JUDGES).get(self.schema.hash()).await?;
        Ok(last.as_ref().and_then(Value::as_str).unwrap_or_default().to_owned())
    }

    async fn ask_all(
        &self,
        form: &Form,
        open: Vec<(String, Task)>,
    ) -> Result<Vec<(String, Result<Value, String>)>> {
        let total = open.len();
        let concurrency = self.host.model.as_ref().map_or(1, Model::concurrency);
        let asked =
            stream::iter(open).map(|(key, task)| async move { (key, self.ask(form, task).await) });
        let mut asked = asked.buffer_unordered(concurrency).boxed();
        let mut answers = Vec::with_capacity(total);
        while let Some((key, answer)) = asked.next().await {
            // Kept at once, so that a killed run does not pay for it again.
            if let Ok(answer) = &answer {
                self.answers.put(&key, answer).await?;
            }
            answers.push((key, answer));
            let (done, share) = (answers.len(), answers.len() as f64 / total as f64);
            self.host
                .observer
                .progress(format_args!("{done} of {total} records judged"), Some(share));
        }
        Ok(answers)
    }

    async fn ask(&self, form: &Form, task: Task) -> Result<Value, String> {
        let halted = |error| Err(format!("{:#}", self.halt.get_or_init(|| error)));
        if let Some(error) = self.halt.get() {
            return Err(format!("{error:#}"));
        }
        let model = match self.host.model("to fill the judged fields") {
            Ok(model) => model,
            Err(error) => return halted(error),
        };
        let check = |Submission { text, .. }| {
            std::future::ready(Ok(form
                .check(&task, &text)
                .map_or_else(Verdict::fail, Verdict::Pass)))
        };
        let repaired = model.repair(form.request(&task), check, self.tries).await;
        let last = repaired.attempts.last().and_then(|attempt| attempt.feedback.as_ref());
        match repaired.end {
            End::Passed(answer) => {
                self.outages.store(0, Ordering::Relaxed);
                Ok(answer)
            }
            End::OutOfTries => {
                let feedback =
                    last.map(|it| it.text.split("\n\n").take(2).collect::<Vec<_>>().join(" "));
                Err(format!(
                    "no valid answer in {}: {}",
                    counted(self.tries, "attempt"),
                    feedback.unwrap_or_default()
                ))
            }
            End::Stopped(error) if self.may_go_on(&error) => Err(format!("{error:#}")),
            End::Stopped(error) => halted(error),
        }
    }

    fn may_go_on(&self, error: &Error) -> bool {
        match trommel_model::Error::of(error) {
            Some(trommel_model::Error::Unavailable(_)) => {
                self.outages.fetch_add(1, Ordering::Relaxed) + 1 < MOST_OUTAGES
            }
            other => other.is_some_and(|error| error.is_about_the_request()),
        }
    }

    /// Says what `open` and the windows after it will cost, and lets a person stop that.
    fn project(&mut self, form: &Form, open: &[(String, Task)], window_bytes: usize) {
        let before = self.calls;
        self.calls += open.len();
        let crosses = |threshold| before < threshold && self.calls >= threshold;
        if self.host.model.is_none() || !(crosses(CALLS_TO_MENTION) || crosses(CALLS_TO_ASK)) {
            return;
        }
        let costs: Vec<u64> =
            spread(open.len(), 16).map(|at| form.request(&open[at].1).estimate_tokens()).collect();
        let each = costs.iter().sum::<u64>() / costs.len() as u64 + GUESSED_OUTPUT_TOKENS;
        // Only plain text is as long on disk as its inputs are.
        let total = self.total_bytes.filter(|_| self.kind.is_verbatim());
        let windows = total.map_or(1, |total| (total / window_bytes.max(1) as u64).max(1));
        let calls = open.len() as u64 * windows;
        self.host.note(format!(
            "judging {}: about {} tokens projected",
            counted(calls, "record"),
            calls * each
        ));
        if crosses(CALLS_TO_ASK) && self.host.observer.confirm("Go on?") == Some(false) {
            let _ = self.halt.set(anyhow!("you chose not to spend the tokens"));
        }
    }

    fn warn_of_teasers(&mut self, open: &[(String, Task)]) {
        if self.has_warned_of_teasers {
            return;
        }
        let teasers = open.iter().filter(|(_, task)| task.input.is_teaser).count();
        if teasers > 0 {
            self.has_warned_of_teasers = true;
            self.host.warn(format!(
                "{teasers} of {} entries hold only a teaser to judge from\nhint: `--fetch-links` gives each entry its linked page",
                open.len()
            ));
        }
    }

    /// A halt fails a run that has no records. Otherwise it needs attention.
    pub(crate) fn conclude(self, report: &mut Report) -> Result<()> {
        let Some(error) = self.halt.into_inner() else { return Ok(()) };
        let is_budget = matches!(
            trommel_model::Error::of(&error),
            Some(trommel_model::Error::BudgetSpent { .. })
        );
        if report.records == 0 && !is_budget {
            return Err(of_kind(ErrorKind::Model)(error));
        }
        self.host.warn(format!("stopped early: {}", render(&error)));
        report.flag(if is_budget {
            "a spent token budget"
        } else {
            "records that could not be judged"
        });
        Ok(())
    }
}
