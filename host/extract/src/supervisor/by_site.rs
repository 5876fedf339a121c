//! The verdict on pages of several sites. Each is checked, watched and mended apart from the others,
//! and the general extractor never changes for one of them.

use std::collections::HashMap;

use anyhow::Result;
use trommel_vet::{Drift, Profile};

use super::Supervisor;
use crate::Report;
use crate::pipeline::{Window, drift};
use crate::reading::{Amended, Reading};
use crate::sites::{Group, KeptReadings, site_path};

/// Reading this many pages costs about as much as writing code.
const REPAYS_CODE: usize = 5;
/// A site with fewer pages, in its profile or in a window, can hardly show drift by itself.
const SHOWS_DRIFT: usize = 4;

const UNCHECKED: &str = "sites that are not checked";
const DISPUTED: &str = "sites that the extractor gets wrong";

/// A site of this window that has no code of its own.
struct Case {
    site: String,
    kept: KeptReadings,
    /// Its pages, and those of them that have no kept reading.
    positions: Vec<usize>,
    open: Vec<usize>,
    drifts: Vec<Drift>,
    /// The pages to be read first.
    probes: Vec<usize>,
    /// No reading can stand in for its records.
    needs_code: bool,
}

impl Supervisor {
    /// Whether the folder's one site is all that `groups` has, so that the general code is its own.
    pub(super) fn is_one_site(&self, groups: &[Group]) -> bool {
        let Some((known, folder)) = self.sites.known.as_ref().zip(self.route.folder()) else {
            return true;
        };
        let is_plain = |group: &Group| {
            known.sites.get(&group.site).is_some_and(|it| !it.disputed)
                && !site_path(folder.path(), &group.site).exists()
        };
        known.sites.len() == 1 && groups.iter().all(is_plain)
    }

    pub(super) async fn verdict_by_site(
        &mut self,
        window: &mut Window,
        groups: &[Group],
        is_selective: bool,
        report: &mut Report,
    ) -> Result<()> {
        let mut cases = Vec::new();
        for Group { site, positions, .. } in groups {
            self.sites.costs.pages += positions.len() as u64;
            if !self.run_own_code(site, window, positions, is_selective, report).await? {
                cases.push(self.open_case(site, window, positions, is_selective)?);
            }
        }
        self.detect_in_small_sites(&mut cases, window, is_selective);
        for case in &mut cases {
            case.probes = self.probes(&case.site, window, &case.open, &case.drifts);
        }
        let probes: Vec<_> = cases.iter().flat_map(|case| case.probes.iter().copied()).collect();
        let mut readings = self.read_rows(window, &probes).await;
        for case in &mut cases {
            self.weigh(case, window, &readings, report);
        }

        let mut unread = Vec::new();
        let mut outstanding: usize =
            cases.iter().map(|case| self.wrong_pages(case, window).len()).sum();
        for case in &mut cases {
            let wrong = self.wrong_pages(case, window);
            let wants_code = !wrong.is_empty()
                && (case.needs_code || wrong.len() + case.kept.len() >= REPAYS_CODE);
            if wants_code
                && self.can_afford_code(window, &case.positions, outstanding - wrong.len())
            {
                if self
                    .write_own_code(&case.site, window, &case.positions, &readings, report)
                    .await?
                {
                    case.kept.remove()?;
                    case.open.clear();
                }
                outstanding -= wrong.len();
            } else if !case.needs_code {
                unread.extend(wrong.into_iter().filter(|at| !readings.contains_key(at)));
            }
        }
        readings.extend(self.read_rows(window, &unread).await);
        cases.into_iter().try_for_each(|case| self.close_case(case, window, &readings, report))
    }

