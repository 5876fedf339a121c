//! Which inputs go into the next call.
//!
//! A failed call returns nothing, so the innocent inputs in it must run again. Calls at least
//! halve after a failure and double after a success, which keeps the repeated work in proportion
//! to the batch however many of its inputs fail.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::{Failure, FailureKind};

pub(super) enum Step {
    Run(Range<usize>),
    /// Run in an instance that no other input has touched.
    RunAfresh(Range<usize>),
    /// The next input is already known to fail.
    Fail(Failure),
}

enum Blame {
    Certain(Failure),
    /// The input may have paid for its batch-mates.
    Suspect,
}

pub(super) struct Plan {
    inputs: usize,
    widest: usize,
    width: usize,
    blamed: BTreeMap<usize, Blame>,
}

impl Plan {
    pub(super) fn new(inputs: usize, widest: usize) -> Self {
        Self { inputs, widest, width: widest, blamed: BTreeMap::new() }
    }

    /// What to do when the inputs before `next` have their outcomes.
    pub(super) fn step(&mut self, next: usize) -> Option<Step> {
        match self.blamed.remove(&next) {
            Some(Blame::Certain(failure)) => Some(Step::Fail(failure)),
            Some(Blame::Suspect) => Some(Step::RunAfresh(next..next + 1)),
            None => {
                let stop = self.blamed.keys().next().copied().unwrap_or(self.inputs);
                (next < stop).then(|| Step::Run(next..stop.min(next + self.width)))
            }
        }
    }

    pub(super) fn succeeded(&mut self) {
        self.width = (self.width * 2).min(self.widest);
    }

    /// Notes that the call over `span` failed, after the guest had `begun` one of its inputs.
    pub(super) fn failed(
        &mut self,
        span: Range<usize>,
        begun: Option<usize>,
        fresh: bool,
        failure: Failure,
    ) {
        let alone = span.len() == 1;
        let culprit = match failure.kind {
            _ if alone => Some(0),
            // These show only once the call has returned.
            FailureKind::Output | FailureKind::Contract => None,
            _ => begun,
        };
        self.width = culprit.unwrap_or(usize::MAX).min(span.len() / 2).max(1);
        let Some(culprit) = culprit else { return };

        // Memory is shared, and the last input is also charged for returning the whole output.
        let inherited = failure.kind == FailureKind::Memory && !(alone && fresh);
        let last = !alone && culprit == span.len() - 1;
        let blame = if inherited || last { Blame::Suspect } else { Blame::Certain(failure) };
        self.blamed.insert(span.start + culprit, blame);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Runs a guest that fails on the `bad` inputs, and gives who was blamed and how many inputs
    /// were passed to it in all.
    fn simulate(bad: &[bool], kind: FailureKind) -> (Vec<bool>, usize) {
        let mut plan = Plan::new(bad.len(), bad.len());
        let (mut blamed, mut passed) = (Vec::new(), 0);
        while let Some(step) = plan.step(blamed.len()) {
            let (span, fresh) = match step {
                Step::Fail(_) => {
                    blamed.push(true);
                    continue;
                }
                Step::Run(span) => (span, false),
                Step::RunAfresh(span) => (span, true),
            };
            passed += span.len();
            match bad[span.clone()].iter().position(|&bad| bad) {
                None => {
                    blamed.resize(span.end, false);
                    plan.succeeded();
                }
                begun => plan.failed(span, begun, fresh, Failure::new(kind, "", String::new())),
            }
        }
        (blamed, passed)
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn blames_exactly_the_bad_inputs_in_linear_work(
            bad in prop::sample::select(&[0.002, 0.05, 0.5, 1.0][..])
                .prop_flat_map(|rate| prop::collection::vec(prop::bool::weighted(rate), 0..2000)),
            kind in prop::sample::select(
                &[FailureKind::Panic, FailureKind::Memory, FailureKind::Contract][..],
            ),
        ) {
            let (blamed, passed) = simulate(&bad, kind);
            prop_assert_eq!(&blamed, &bad);
            prop_assert!(passed <= 12 * bad.len(), "{passed} for {}", bad.len());
        }
    }
}
