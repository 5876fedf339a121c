//! What the report says of each site, and of the values of each field.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use trommel_error::clip;

use crate::pipeline::{Window, has_value};
use crate::report::{CommonValue, SiteReport};
use crate::sites::Group;

/// How many of a site's inputs count towards its fill rates.
const RATED: usize = 64;
const COMMON_VALUES: usize = 5;
/// Values of a field that are counted. Later ones are not common.
const MOST_VALUES: usize = 200;

/// The share of some records in which each property has a value.
#[derive(Clone, Default)]
pub(super) struct FillRates {
    filled: BTreeMap<String, u64>,
    pub(super) records: u64,
}

impl FillRates {
    pub(super) fn new(names: impl Iterator<Item = String>) -> Self {
        Self { filled: names.map(|name| (name, 0)).collect(), records: 0 }
    }

    pub(super) fn add(&mut self, records: &[Value]) {
        self.records += records.len() as u64;
        for (name, filled) in &mut self.filled {
            *filled +=
                records.iter().filter(|it| it.get(name).is_some_and(has_value)).count() as u64;
        }
    }

    /// Empty if there were no records.
    pub(super) fn rates(self) -> BTreeMap<String, f64> {
        let rate = |(name, filled)| (name, filled as f64 / self.records as f64);
        self.filled.into_iter().filter(|_| self.records > 0).map(rate).collect()
    }
}

pub(super) struct SiteTally {
    empty: FillRates,
    sites: BTreeMap<String, (SiteReport, FillRates)>,
}

impl SiteTally {
    pub(super) fn new(empty: FillRates) -> Self {
        Self { empty, sites: BTreeMap::new() }
    }

    pub(super) fn has(&self, site: &str) -> bool {
        self.sites.contains_key(site)
    }

    pub(super) fn count(&mut self, window: &Window, groups: &[Group]) {
        for Group { site, positions, is_checked, .. } in groups {
            let new =
                || (SiteReport { site: site.clone(), ..SiteReport::default() }, self.empty.clone());
            let (report, rates) = self.sites.entry(site.clone()).or_insert_with(new);
            for &position in positions.iter().take(RATED.saturating_sub(report.inputs as usize)) {
                rates.add(&window.row(position).records());
            }
            report.inputs += positions.len() as u64;
            report.checked = *is_checked;
        }
    }

    /// The largest first.
    pub(super) fn reports(self) -> Vec<SiteReport> {
        let whole = |(report, rates): (SiteReport, FillRates)| SiteReport {
            fields: rates.rates(),
            ..report
        };
        let mut reports: Vec<_> = self.sites.into_values().map(whole).collect();
        reports.sort_by_key(|it| Reverse(it.inputs));
        reports
    }
}

#[derive(Default)]
pub(super) struct ValueTally(BTreeMap<String, HashMap<String, u64>>);

impl ValueTally {
    pub(super) fn add(&mut self, records: &[Value]) {
        for (name, value) in
            records.iter().filter_map(Value::as_object).flatten().filter(|(_, it)| has_value(it))
        {
            let counts = self.0.entry(name.clone()).or_default();
            let text = clip(&value.as_str().map_or_else(|| value.to_string(), String::from), 80)
                .into_owned();
            if counts.len() < MOST_VALUES || counts.contains_key(&text) {
                *counts.entry(text).or_default() += 1;
            }
        }
    }

    /// Those that repeat, as shares of `records`.
    pub(super) fn common(self, records: u64) -> BTreeMap<String, Vec<CommonValue>> {
        let common = |counts: HashMap<String, u64>| {
            let mut repeated: Vec<_> = counts
                .into_iter()
                .filter(|(_, count)| *count > 1)
                .map(|(it, count)| (Reverse(count), it))
                .collect();
            repeated.sort_unstable();
            let share = |(Reverse(count), value): (Reverse<u64>, _)| CommonValue {
                value,
                share: count as f64 / records as f64,
            };
            repeated.into_iter().take(COMMON_VALUES).map(share).collect()
        };
        self.0.into_iter().map(|(name, counts)| (name, common(counts))).collect()
    }
}