    fn open_case(
        &mut self,
        site: &str,
        window: &mut Window,
        positions: &[usize],
        is_selective: bool,
    ) -> Result<Case> {
        let kept = KeptReadings::load(
            &self.host.root.join(self.site_folder(site)),
            self.route.runner.schema(),
        )?;
        let mut open = kept.apply(window, positions);
        // What was checked on pages with no records, such as "About us", is not checked.
        if self.sites.profile(site).is_some_and(|it| !it.has_records())
            && open.iter().any(|&at| !window.row(at).lines().is_empty())
        {
            self.sites.forget(site);
        }
        let profile = self.sites.profile(site).filter(|it| it.inputs() > 0);
        let detect = |window: &Window, open: &[usize]| {
            profile
                .map(|it| drift::detect(it, &window.subset(open), is_selective))
                .unwrap_or_default()
        };
        let mut drifts = detect(window, &open);
        if !drifts.is_empty() {
            let mut own = window.subset(&open);
            own.0.iter_mut().for_each(|it| it.set_aside_obstacles(true));
            window.take_results(&open, &own);
            open.retain(|&at| window.row(at).is_readable());
            drifts = detect(window, &open);
        }
        // Failures are mended page by page.
        drifts.retain(|it| {
            it.field.is_some()
                || it.inputs.iter().all(|&nth| window.row(open[nth]).fault().is_none())
        });
        Ok(Case {
            site: site.into(),
            kept,
            positions: positions.into(),
            open,
            drifts,
            probes: Vec::new(),
            needs_code: false,
        })
    }

    /// Holds all the sites that are too small to show drift against their profiles together.
    fn detect_in_small_sites(&self, cases: &mut [Case], window: &Window, is_selective: bool) {
        let (mut profiles, mut pages) = (Vec::new(), Vec::new());
        for (index, case) in cases.iter().enumerate().filter(|(_, it)| it.drifts.is_empty()) {
            let size = |it: &&Profile| (it.inputs() as usize).min(case.open.len());
            let small =
                self.sites.profile(&case.site).filter(|it| (1..SHOWS_DRIFT).contains(&size(it)));
            profiles.extend(small);
            pages.extend(small.iter().flat_map(|_| 0..case.open.len()).map(|nth| (index, nth)));
        }
        let [first, others @ ..] = &profiles[..] else { return };
        let mut pooled = (*first).clone();
        others.iter().for_each(|profile| pooled.merge(profile));
        let positions: Vec<_> = pages.iter().map(|&(index, nth)| cases[index].open[nth]).collect();
        let drifts = drift::detect(&pooled, &window.subset(&positions), is_selective);
        for drift in drifts.iter().filter(|it| it.field.is_some()) {
            let shown: Vec<_> = drift.inputs.iter().map(|&at| pages[at]).collect();
            for own in shown.chunk_by(|a, b| a.0 == b.0) {
                let message = format!("{}, counting other small sites", drift.message);
                let (field, inputs) = (drift.field.clone(), own.iter().map(|it| it.1).collect());
                cases[own[0].0].drifts.push(Drift { field, message, inputs });
            }
        }
    }

    /// Decides by its probes whether the general extractor is right about a site.
    fn weigh(
        &mut self,
        case: &mut Case,
        window: &Window,
        readings: &HashMap<usize, Reading>,
        report: &mut Report,
    ) {
        let schema = self.route.runner.schema().clone();
        let probed = case.probes.iter().filter_map(|at| Some((window.row(*at), readings.get(at)?)));
        let (mut is_read, mut is_doubted, mut is_disputed) = (false, false, false);
        for (row, reading) in probed.filter(|(_, reading)| !reading.is_blank()) {
            let amended = reading.amend(row, &schema);
            is_read = true;
            is_doubted |= matches!(amended, Amended::Doubted);
            is_disputed |=
                row.fault().is_none() && matches!(amended, Amended::Records(_) | Amended::Disputed);
            case.needs_code |= matches!(amended, Amended::Disputed);
        }
        let site = &case.site;
        if is_read {
            // What looked like drift is either right, or about to be mended.
            case.drifts.clear();
            let now = drift::profile(&window.subset(&case.open));
            self.sites.update(site, |it| {
                it.checked |= is_disputed || !is_doubted;
                it.disputed |= is_disputed;
                it.doubted = !it.disputed && (it.doubted || is_doubted);
                it.profile.iter_mut().for_each(|profile| profile.merge(&now));
            });
        } else if self.can_read() && !self.checks_sites() {
            self.sites.update(site, |it| it.doubted = false);
        }
        if self.sites.get(site).is_some_and(|it| it.doubted) {
            self.doubt(
                site,
                UNCHECKED,
                "a second reading differs, with values that are not in the page\n\
                 hint: if the records are right, run once with `--cross-check 0`",
                report,
            );
        } else if self.sites.get(site).is_none() {
            let why = match self.can_write() {
                true => "its second reading failed",
                false => {
                    "the extractor has not met this site\nhint: run once with a model, and without `--frozen`"
                }
            };
            self.doubt(site, UNCHECKED, why, report);
        }
    }

