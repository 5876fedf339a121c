//! Holding a window against the profile of what an extractor normally gives.

use trommel_vet::{Counts, Drift, Outcome, Profile};

use super::{InputResult, Window, spread};

/// How many of a window's inputs are parsed to look for drift, which keeps it off the hot path.
const WATCHED: usize = 128;
const PROFILED: usize = 2000;

pub(crate) fn profile(window: &Window) -> Profile {
    Profile::of(&window.spread(PROFILED).iter().map(|row| row.outcome()).collect::<Vec<_>>())
}

/// How `window` departs from `profile`. The drifts' inputs are positions in the window.
pub(crate) fn detect(profile: &Profile, window: &Window, is_selective: bool) -> Vec<Drift> {
    let mut counts = Counts { is_selective, ..Counts::default() };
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
