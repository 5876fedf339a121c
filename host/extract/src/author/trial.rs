//! One piece of code, run over a task's inputs and examples.

use anyhow::Result;
use trommel_vet::{Case, Finding, Outcome, Profile, Severity};

use super::candidate::Candidate;
use super::feedback::{failures, unmet};
use super::{AuthoringTask, code_part};
use crate::example::{Example, within_budget};
use crate::pipeline::{BatchRunner, Window, drift};
use crate::sites::Group;
use crate::{Host, Note, Settings};

/// How the ids of findings about drift begin.
pub(super) const DRIFT: &str = "drift";
const PREVIEW_RECORDS: usize = 10;

pub(super) struct Trial {
    pub(super) runner: BatchRunner,
    /// In the order of the task's inputs.
    pub(super) window: Window,
    /// Findings about examples that it does not meet, and about a profile that it leaves.
    departures: Vec<Finding>,
    jobs: usize,
    is_across_sites: bool,
}

pub(super) struct Vetting {
    pub(super) findings: Vec<Finding>,
    pub(super) summary: String,
    pub(super) worth_checking: Vec<usize>,
}

impl Trial {
    pub(super) async fn run(
        host: &Host,
        settings: &Settings,
        task: &AuthoringTask,
        component: &[u8],
        judged: &[String],
    ) -> Result<Self> {
        let Settings { limits, jobs, .. } = *settings;
        let extractor = host.sandbox.load_extractor(component).await?;
        let schema = code_part(&task.schema, judged)?;
        let runner = BatchRunner::new(Some(extractor), schema, task.kind, limits);

        // Code that fails on all that its author saw may be looping, and would take long on the rest.
        let (shown, unseen) = task.inputs.split_at(task.shown);
        let mut window = runner.run_items(shown.to_vec(), jobs).await;
        if window.rows().any(|row| row.fault().is_none_or(|fault| !fault.hit_a_limit())) {
            window.0.extend(runner.run_items(unseen.to_vec(), jobs).await.0);
        }

        let saved = task.revision.as_ref().map(|revision| &revision.examples[..]);
        let mut departures = Vec::new();
        for (id, what, examples) in [
            ("known-answers", "answers that the user gave, which are right", &task.known[..]),
            (
                "saved-examples",
                "inputs that the current extractor handles",
                saved.unwrap_or_default(),
            ),
        ] {
            let examples: Vec<_> = examples.iter().map(|it| it.by_code(judged)).collect();
            let results =
                runner.run_items(examples.iter().map(Example::item).collect(), jobs).await;
            departures.extend(unmet(id, what, &examples, &results));
        }
        let heal = task.revision.as_ref().filter(|revision| revision.is_heal);
        if let Some(profile) = heal.and_then(|heal| heal.current.manifest.profile.as_ref()) {
            departures.extend(drift_questions(profile, &window));
        }
        Ok(Self { runner, window, departures, jobs, is_across_sites: task.is_across_sites() })
    }

    /// What stands against the code before its records are even looked at.
    pub(super) fn objections(&self) -> Vec<Finding> {
        failures(&self.window, self.is_across_sites)
            .into_iter()
            .chain(self.departures.iter().cloned())
            .collect()
    }

    pub(super) fn share_passed(&self) -> f64 {
        1.0 - self.window.faults().count() as f64 / self.window.len().max(1) as f64
    }

    /// Looks for records that are valid but wrong.
    pub(super) async fn vet(&self, code: &str, task: &AuthoringTask, to_check: usize) -> Vetting {
        let backwards = task.inputs[..task.vetted].iter().rev().cloned().collect();
        let again = self.runner.run_items(backwards, self.jobs).await;
        let mut again: Vec<Outcome> = again.rows().map(|row| row.outcome()).collect();
        again.reverse();

        let rows = self.window.rows().take(task.vetted).enumerate();
        let cases = rows.map(|(number, row)| Case {
            input: row.input(),
            outcome: row.outcome(),
            shown: number < task.shown,
        });
        let cases: Vec<Case> = cases.collect();
        let vetted = trommel_vet::Trial::new(self.runner.schema().json(), &cases)
            .across_sites(self.is_across_sites);
        let mut findings = vetted.findings(code);
        findings.extend(vetted.order_dependence(&again));
        // Known answers always win, so an input that has one is not read again.
        let is_known =
            |number: &usize| task.known.iter().any(|it| it.input == task.inputs[*number].text);
        let worth_checking = vetted.worth_checking(to_check).into_iter().filter(|it| !is_known(it));
        Vetting { findings, summary: vetted.summary(), worth_checking: worth_checking.collect() }
    }

    pub(super) fn candidate(
        &self,
        task: &AuthoringTask,
        source: String,
        component: Vec<u8>,
        judged: Vec<String>,
        notes: Vec<Note>,
        groups: Vec<Group>,
    ) -> Candidate {
        let tried: Vec<_> =
            task.source_order.iter().copied().filter(|&at| at < self.window.len()).collect();
        let handled = || self.window.rows().take(task.vetted).filter(|row| row.fault().is_none());
        let known = task.known.iter().map(|example| example.by_code(&judged));
        let seen = handled().map(|row| Example::new(row.item(), row.records()));
        Candidate {
            examples: within_budget(known.chain(seen)),
            profile: drift::profile_in_order(&self.window, &tried),
            preview: handled().flat_map(|row| row.records()).take(PREVIEW_RECORDS).collect(),
            source,
            component,
            judged,
            notes,
            groups,
        }
    }
}

/// Failures have a finding of their own.
fn drift_questions(profile: &Profile, window: &Window) -> Vec<Finding> {
    let has_failures = window.faults().next().is_some();
    let drifts = drift::detect(profile, window, false).into_iter();
    let questions =
        drifts.filter(|drift| drift.field.is_some() || !has_failures).map(|drift| Finding {
            id: drift.field.as_ref().map_or(DRIFT.into(), |field| format!("{DRIFT}:{field}")),
            severity: Severity::Question,
            message: format!(
                "Compared with the inputs that the extractor was accepted on: {drift}"
            ),
            inputs: drift.inputs,
        });
    questions.collect()
}
