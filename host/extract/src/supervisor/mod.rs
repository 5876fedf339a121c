//! Keeps a job supplied with an extractor that works: loads or writes one, gives the verdict on
//! each window, and heals.

mod heal;
mod proposal;
mod publish;
mod start;

use anyhow::Result;
use trommel_read::Kind;
use trommel_schema::Schema;

pub use self::proposal::Proposal;
use crate::pipeline::Window;
use crate::report::DriftReport;
use crate::route::Route;
use crate::{Host, Report, Settings, Target};

/// How many times one run may try to heal.
const MOST_HEALS: u32 = 3;

pub(crate) struct Supervisor {
    host: Host,
    settings: Settings,
    pub(crate) route: Route,
    heals_left: u32,
    /// Whether to try a heal that has failed before.
    is_forced: bool,
}

impl Supervisor {
    pub(crate) fn new(
        host: &Host,
        settings: Settings,
        schema: Schema,
        kind: Kind,
        target: Target,
    ) -> Self {
        let route = Route::new(host, target, schema, kind, settings.limits);
        Self { host: host.clone(), settings, route, heals_left: MOST_HEALS, is_forced: false }
    }

    /// A person asked for this run, so an earlier failed heal is tried again.
    pub(crate) fn force_heal(&mut self) {
        self.is_forced = true;
    }

    fn can_write(&self) -> bool {
        !self.settings.frozen && self.host.model.is_some()
    }

    /// Gives `window` back as it is to be committed: run again, if the extractor had to be healed.
    pub(crate) async fn verdict(
        &mut self,
        mut window: Window,
        is_selective: bool,
        report: &mut Report,
    ) -> Result<Window> {
        let mut drifts = self.route.drifts(&window, is_selective);
        if !drifts.is_empty() && self.route.kind.is_page() {
            window.0.iter_mut().for_each(|batch_result| batch_result.set_aside_obstacles(true));
            drifts = self.route.drifts(&window, is_selective);
        }
        if (!drifts.is_empty() || self.route.has_new_failures(&window))
            && self.heal(&window, &drifts, report).await?
        {
            let batches = window.0.into_iter().map(|batch_result| batch_result.batch).collect();
            return Ok(self.route.runner.run_batches(batches, self.settings.jobs).await);
        }
        for drift in drifts {
            if report.drift.iter().all(|reported| reported.field != drift.field) {
                self.host.warn(format!("drift: {drift}"));
                report.flag(
                    drift.field.as_ref().map_or("drift".into(), |it| format!("drift in `{it}`")),
                );
                report.drift.push(DriftReport { message: drift.to_string(), field: drift.field });
            }
        }
        self.route.learn(&window);
        Ok(window)
    }
}
