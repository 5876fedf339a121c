//! Sites with code of their own. Each has a supervisor of its own, and so heals, history and proposals.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use trommel_error::render;

use super::Supervisor;
use super::heal::HEAL_COOLDOWN;
use crate::inputs::Inputs;
use crate::pipeline::Window;
use crate::reading::Reading;
use crate::sites::site_path;
use crate::{Report, Target};

/// How many sites' code is held at a time.
const MOST_LOADED: usize = 16;
/// What code for sites may cost beyond what it saves against `--direct`.
const ALLOWANCE: u64 = 100_000;
/// One attempt, without the pages that it is shown and with them at their longest.
const ATTEMPT_TOKENS: std::ops::Range<u64> = 6000..18_000;

impl Supervisor {
    pub(super) fn site_folder(&self, site: &str) -> PathBuf {
        site_path(self.route.target.name().unwrap_or_default().as_ref(), site)
    }

    fn for_site(&self, site: &str) -> Self {
        let (schema, target) =
            (self.route.runner.schema().clone(), Target::Folder(self.site_folder(site)));
        let settings = crate::Settings { language: Some(self.language()), ..self.settings.clone() };
        Self {
            site: Some(site.into()),
            is_forced: self.is_forced,
            ..Self::new(&self.host, settings, schema, self.route.kind, target)
        }
    }

    /// Whether all attempts at code for the pages at `positions` fit the allowance, if
    /// `outstanding` others are yet to be read.
    pub(super) fn can_afford_code(
        &self,
        window: &Window,
        positions: &[usize],
        outstanding: usize,
    ) -> bool {
        let costs = &self.sites.costs;
        let each = costs.reading_tokens.checked_div(costs.pages_read).unwrap_or(0);
        let direct = each * costs.pages.saturating_sub(outstanding as u64);
        let shown: usize = positions.iter().take(3).map(|&at| window.row(at).text().len()).sum();
        let attempt = (ATTEMPT_TOKENS.start + shown as u64 / 4).min(ATTEMPT_TOKENS.end);
        let spent = costs.reading_tokens + costs.writing_tokens;
        self.can_read()
            && spent + attempt * u64::from(self.settings.tries.min(5)) <= direct + ALLOWANCE
    }

    /// Says whether `site` has code, whose results the pages at `positions` now have.
    pub(super) async fn run_own_code(
        &mut self,
        site: &str,
        window: &mut Window,
        positions: &[usize],
        is_selective: bool,
        report: &mut Report,
    ) -> Result<bool> {
        let held = self.sites.own.iter().position(|it| it.site.as_deref() == Some(site));
        let mut own = match held {
            Some(at) => self.sites.own.remove(at),
            None if self.host.folder(&self.site_folder(site)).contents()?.is_some() => {
                self.for_site(site)
            }
            None => return Ok(false),
        };
        let (batches, before) = (window.subset(positions).batches(), self.tokens_spent());
        own.settings.frozen = !self.can_afford_code(window, positions, 0);
        if own.route.loaded().is_none() {
            own.start(&mut Inputs::of_batches(self.route.kind, &batches), report).await?;
        }
        let results = own.route.runner.run_batches(batches, self.settings.jobs).await;
        window.take_results(
            positions,
            &own.verdict_as_one(results, Vec::new(), is_selective, report).await?,
        );
        self.sites.costs.writing_tokens += self.tokens_spent() - before;
        self.sites.update(site, |_| ());
        self.hold(own);
        Ok(true)
    }

    /// The same, once code has been written for it. Code that cannot be had never fails the run.
    pub(super) async fn write_own_code(
        &mut self,
        site: &str,
        window: &mut Window,
        positions: &[usize],
        readings: &HashMap<usize, Reading>,
        report: &mut Report,
    ) -> Result<bool> {
        let failed = self.sites.get(site).and_then(|it| it.failed).filter(|_| !self.is_forced);
        if failed.is_some_and(|at| Timestamp::now().duration_since(at) < HEAL_COOLDOWN) {
            return Ok(false);
        }
        let parent = self.host.root.join(self.route.target.name().unwrap_or_default());
        trommel_files::refuse_links(&parent, &site_path(&parent, site))?;
        let (mut own, batches, before) =
            (self.for_site(site), window.subset(positions).batches(), self.tokens_spent());
        own.readings = positions
            .iter()
            .filter_map(|at| Some((window.row(*at).text().into(), readings.get(at)?.clone())))
            .collect();
        let started = own.start(&mut Inputs::of_batches(self.route.kind, &batches), report).await;
        self.sites.costs.writing_tokens += self.tokens_spent() - before;
        match started {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            Err(error) => {
                self.host.warn(format!("`{site}` gets no code of its own: {}", render(&error)));
                let was_paid_for = self.tokens_spent() > before;
                self.sites.update(site, |it| it.failed = was_paid_for.then(Timestamp::now));
                return Ok(false);
            }
        }
        window.take_results(
            positions,
            &own.route.runner.run_batches(batches, self.settings.jobs).await,
        );
        self.sites.update(site, |it| it.failed = None);
        self.hold(own);
        Ok(true)
    }

    fn hold(&mut self, own: Self) {
        if self.sites.own.len() == MOST_LOADED {
            self.sites.own.remove(0);
        }
        self.sites.own.push(own);
    }
}
