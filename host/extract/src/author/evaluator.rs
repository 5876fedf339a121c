//! Holds one reply after another against a task, until one passes.

use std::collections::HashMap;
use std::time::Instant;

use anyhow::Result;
use trommel_compile::{Role, Source};
use trommel_journal::{Attempt, Event};
use trommel_vet::{Finding, Severity};

use super::candidate::Candidate;
use super::cross_check::{self, CrossCheck};
use super::feedback::{FAILURES, feedback};
use super::reply::{Answer, Reply};
use super::trial::Trial;
use super::{AuthoringTask, edit, judged_fields};
use crate::{Host, Note, Settings, prompt};

pub(crate) enum Evaluation {
    Passed(Box<Candidate>),
    /// The author says that the inputs call for no change or lack the data, and why.
    Declined(String),
    Rejected(Box<Rejection>),
}

#[derive(Clone, Default)]
pub(crate) struct Rejection {
    pub(crate) code: Option<String>,
    /// What went wrong, in one line.
    pub(crate) gist: String,
    pub(crate) feedback: String,
    /// From 0 to 1; the best attempt is kept.
    pub(crate) score: f64,
    /// Present if nothing but unanswered questions stands against it.
    pub(crate) doubtful: Option<Candidate>,
}

pub(crate) struct Evaluator {
    host: Host,
    settings: Settings,
    pub(crate) task: AuthoringTask,
    /// What the journal and replay files call this work.
    pub(super) purpose: &'static str,
    judged: Vec<String>,
    /// The last code that compiled, which a reply of answers alone stands by.
    last: Option<(String, Vec<u8>)>,
    /// All code so far, the latest last. An edit is to the latest that it fits.
    drafts: Vec<String>,
    asked: Vec<String>,
    answers: HashMap<String, Answer>,
    cross_check: CrossCheck,
    attempts: u32,
}

impl Evaluator {
    pub(crate) fn new(host: &Host, settings: &Settings, task: AuthoringTask) -> Self {
        let revision = task.revision.as_ref();
        let heal = revision.filter(|revision| revision.is_heal);
        // What was settled about the code still holds. What was said about inputs does not.
        let settled = heal
            .iter()
            .flat_map(|heal| &heal.current.manifest.notes)
            .filter(|note| note.id != FAILURES && !note.id.starts_with(super::trial::DRIFT));
        let answers = settled.filter_map(|note| {
            Some((note.id.clone(), Answer { text: note.answer.clone()?, ambiguous: false }))
        });
        Self {
            host: host.clone(),
            settings: settings.clone(),
            purpose: if revision.is_some() { "heal" } else { "write" },
            judged: task.judged(),
            last: revision.map(|it| (it.current.source.clone(), it.component.clone())),
            drafts: revision.iter().map(|it| it.current.source.clone()).collect(),
            asked: Vec::new(),
            answers: answers.collect(),
            cross_check: CrossCheck::new(settings.cross_check, &task),
            attempts: 0,
            task,
        }
    }

    /// The system prompt and the first message.
    pub(crate) async fn brief(&mut self) -> Result<(String, String)> {
        let mut evidence = String::new();
        if let Some((_, component)) = &self.last {
            let trial = self.trial(component).await?;
            let findings = [trial.objections(), self.cross_check.disagreements(&trial)].concat();
            self.asked.extend(findings.iter().map(|finding| finding.id.clone()));
            if !findings.is_empty() {
                evidence = feedback(&self.task, &findings, None);
            }
        }
        Ok((self.task.system_prompt(), self.task.brief(&evidence)))
    }

