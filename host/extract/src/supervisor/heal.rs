//! Having an extractor revised, without paying twice for a revision that failed.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;
use trommel_compile::Language;
use trommel_error::{clip, counted};
use trommel_vet::Drift;

use super::{Proposal, Supervisor};
use crate::author::{self, AuthoringTask, Revision, Written};
use crate::example::{Example, within_budget};
use crate::folder::hash_text;
use crate::pipeline::Window;
use crate::route::Loaded;
use crate::{Report, Version};

const MEMO: &str = "failed-heals";
/// How long a failed heal is not tried again.
pub(super) const HEAL_COOLDOWN: SignedDuration = SignedDuration::from_hours(7 * 24);

/// What could not be healed in one source, with one schema and one model.
#[derive(Default, Serialize, Deserialize)]
struct FailedHeals {
    symptoms: BTreeSet<String>,
    at: Timestamp,
}

impl Supervisor {
    pub(super) fn language(&self) -> Language {
        let current = self.route.version().map(|version| version.manifest.language);
        match self.route.folder() {
            Some(_) => self.settings.language.or(current),
            None => current,
        }
        .unwrap_or_else(|| self.host.compiler.default_language())
    }

    /// Says whether there is a new extractor, which `window` must go through.
    pub(super) async fn heal(
        &mut self,
        window: &Window,
        drifts: &[Drift],
        report: &mut Report,
    ) -> Result<bool> {
        if !self.can_write() || self.heals_left == 0 || self.route.version().is_none() {
            return Ok(false);
        }
        let failed = || window.faults().filter(|(_, fault)| fault.blames_code());
        let mut symptoms: BTreeSet<String> =
            failed().map(|(_, fault)| fault.kind.clone()).collect();
        // A rise in failures is no symptom of its own.
        let drifting = drifts.iter().filter(|drift| drift.field.is_some() || symptoms.is_empty());
        let drifting: Vec<_> = drifting
            .map(|it| format!("drift in {}", it.field.as_deref().unwrap_or("skips")))
            .collect();
        symptoms.extend(drifting.into_iter().chain(self.sites.misread_shapes()));
        if let Some(is_in_use) = self.earlier_outcome(&symptoms, report).await? {
            return Ok(is_in_use);
        }
        let Some(Loaded { component, version: Some(current) }) = self.route.loaded() else {
            return Ok(false);
        };

        let offenders: BTreeSet<usize> =
            drifts.iter().flat_map(|it| it.inputs.iter().copied()).collect();
        let (mut pool, mut urgent) = (Vec::new(), Vec::new());
        for (position, row) in window.rows().enumerate().filter(|(_, row)| row.is_readable()) {
            if row.fault().is_some() || offenders.contains(&position) {
                urgent.push(pool.len());
            }
            pool.push(row.item());
        }
        let reason = match (failed().next(), drifts.first()) {
            (Some((_, fault)), _) => {
                let first = clip(fault.message.lines().next().unwrap_or_default(), 160);
                format!("{} failed: {first}", counted(failed().count(), "input"))
            }
            (None, drift) => {
                format!("the source drifted: {}", drift.map(Drift::to_string).unwrap_or_default())
            }
        };
        let examples = self.to_keep(current, window, drifts).await;
        let (current, component) = (current.clone(), component.clone());
        let known = self.settings.answers.without_order().examples(&pool);
        let mut task = self.task_for(pool, &urgent, known);
        task.revision =
            Some(Revision { current, component, reason: reason.clone(), examples, is_heal: true });
        self.heals_left -= 1;
        let healed = self.revise(task, &reason, symptoms, report).await?;
        report.heals += u32::from(healed);
        Ok(healed)
    }

