//! Holding a window against the profile of what an extractor normally gives.

use trommel_read::Kind;
use trommel_vet::{Counts, Drift, Outcome, Profile};

use super::{InputResult, Row, Window, spread};

/// How many of a window's inputs are parsed to look for drift, which keeps it off the hot path.
const WATCHED: usize = 128;
const PROFILED: usize = 2000;

pub(crate) fn profile(window: &Window) -> Profile {
    profile_in_order(window, &Vec::from_iter(0..window.len()))
}

/// `order` has the window's positions in the order of their source.
pub(crate) fn profile_in_order(window: &Window, order: &[usize]) -> Profile {
    let rows =
        spread(order.len(), PROFILED).map(|nth| window.row(order[nth])).filter(Row::is_readable);
    Profile::of(&rows.map(|row| row.outcome()).collect::<Vec<_>>())
}

/// As [`Profile::first_to_lack`], with positions in `window`.
pub(crate) fn first_to_lack(profile: &Profile, window: &Window) -> Vec<usize> {
    let positions: Vec<_> = spread(window.len(), WATCHED).collect();
    let outcomes: Vec<_> = positions.iter().map(|&at| window.row(at).outcome()).collect();
    profile.first_to_lack(&outcomes).into_iter().map(|nth| positions[nth]).collect()
}

/// How `window` departs from `profile`. The drifts' inputs are positions in the window.
pub(crate) fn detect(profile: &Profile, window: &Window, is_selective: bool) -> Vec<Drift> {
    let is_log = window.0.first().is_some_and(|it| it.kind == Kind::Lines);
    let mut counts = Counts { is_selective, is_log, ..Counts::default() };
    for result in window.0.iter().flat_map(|batch_result| &batch_result.results) {
        match result {
            InputResult::Extracted(_) => {}
            InputResult::Skipped(_) => counts.skipped += 1,
            InputResult::Failed(fault) if fault.blames_code() => counts.failed += 1,
            InputResult::Failed(_) => continue,
        }
        counts.inputs += 1;
    }
    let watched = spread(window.len(), WATCHED).filter(|&at| window.row(at).is_readable());
    let (positions, sample): (Vec<usize>, Vec<Outcome>) =
        watched.map(|at| (at, window.row(at).outcome())).unzip();
    let mut drifts = profile.drift(counts, &sample);
    for input in drifts.iter_mut().flat_map(|drift| &mut drift.inputs) {
        *input = positions[*input];
    }
    drifts
}