    /// Judges the author's reply, and records the attempt.
    pub(crate) async fn evaluate(&mut self, reply: &str) -> Result<Evaluation> {
        let started = Instant::now();
        let mut reply = Reply::parse(reply, self.task.language);
        let mut edited = self
            .drafts
            .iter()
            .rev()
            .filter(|_| !reply.edits.is_empty())
            .map(|it| edit::apply(&reply.edits, it));
        let evaluation =
            match edited.clone().find(Result::is_ok).or_else(|| edited.next()).transpose() {
                Ok(edited) => {
                    reply.code = reply.code.or(edited);
                    self.drafts.extend(reply.code.clone());
                    self.evaluate_reply(&reply).await?
                }
                Err(feedback) => rejected(None, "its edit does not fit the code", feedback),
            };
        self.attempts += 1;
        let (code, feedback) = match &evaluation {
            Evaluation::Passed(candidate) => (Some(&candidate.source), ""),
            Evaluation::Declined(why) => (None, why.as_str()),
            Evaluation::Rejected(rejection) => (rejection.code.as_ref(), &*rejection.feedback),
        };
        self.host.run.record(Event::Attempt(Attempt {
            purpose: self.purpose.into(),
            number: self.attempts,
            language: self.task.language.to_string(),
            code: code.cloned().unwrap_or_default(),
            passed: matches!(evaluation, Evaluation::Passed(_)),
            feedback: feedback.into(),
            duration: started.elapsed(),
        }));
        Ok(evaluation)
    }

    async fn evaluate_reply(&mut self, reply: &Reply) -> Result<Evaluation> {
        let language = self.task.language;
        let may_decline =
            self.task.revision.as_ref().map_or(self.task.kind.is_page(), |it| it.is_heal);
        if let (Some(why), None, true) = (&reply.declined, &reply.code, may_decline) {
            return Ok(Evaluation::Declined(why.clone()));
        }
        let answers = self.asked.iter().filter_map(|id| Some((id.clone(), reply.answer_to(id)?)));
        self.answers.extend(answers);
        if let Some(refusal) = self.take_split(reply) {
            return Ok(rejected(reply.code.clone(), "it named the wrong judged fields", refusal));
        }

        let (code, component) = match (&reply.code, self.last.clone()) {
            (Some(code), Some(last)) if *code == last.0 => last,
            (None, Some(last)) if reply.has_answers() => last,
            (None, _) => {
                let feedback =
                    prompt::render("author-no-code", serde_json::json!({ "language": language }));
                return Ok(rejected(None, "the reply held no code", feedback));
            }
            (Some(code), _) => {
                let name = language.file_name(Role::Extractor);
                let source = Source::new(code, &name, language, Role::Extractor);
                match self.host.compiler.build_attempt(&source).await? {
                    Ok(component) => (code.clone(), component),
                    Err(errors) => {
                        let first = errors.0.first().map(|error| &*error.message);
                        let gist = format!("it does not compile: {}", first.unwrap_or_default());
                        let values = serde_json::json!({ "errors": errors.to_string() });
                        return Ok(rejected(
                            Some(code.clone()),
                            &gist,
                            prompt::render("author-errors", values),
                        ));
                    }
                }
            }
        };
        self.last = Some((code.clone(), component.clone()));
        self.try_out(code, component).await
    }

    /// Takes the author's word on which properties need judgement, or says why not.
    fn take_split(&mut self, reply: &Reply) -> Option<String> {
        let (named, allowed) = (reply.judged.as_ref()?, self.task.undecided());
        let fixed = self.task.judged();
        if let Some(name) =
            named.iter().find(|it| !allowed.contains(&it.as_str()) && !fixed.contains(it))
        {
            return Some(format!("`{name}` cannot be named in `JUDGED:`. Your code must fill it."));
        }
        if !allowed.is_empty() {
            self.judged = judged_fields(&self.task.schema, named);
        }
        None
    }