    /// The pages for which the general extractor's result will not do.
    fn wrong_pages(&self, case: &Case, window: &Window) -> Vec<usize> {
        let is_disputed = self.sites.get(&case.site).is_some_and(|it| it.disputed);
        case.open
            .iter()
            .copied()
            .filter(|&at| is_disputed || window.row(at).fault().is_some())
            .collect()
    }

    /// Puts readings in the place of wrong records, and says what is left to say.
    fn close_case(
        &mut self,
        mut case: Case,
        window: &mut Window,
        readings: &HashMap<usize, Reading>,
        report: &mut Report,
    ) -> Result<()> {
        let (schema, wrong) = (self.route.runner.schema().clone(), self.wrong_pages(&case, window));
        let is_steady =
            case.drifts.is_empty() && self.sites.get(&case.site).is_some_and(|it| !it.disputed);
        let right: Vec<_> = case.open.iter().copied().filter(|at| !wrong.contains(at)).collect();
        // A field that is newly empty must not become usual before a page was read for it.
        let profile = self.sites.profile(&case.site);
        if is_steady
            && profile.is_none_or(|it| drift::first_to_lack(it, &window.subset(&right)).is_empty())
        {
            self.learn_site(&case.site, &window.subset(&right));
        }
        let (before, mut is_left_wrong) = (case.kept.len(), false);
        for position in wrong {
            let row = window.row(position);
            let records = match readings.get(&position).map(|it| it.amend(row, &schema)) {
                Some(Amended::Records(records)) => Some(records),
                Some(Amended::Agreed | Amended::Doubted) => Some(row.records()),
                // It stays in quarantine, and is not paid for again.
                Some(Amended::Disputed) if row.fault().is_some() => None,
                Some(Amended::Disputed) | None => {
                    is_left_wrong |= row.fault().is_none();
                    continue;
                }
            };
            case.kept.add(row, records.clone());
            records.map(|records| window.set_records(position, &records, &schema));
        }
        if let Some(folder) = self.route.folder().filter(|_| case.kept.len() > before) {
            self.host.note(format!(
                "`{}` keeps the model's reading of {}",
                case.site,
                trommel_error::counted(case.kept.len(), "page")
            ));
            case.kept.save(folder.path())?;
        }
        if is_left_wrong {
            self.doubt(
                &case.site,
                DISPUTED,
                "a second reading disagrees with the extractor, which is not mended",
                report,
            );
        }
        self.report_drifts(case.drifts, Some(&case.site), report);
        Ok(())
    }

    /// A site's profile is that of the largest window of it that showed no drift.
    pub(super) fn learn_site(&mut self, site: &str, pages: &Window) {
        const ENOUGH_PAGES: u64 = 100;
        let known = self.sites.get(site).and_then(|it| it.profile.as_ref()).map(Profile::inputs);
        if known.is_none_or(|known| known < (pages.len() as u64).min(ENOUGH_PAGES)) {
            self.sites.update(site, |it| it.profile = Some(drift::profile(pages)));
        }
    }
}
