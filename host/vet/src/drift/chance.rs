//! How surprising a count is, given an earlier one that may be just as small.

/// No evidence counts as more than this many independent trials: real sources are not coins.
const MOST_BEFORE: f64 = 200.0;
const MOST_NOW: u64 = 40;

/// So many out of so many.
#[derive(Clone, Copy)]
pub(super) struct Rate {
    pub(super) hits: u64,
    pub(super) of: u64,
    /// How many independent trials it is worth.
    pub(super) weight: u64,
}

impl Rate {
    pub(super) fn share(self) -> f64 {
        self.hits.min(self.of) as f64 / self.of.max(1) as f64
    }

    pub(super) fn is_all(self) -> bool {
        self.hits >= self.of
    }

    /// The chance of at least this many hits if nothing changed since `before`: the tail of the
    /// beta-binomial distribution, from a uniform prior.
    pub(super) fn chance_after(self, before: Self) -> f64 {
        let known = (before.weight as f64).min(MOST_BEFORE);
        let (alpha, beta) = (1.0 + known * before.share(), 1.0 + known * (1.0 - before.share()));
        let trials = self.weight.min(MOST_NOW);
        let hits = (trials as f64 * self.share()).round() as u64;
        let mut mass: f64 =
            (0..trials).map(|i| (alpha + i as f64) / (alpha + beta + i as f64)).product();
        let mut tail = mass;
        for k in (hits + 1..=trials).rev() {
            let (k, misses) = (k as f64, (trials - k) as f64);
            mass *= k / (misses + 1.0) * (beta + misses) / (alpha + k - 1.0);
            tail += mass;
        }
        tail
    }
}

#[cfg(test)]
mod tests {
    use super::Rate;

    fn rate(hits: u64, of: u64) -> Rate {
        Rate { hits, of, weight: of }
    }

    #[test]
    fn chances_match_the_closed_forms() {
        let close = |a: f64, b: f64| (a - b).abs() < 1e-9;
        assert!(close(rate(3, 3).chance_after(rate(0, 3)), 1.0 / 35.0));
        assert!(close(rate(0, 9).chance_after(rate(2, 7)), 1.0));
        // With nothing known, each count is as likely as any other.
        assert!(close(rate(7, 9).chance_after(rate(0, 0)), 0.3));
    }
}
