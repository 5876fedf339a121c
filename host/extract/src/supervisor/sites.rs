//! What a run holds of its folder's sites, and the second readings that check them.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use trommel_error::{counted, render};
use trommel_read::Kind;
use trommel_vet::Profile;

use super::Supervisor;
use crate::Report;
use crate::pipeline::Window;
use crate::reading::{Reading, read};
use crate::sites::{Group, Grouper, KnownSites, Site};

pub(super) struct Sites {
    /// Absent if the folder knows none.
    pub known: Option<KnownSites>,
    pub grouper: Grouper,
    is_changed: bool,
    /// For each site that this run is the first to see, the sorts of record that were read.
    pub sorts_read: HashMap<String, HashSet<String>>,
    /// The one page of a site that was read for the general code, until its others are compared.
    pub read_for_code: HashMap<String, String>,
    /// The supervisors of sites with code of their own, the latest last.
    pub own: Vec<Supervisor>,
    pub costs: Costs,
    /// The model has failed, and is asked for no more readings.
    is_halted: bool,
    /// What has been said, and of which site.
    said: HashSet<(&'static str, String)>,
    /// Some records of this window should be looked at again.
    pub is_in_doubt: bool,
}

/// What sites have cost, beside what `--direct` would have.
#[derive(Default)]
pub(super) struct Costs {
    pub pages: u64,
    pub pages_read: u64,
    pub reading_tokens: u64,
    pub writing_tokens: u64,
}

/// How many sites a warning is given for. The report has all.
const MOST_NAMED: usize = 5;

impl Sites {
    pub(super) fn new(kind: Kind, known: Option<KnownSites>) -> Self {
        let (sorts_read, read_for_code, own, costs, said) = Default::default();
        let grouper = Grouper::new(kind, known.as_ref());
        Self {
            known,
            grouper,
            is_changed: false,
            sorts_read,
            read_for_code,
            own,
            costs,
            is_halted: false,
            said,
            is_in_doubt: false,
        }
    }

    pub(super) fn get(&self, site: &str) -> Option<&Site> {
        self.known.as_ref()?.sites.get(site)
    }

    /// That of what the general extractor gives for `site`, unless that is known to be wrong.
    pub(super) fn profile(&self, site: &str) -> Option<&Profile> {
        self.get(site).filter(|it| !it.disputed)?.profile.as_ref()
    }

    pub(super) fn forget(&mut self, site: &str) {
        self.known.iter_mut().for_each(|known| _ = known.sites.remove(site));
    }

    /// Changes what is known of `site`, which is met from now on.
    pub(super) fn update(&mut self, site: &str, change: impl FnOnce(&mut Site)) {
        let Some(known) = &mut self.known else { return };
        let new = || Site { layout: self.grouper.layout(site), ..Site::default() };
        let mut changed = known.sites.get(site).cloned().unwrap_or_else(new);
        change(&mut changed);
        self.is_changed |= known.sites.insert(site.into(), changed.clone()) != Some(changed);
    }

    pub(super) fn misread_shapes(&self) -> impl Iterator<Item = String> {
        let sites = self.known.iter().flat_map(|known| &known.sites);
        sites.filter(|(_, site)| site.misread_by.is_some()).map(|(name, _)| name.clone())
    }

    pub(super) fn mark_checked(&self, groups: &mut [Group]) {
        groups.iter_mut().for_each(|group| {
            group.is_checked = self.get(&group.site).is_some_and(|it| it.checked)
        });
    }
}

impl Supervisor {
    /// Takes up what the folder knows. One whose first code is about to be written starts to know.
    pub(super) fn open_sites(&mut self) -> Result<()> {
        let (kind, schema) = (self.route.kind, self.route.runner.schema());
        let Some(folder) =
            self.route.folder().filter(|_| self.site.is_none() && Grouper::applies_to(kind))
        else {
            return Ok(());
        };
        let known = match self.route.loaded() {
            Some(_) => KnownSites::load(&folder, schema)?,
            None => Some(KnownSites::new(schema)),
        };
        self.sites = Sites::new(kind, known);
        Ok(())
    }

    /// Notes the sites that code for `schema` was accepted on.
    pub(super) fn meet(&mut self, groups: &[Group], schema: &trommel_schema::Schema) {
        let Some(known) = &mut self.sites.known else { return };
        if !known.is_for(schema) {
            *known = KnownSites::new(schema);
        }
        // The first window has each of the others checked.
        let are_left = self.route.kind.is_page() && groups.len() > 1 && self.checks_sites();
        for group in groups.iter().filter(|it| it.is_checked || !are_left) {
            let read = group.read.clone().filter(|_| are_left);
            self.sites.read_for_code.extend(read.map(|origin| (group.site.clone(), origin)));
            self.sites.update(&group.site, |site| {
                site.checked |= group.is_checked;
                (site.misread_by, site.profile, site.empty) = (None, None, None);
            });
        }
        self.save_sites();
    }

    pub(super) fn save_sites(&mut self) {
        let may_save = std::mem::take(&mut self.sites.is_changed)
            && !self.settings.frozen
            && !self.route.is_on_trial;
        if let Some((known, folder)) =
            self.sites.known.as_ref().zip(self.route.folder()).filter(|_| may_save)
            && let Err(error) = known.save(&folder)
        {
            self.host.warn(format!("what was learnt of its sites is not saved: {error:#}"));
        }
    }

    pub(super) fn can_read(&self) -> bool {
        self.can_write() && !self.sites.is_halted
    }

    /// Whether a site that is first seen gets a second reading.
    pub(super) fn checks_sites(&self) -> bool {
        self.can_read()
            && self.settings.cross_check != Some(0)
            && !self.route.runner.schema().fields().is_empty()
    }

    /// The readings of the inputs at `positions`, as far as they can be had.
    pub(super) async fn read_rows(
        &mut self,
        window: &Window,
        positions: &[usize],
    ) -> HashMap<usize, Reading> {
        let Some(model) =
            self.host.model.clone().filter(|_| self.can_read() && !positions.is_empty())
        else {
            return HashMap::new();
        };
        self.host.note(format!("cross-checking {}", counted(positions.len(), "input")));
        let items: Vec<_> = positions.iter().map(|&at| window.row(at).item()).collect();
        let before = self.tokens_spent();
        let readings =
            read(&model, "cross-check", self.route.runner.schema(), self.route.kind, &items).await;
        self.sites.costs.reading_tokens += self.tokens_spent() - before;
        self.sites.costs.pages_read += positions.len() as u64;
        let readings = readings.unwrap_or_else(|error| {
            self.host.warn(format!("no more is cross-checked: {}", render(&error)));
            self.sites.is_halted = true;
            Vec::new()
        });
        positions.iter().zip(readings).filter_map(|(at, reading)| Some((*at, reading?))).collect()
    }

    pub(super) fn tokens_spent(&self) -> u64 {
        self.host
            .model
            .as_ref()
            .map(|model| model.usage())
            .map_or(0, |it| it.input_tokens + it.output_tokens)
    }

    /// The records of `site` are written, and need attention.
    pub(super) fn doubt(
        &mut self,
        site: &str,
        summary: &'static str,
        why: &str,
        report: &mut Report,
    ) {
        self.sites.is_in_doubt = true;
        report.flag(summary);
        if self.sites.said.insert((summary, site.into())) && self.sites.said.len() <= MOST_NAMED {
            self.host.warn(format!("the records of `{site}` may be wrong: {why}"));
        }
    }
}