    async fn try_out(&mut self, code: String, component: Vec<u8>) -> Result<Evaluation> {
        let trial = self.trial(&component).await?;
        let mut findings = trial.objections();
        let mut summary = None;
        if !findings.iter().any(is_error) {
            let vetting = trial.vet(&code, &self.task, self.cross_check.size()).await;
            findings.extend(vetting.findings);
            summary = Some(vetting.summary);
            if !findings.iter().any(is_error) {
                self.cross_check
                    .read(&self.host, &self.task, &trial, &vetting.worth_checking)
                    .await?;
                findings.extend(self.cross_check.disagreements(&trial));
            }
        }

        let is_open =
            |finding: &Finding| is_error(finding) || !self.answers.contains_key(&finding.id);
        let mut open: Vec<Finding> = findings.iter().filter(|it| is_open(it)).cloned().collect();
        open.sort_by_key(gravity);
        // What stands against some sites among many is settled for each of them apart.
        let is_across_sites = self.task.is_across_sites();
        let is_left_to_sites = |it: &Finding| {
            is_across_sites && !is_error(it) && (it.id == FAILURES || cross_check::is_its(&it.id))
        };
        let noted = findings.iter().filter(|it| !(is_left_to_sites(it) && is_open(it)));
        let (notes, groups) = (
            noted.map(|it| self.note(it)).collect(),
            self.cross_check.checked(&self.task, &trial, &open),
        );
        let candidate = trial.candidate(
            &self.task,
            code.clone(),
            component,
            self.judged.clone(),
            notes,
            groups,
        );
        let Some(first) = open.first() else { return Ok(Evaluation::Passed(candidate.into())) };

        self.asked.extend(open.iter().map(|finding| finding.id.clone()));
        let is_doubt = |it: &Finding| {
            !is_error(it)
                && it.id != FAILURES
                && !cross_check::is_its(&it.id)
                && !it.id.starts_with(super::trial::DRIFT)
        };
        let errors = open.iter().filter(|it| !is_doubt(it) && !is_left_to_sites(it)).count();
        Ok(Evaluation::Rejected(Box::new(Rejection {
            code: Some(code),
            gist: gist(first, &trial),
            feedback: feedback(&self.task, &open, summary),
            // Code that runs beats code that does not, then fewer failures win, then fewer findings.
            score: 0.2 + 0.6 * trial.share_passed() + 0.2 / (1 + 100 * errors + open.len()) as f64,
            doubtful: (errors == 0).then_some(candidate),
        })))
    }

    async fn trial(&self, component: &[u8]) -> Result<Trial> {
        Trial::run(&self.host, &self.settings, &self.task, component, &self.judged).await
    }

    fn note(&self, finding: &Finding) -> Note {
        let answer =
            self.answers.get(&finding.id).map(|Answer { text, ambiguous }| match ambiguous {
                true => format!("the schema's wording allows two readings: {text}"),
                false => text.clone(),
            });
        Note { id: finding.id.clone(), question: first_line(&finding.message), answer }
    }
}

fn is_error(finding: &Finding) -> bool {
    finding.severity == Severity::Error
}

/// The gravest sorts first: errors, failures, a second reading, and then what most inputs show.
fn gravity(finding: &Finding) -> impl Ord + use<> {
    let Finding { id, severity, inputs, .. } = finding;
    (*severity, id != FAILURES, !cross_check::is_its(id), std::cmp::Reverse(inputs.len()))
}

fn first_line(text: &str) -> String {
    trommel_error::clip(text.lines().next().unwrap_or_default(), 300).into_owned()
}

fn gist(finding: &Finding, trial: &Trial) -> String {
    let headline = first_line(&finding.message);
    match trial.window.faults().next().filter(|_| finding.id == FAILURES) {
        Some((_, fault)) => format!("{headline} The first: {}", first_line(&fault.message)),
        None => headline,
    }
}

/// A reply that never got as far as running.
fn rejected(code: Option<String>, gist: &str, feedback: String) -> Evaluation {
    let score = if code.is_some() { 0.1 } else { 0.0 };
    Evaluation::Rejected(Box::new(Rejection {
        code,
        gist: gist.into(),
        feedback,
        score,
        doubtful: None,
    }))
}
