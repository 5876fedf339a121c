//! Keeps a job supplied with an extractor that works: loads or writes one, gives the verdict on
//! each window, and heals.

mod by_site;
mod heal;
mod own_code;
mod probes;
mod proposal;
mod publish;
mod shapes;
mod sites;
mod start;

use anyhow::Result;
use trommel_read::Kind;
use trommel_schema::Schema;
use trommel_vet::Drift;

pub use self::proposal::Proposal;
use self::sites::Sites;
use crate::pipeline::Window;
use crate::reading::Reading;
use crate::report::DriftReport;
use crate::route::Route;
use crate::sites::Group;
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
    sites: Sites,
    /// Present if its code is that of one site among several.
    site: Option<String>,
    /// Second readings that the next code is held against, by the text of their inputs.
    readings: Vec<(String, Reading)>,
}

/// A window as it is to be committed.
pub(crate) struct Verdict {
    pub(crate) window: Window,
    pub(crate) groups: Vec<Group>,
    /// Some of its records should be looked at again.
    pub(crate) is_in_doubt: bool,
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
        Self {
            host: host.clone(),
            settings,
            route,
            heals_left: MOST_HEALS,
            is_forced: false,
            sites: Sites::new(kind, None),
            site: None,
            readings: Vec::new(),
        }
    }

    /// A person asked for this run, so an earlier failed heal is tried again.
    pub(crate) fn force_heal(&mut self) {
        self.is_forced = true;
    }

    fn can_write(&self) -> bool {
        !self.settings.frozen && self.host.model.is_some()
    }

    pub(crate) async fn verdict(
        &mut self,
        mut window: Window,
        is_selective: bool,
        report: &mut Report,
    ) -> Result<Verdict> {
        let mut groups = self.sites.grouper.group(window.readable());
        let knows_sites = self.sites.known.is_some() && self.route.loaded().is_some();
        if knows_sites && self.route.kind.is_page() && !self.is_one_site(&groups) {
            self.verdict_by_site(&mut window, &groups, is_selective, report).await?;
        } else {
            let is_log = knows_sites && !self.route.kind.is_page();
            let drifts =
                if is_log { self.check_shapes(&window, &groups).await } else { Vec::new() };
            window = self.verdict_as_one(window, drifts, is_selective, report).await?;
            if let ([only], true) = (&groups[..], knows_sites && !is_log && report.drift.is_empty())
            {
                self.learn_site(&only.site, &window);
            }
        }
        self.readings.clear();
        self.save_sites();
        self.sites.mark_checked(&mut groups);
        Ok(Verdict { window, groups, is_in_doubt: std::mem::take(&mut self.sites.is_in_doubt) })
    }

    /// Gives `window` back, run again if the extractor had to be healed. `drifts` are known already.
    async fn verdict_as_one(
        &mut self,
        mut window: Window,
        mut drifts: Vec<Drift>,
        is_selective: bool,
        report: &mut Report,
    ) -> Result<Window> {
        drifts.extend(self.route.drifts(&window, is_selective));
        if !drifts.is_empty() && self.route.kind.is_page() {
            window.0.iter_mut().for_each(|batch_result| batch_result.set_aside_obstacles(true));
            drifts = self.route.drifts(&window, is_selective);
        }
        if (!drifts.is_empty() || self.route.has_new_failures(&window))
            && self.heal(&window, &drifts, report).await?
        {
            return Ok(self.route.runner.run_batches(window.batches(), self.settings.jobs).await);
        }
        self.report_drifts(drifts, self.site.as_deref(), report);
        self.route.learn(&window);
        Ok(window)
    }

    fn report_drifts(&self, drifts: Vec<Drift>, site: Option<&str>, report: &mut Report) {
        for drift in drifts {
            if report.drift.iter().all(|it| it.field != drift.field || it.site.as_deref() != site) {
                let message =
                    site.map_or(drift.to_string(), |site| format!("in `{site}`, {drift}"));
                self.host.warn(format!("drift: {message}"));
                report.flag(
                    drift.field.as_ref().map_or("drift".into(), |it| format!("drift in `{it}`")),
                );
                report.drift.push(DriftReport {
                    message,
                    field: drift.field,
                    site: site.map(String::from),
                });
            }
        }
    }
}
