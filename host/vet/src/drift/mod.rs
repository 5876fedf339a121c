//! Notices when an extractor's output stops being like what was accepted.
//!
//! A change must be both large and unlikely by chance. Where the profile has never seen the like
//! and the whole window shows it, little evidence is asked, so that three pages are enough.

mod chance;
mod field;
mod partial;
mod profile;

use std::fmt;

use self::chance::Rate;
pub use self::profile::Profile;
use self::profile::{Observation, Observations, observe};
use crate::input::Outcome;

/// The chance below which a total and unprecedented change counts: three inputs after three.
const UNPRECEDENTED: f64 = 0.03;
/// The chance below which any other counts.
const UNLIKELY: f64 = 0.001;
/// The records of one input are alike, so together they are worth at most this many.
const RECORDS_PER_INPUT: u64 = 4;
/// Where neighbouring inputs repeat each other, as in a log, this many are worth one.
const BURST: u64 = 100;
/// Records of one input that are looked at.
const SAMPLED_RECORDS: usize = 50;

/// How all the inputs of a window ended.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub inputs: u64,
    pub skipped: u64,
    pub failed: u64,
    /// The window holds the few inputs that changed. They may all have changed alike, as products
    /// that sell out do, so only what the profile has never seen is drift.
    pub is_selective: bool,
    /// The inputs are lines, whose values come in runs.
    pub is_log: bool,
}

/// One way in which a window has left the profile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Drift {
    /// None when it is about whole inputs.
    pub field: Option<String>,
    pub message: String,
    /// The inputs that show it, as indices into the sample.
    pub inputs: Vec<usize>,
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.field {
            Some(field) => write!(f, "`{field}` {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl Profile {
    /// How a window differs from the profile. `sample` is spread evenly over it, and in its order.
    pub fn drift(&self, counts: Counts, sample: &[Outcome]) -> Vec<Drift> {
        let records = sample.iter().enumerate().flat_map(|(input, outcome)| {
            let step = outcome.records().len().div_ceil(SAMPLED_RECORDS).max(1);
            outcome.records().iter().step_by(step).map(move |record| (input, observe(record)))
        });
        let window = Window { profile: self, counts, sample, records: records.collect() };
        let whole = [window.failures(), window.skips(), window.shrunken_listings()];
        let by_field =
            self.fields.iter().filter_map(|(name, known)| field::drift(&window, name, known));
        whole.into_iter().flatten().chain(by_field).collect()
    }
}

struct Window<'a> {
    profile: &'a Profile,
    counts: Counts,
    sample: &'a [Outcome],
    /// Each with the index of its input.
    records: Vec<(usize, Observations)>,
}

impl Window<'_> {
    fn failures(&self) -> Option<Drift> {
        let (before, now) = self.input_rates(self.profile.failed, self.counts.failed);
        let has_risen =
            now.share() >= before.share() + 0.05 && now.chance_after(before) < UNPRECEDENTED;
        has_risen
            .then(|| self.of_inputs("failed", before, now, |outcome| *outcome == Outcome::Failed))
    }

    fn skips(&self) -> Option<Drift> {
        let (before, mut now) = self.input_rates(self.profile.skipped, self.counts.skipped);
        let has_risen = if before.hits == 0 {
            let limit = if now.is_all() { UNPRECEDENTED } else { UNLIKELY };
            now.hits >= 2 && now.share() >= 0.1 && now.chance_after(before) < limit
        } else {
            // An extractor that filters skips in long runs, even when nothing changed.
            let filters = before.share() > 0.2;
            now.weight = if filters { now.of / BURST } else { now.of };
            let least = if filters { 0.99 } else { before.share() + 0.4 };
            now.share() >= least && now.chance_after(before) < UNLIKELY
        };
        let is_skipped = |outcome: &Outcome| matches!(outcome, Outcome::Skipped(_));
        (has_risen && self.is_telling(before))
            .then(|| self.of_inputs("were skipped", before, now, is_skipped))
    }

    fn shrunken_listings(&self) -> Option<Drift> {
        let is_single = |outcome: &Outcome| outcome.records().len() == 1;
        let known = self.profile.extracted();
        let before =
            Rate { hits: known.saturating_sub(self.profile.listings), of: known, weight: known };
        let singles = self.sample.iter().filter(|outcome| is_single(outcome)).count() as u64;
        let now = Rate { hits: singles, of: self.extracted(), weight: self.extracted() };
        let limit = if before.hits == 0 { UNPRECEDENTED } else { UNLIKELY };
        (singles >= 2 && now.is_all() && before.share() < 0.3 && now.chance_after(before) < limit)
            .then(|| self.of_inputs("gave only one record", before, now, is_single))
    }

    /// Whether a rise from the rate `before` says anything.
    fn is_telling(&self, before: Rate) -> bool {
        !self.counts.is_selective || before.hits == 0
    }

    fn input_rates(&self, before: u64, now: u64) -> (Rate, Rate) {
        let rate = |hits, of| Rate { hits, of, weight: of };
        (rate(before, self.profile.inputs), rate(now, self.counts.inputs))
    }

    fn of_inputs(
        &self,
        what: &str,
        before: Rate,
        now: Rate,
        shows: impl Fn(&Outcome) -> bool,
    ) -> Drift {
        Drift {
            field: None,
            message: format!(
                "{} of {} inputs {what}, against {} of {} before",
                now.hits, now.of, before.hits, before.of
            ),
            inputs: (0..self.sample.len()).filter(|&input| shows(&self.sample[input])).collect(),
        }
    }

    /// Sampled inputs that have records.
    fn extracted(&self) -> u64 {
        self.sample.iter().filter(|outcome| !outcome.records().is_empty()).count() as u64
    }

    fn values<'w>(&'w self, name: &'w str) -> impl Iterator<Item = (usize, &'w Observation)> {
        self.records.iter().filter_map(move |(input, fields)| Some((*input, fields.get(name)?)))
    }

    /// Whether the fields besides `name` mostly repeat from one input to the next.
    fn is_burst(&self, name: &str) -> bool {
        let varying = self
            .profile
            .fields
            .iter()
            .filter(|(other, known)| *other != name && known.distinct > 1);
        let changes = |other: &str| {
            let texts: Vec<_> = self.values(other).map(|(_, observed)| &observed.text).collect();
            texts.windows(2).filter(|pair| pair[0] != pair[1]).count()
        };
        let repeats = |(other, _): &(&String, _)| changes(other) * 2 < self.records.len();
        let repeating = varying.clone().filter(repeats).count();
        self.records.len() as u64 == self.extracted()
            && repeating >= 2
            && repeating * 2 >= varying.count()
    }
}
