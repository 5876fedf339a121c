//! Changes that leave a field's values valid and of their usual kind, or touch only some of them.

use super::field::{Field, Report};
use super::profile::{Kind, Observation};
use super::{UNLIKELY, UNPRECEDENTED};

/// Fewer inputs than this may be of one brand, or all in stock, by chance.
const MANY: u64 = 16;

impl Field<'_> {
    pub(super) fn partly_changed(&self) -> Report {
        let tests = [Self::garbled, Self::marked_up, Self::rescaled, Self::zeroed, Self::settled];
        tests.iter().filter(|_| self.window.profile.is_detailed).find_map(|test| test(self))
    }

    fn count(&self, shape: &str) -> u64 {
        self.known.shapes.get(shape).copied().unwrap_or_default()
    }

    fn garbled(&self) -> Report {
        let claim = "has text in the wrong encoding";
        self.in_share(0.05, claim, 0, UNPRECEDENTED, |it| {
            self.known.garbled == 0 && it.is_garbled()
        })
    }

    fn marked_up(&self) -> Report {
        let markup = Kind::Markup.shape();
        let is_new = self.count(markup) == 0 && !self.window.counts.is_log;
        self.in_share(0.2, "has markup in it", 0, UNLIKELY, |it| is_new && it.shape == markup)
    }

    /// Its numbers are in other units. A counter grows too, but has no decimals and no round values.
    fn rescaled(&self) -> Report {
        let known = &self.known.magnitudes;
        let (least, most) = (*known.keys().next()?, *known.keys().next_back()?);
        let usual = known.iter().max_by_key(|(_, count)| **count)?.0;
        let may_count = |it: &Observation| {
            self.count("decimal") == 0
                && it.shape == "whole"
                && !it.text.trim_end_matches(".0").ends_with("00")
        };
        let is_far = |it: &Observation| {
            it.magnitude.is_some_and(|it| !(least..=most).contains(&it) && it.abs_diff(*usual) >= 2)
                && !may_count(it)
        };
        self.in_share(0.6, "has numbers of a very different size", 0, UNLIKELY, is_far)
    }

    fn zeroed(&self) -> Report {
        let zeros = self.count("zero");
        let is_rare = zeros * 50 <= self.known.filled && !self.window.counts.is_log;
        self.in_share(0.3, "is 0", zeros, UNLIKELY, |it| is_rare && it.shape == "zero")
    }

    /// It has one value throughout, though neighbouring records used to differ in it.
    fn settled(&self) -> Report {
        let (_, first) = self.window.values(self.name).next()?;
        let is_constant = self.window.values(self.name).all(|(_, it)| it.text == first.text);
        let is_telling =
            is_constant && self.window.extracted() >= MANY && !self.window.counts.is_log;
        let is_boolean = matches!(&*first.shape, "true" | "false");
        let repeats = self.known.filled.saturating_sub(self.known.changes);
        let repeats = repeats.max(if is_boolean { self.count(&first.shape) } else { 0 });
        let is_word = is_boolean || Kind::of(&first.shape) == Kind::Words;
        self.in_share(1.0, "is the same in every record", repeats, 5.0 * UNLIKELY, |_| {
            is_telling && is_word
        })
    }
}