    /// What the next version must still get right. A person may have meant to break an example.
    async fn to_keep(&self, current: &Version, window: &Window, drifts: &[Drift]) -> Vec<Example> {
        if current.examples.is_empty() && drifts.is_empty() {
            let handled = window.spread(40).into_iter().filter(|row| row.fault().is_none());
            return within_budget(handled.map(|row| Example::new(row.item(), row.records())));
        }
        let items = current.examples.iter().map(Example::item).collect();
        let results = self.route.runner.run_items(items, self.settings.jobs).await;
        let pairs = current.examples.iter().zip(results.rows());
        pairs.filter(|(it, row)| it.is_met_by(&row.outcome())).map(|(it, _)| it.clone()).collect()
    }

    /// Says whether the revision is now in use. One that cannot be had never fails the run.
    pub(super) async fn revise(
        &mut self,
        task: AuthoringTask,
        reason: &str,
        symptoms: BTreeSet<String>,
        report: &mut Report,
    ) -> Result<bool> {
        let base = self.route.version().map(|version| version.source.as_str());
        self.host.note(format!(
            "revising `{}`, because {reason}",
            self.route.target.name().unwrap_or_default()
        ));
        let is_heal = task.revision.as_ref().is_some_and(|revision| revision.is_heal);
        let language = task.language;
        let key = format!("{:.16}", hash_text(&json!([base, symptoms]).to_string()));
        let (error, was_paid_for) = match author::write(&self.host, &self.settings, task, &key)
            .await
        {
            Ok(Written::Accepted(candidate)) => {
                // If this code comes back, by a rollback or a dismissal, a person chose it.
                self.remember(symptoms).await?;
                let is_in_use = self.publish(*candidate, language, reason, is_heal, report).await?;
                if !is_in_use {
                    self.heals_left = 0;
                }
                return Ok(is_in_use);
            }
            Ok(Written::Failed(failed)) => (failed.error, failed.was_paid_for),
            Err(error) => (error, false),
        };
        self.host.warn(format!("the extractor stays as it is: {}", trommel_error::render(&error)));
        match was_paid_for {
            true => self.remember(symptoms).await?,
            false => self.heals_left = 0,
        }
        Ok(false)
    }

    /// `None` if a revision for `symptoms` is worth paying for. Otherwise one has been paid for
    /// already, and this says whether a person has now put it to use.
    pub(super) async fn earlier_outcome(
        &mut self,
        symptoms: &BTreeSet<String>,
        report: &mut Report,
    ) -> Result<Option<bool>> {
        let base = self.route.version().map(|version| version.source.as_str());
        let journal = self.host.run.journal();
        if let Some(proposal) =
            Proposal::pending(journal, &self.route.target, base, &self.route.schema).await?
        {
            self.heals_left = 0;
            return self.offer(proposal, report).await.map(Some);
        }
        if std::mem::take(&mut self.is_forced) || !symptoms.is_subset(&self.tried().await?.symptoms)
        {
            return Ok(None);
        }
        if self.heals_left == super::MOST_HEALS && report.inputs == 0 {
            self.host.note("a repair of this was tried within the last week; `trommel review retry` tries again");
        }
        Ok(Some(false))
    }

    async fn tried(&self) -> Result<FailedHeals> {
        let stored = self.host.run.journal().memo(MEMO).get(&self.memo_key()).await?;
        let tried = stored.map(serde_json::from_value::<FailedHeals>).transpose()?;
        Ok(tried
            .filter(|tried| Timestamp::now().duration_since(tried.at) < HEAL_COOLDOWN)
            .unwrap_or_default())
    }

    async fn remember(&self, mut symptoms: BTreeSet<String>) -> Result<()> {
        symptoms.extend(self.tried().await?.symptoms);
        let tried = json!(FailedHeals { symptoms, at: Timestamp::now() });
        self.host.run.journal().memo(MEMO).put(&self.memo_key(), &tried).await
    }

    /// Other code, another schema or another model may well do better.
    fn memo_key(&self) -> String {
        let source = self.route.version().map(|version| &version.source);
        let model = self.host.model.as_ref().map(|model| model.name());
        hash_text(
            &json!([
                self.route.target,
                source,
                self.route.schema.hash(),
                model,
                self.settings.tries
            ])
            .to_string(),
        )
    }
}
