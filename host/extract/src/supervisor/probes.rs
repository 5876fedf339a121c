//! Which pages of a site the model reads, to tell whether the general extractor is right about it.

use std::collections::HashSet;

use serde_json::Value;
use trommel_vet::{Drift, number_places};

use super::Supervisor;
use crate::pipeline::{Row, Window, drift, has_value, spread};

/// A new site has one page read for each sort of record that it gives, up to this many.
const MOST_SORTS: usize = 3;
/// So many of its first pages are compared for where their numbers stand.
const COMPARED_PAGES: usize = 24;
const READ_FOR_DRIFT: usize = 2;
/// A value that is stuck is right on many pages, so that two say little.
const READ_FOR_STUCK: usize = 12;

impl Supervisor {
    /// Some of the `open` pages of `site`. The inputs of `drifts` are indices into those.
    pub(super) fn probes(
        &mut self,
        site: &str,
        window: &Window,
        open: &[usize],
        drifts: &[Drift],
    ) -> Vec<usize> {
        let mut probes: Vec<_> = drifts.iter().flat_map(|it| showing(it, window, open)).collect();
        let profile = self.sites.profile(site).filter(|_| drifts.is_empty() && self.checks_sites());
        let lacking = profile.map(|it| drift::first_to_lack(it, &window.subset(open)));
        probes.extend(lacking.into_iter().flatten().take(MOST_SORTS).map(|nth| open[nth]));
        probes.extend(self.unlike_those_read(site, window, open));
        let mut seen = HashSet::new();
        probes.retain(|at| seen.insert(*at));
        probes
    }

    /// Of a site that this run is the first to see, a page of each sort that has not been read.
    fn unlike_those_read(&mut self, site: &str, window: &Window, open: &[usize]) -> Vec<usize> {
        let read = self.sites.read_for_code.remove(site);
        let is_read = |at: &usize| read.as_ref() == Some(&window.row(*at).origin().to_string());
        let (mut pages, mut unlike) = (open.to_vec(), Vec::new());
        if (read.is_some() || self.sites.get(site).is_none()) && self.checks_sites() {
            pages.sort_by_key(|at| !is_read(at));
            self.sites.sorts_read.insert(site.into(), HashSet::new());
            unlike = differently_placed(window, &pages);
        }
        if let Some(sorts) = self.sites.sorts_read.get_mut(site) {
            pages.retain(|at| sorts.len() < MOST_SORTS && sorts.insert(sort(window.row(*at))));
            pages.retain(|at| !unlike.contains(at));
            unlike.extend(pages);
        }
        unlike.retain(|at| !is_read(at));
        unlike
    }
}

/// Enough of the pages that show `drift` to tell whether it is real.
fn showing(drift: &Drift, window: &Window, open: &[usize]) -> Vec<usize> {
    let pages: Vec<_> = drift.inputs.iter().map(|&nth| open[nth]).collect();
    let value =
        |at: &usize| Some(window.row(*at).records().first()?.get(drift.field.as_ref()?)?.clone());
    let first = pages.first().and_then(value).filter(has_value);
    match first.is_some() && pages.iter().all(|at| value(at) == first) {
        true => spread(pages.len(), READ_FOR_STUCK).map(|nth| pages[nth]).collect(),
        false => pages.into_iter().take(READ_FOR_DRIFT).collect(),
    }
}

/// The same for pages whose records have the same fields filled, and say yes and no alike.
fn sort(row: Row<'_>) -> String {
    let mark = |value: &Value| if has_value(value) && *value != false { '1' } else { '0' };
    let record = row.records().into_iter().next().unwrap_or_default();
    record.as_object().into_iter().flat_map(|it| it.values()).map(mark).collect()
}

/// A page for each way in which those at `positions` place their numbers, as a sale's page does.
fn differently_placed(window: &Window, positions: &[usize]) -> Vec<usize> {
    let mut seen = HashSet::new();
    let is_new = |at: &usize| {
        let row = window.row(*at);
        row.records().first().is_some_and(|it| seen.insert(number_places(row.input(), it)))
    };
    positions.iter().copied().take(COMPARED_PAGES).filter(is_new).take(MOST_SORTS).collect()
}
