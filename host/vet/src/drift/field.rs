//! The ways in which one field can leave its profile.

use super::chance::Rate;
use super::profile::{FieldProfile, Kind, Observation, length_class};
use super::{BURST, Drift, RECORDS_PER_INPUT, UNLIKELY, UNPRECEDENTED, Window};
use crate::text::{quote, tally};

/// [`BURST`], for a change that the profile never saw and the whole window shows.
const SHORT_BURST: u64 = 15;
/// Fewer inputs than this can be alike in length or value by chance.
const SEVERAL: u64 = 8;
/// How much likelier, as a natural logarithm, values must be as another field's to be called so.
const SWAP_EACH: f64 = 1.0;
const SWAP_IN_ALL: f64 = 12.0;

pub(super) fn drift(window: &Window, name: &str, known: &FieldProfile) -> Option<Drift> {
    let field = Field { window, name, known };
    let tests = [
        Field::emptied,
        Field::swapped,
        Field::reshaped,
        Field::resized,
        Field::stuck,
        Field::shortened,
    ];
    let (message, mut inputs) =
        tests.iter().find_map(|test| test(&field)).or_else(|| field.partly_changed())?;
    inputs.dedup();
    Some(Drift { field: Some(name.to_owned()), message, inputs })
}

/// A message, and the inputs that show it.
pub(super) type Report = Option<(String, Vec<usize>)>;

pub(super) struct Field<'a> {
    pub window: &'a Window<'a>,
    pub name: &'a str,
    pub known: &'a FieldProfile,
}

impl Field<'_> {
    fn emptied(&self) -> Report {
        let (window, profile) = (self.window, self.window.profile);
        let empty = window.records.iter().filter(|(_, fields)| !fields.contains_key(self.name));
        let inputs: Vec<usize> = empty.map(|(input, _)| *input).collect();
        let rate =
            |hits, of: u64, inputs| Rate { hits, of, weight: of.min(inputs * RECORDS_PER_INPUT) };
        let before = rate(
            profile.records.saturating_sub(self.known.filled),
            profile.records,
            profile.extracted(),
        );
        let now = rate(inputs.len() as u64, window.records.len() as u64, window.extracted());
        let is_large = match before.hits {
            0 if profile.is_detailed && !window.counts.is_log => now.share() >= 0.15,
            0 => now.share() >= 0.3,
            _ => 1.0 - now.share() <= (1.0 - before.share()) / 5.0,
        };
        let message = || {
            format!(
                "is empty in {} of {} records, against {} of {} before",
                now.hits, now.of, before.hits, before.of
            )
        };
        (is_large && self.is_significant(before, now)).then(|| (message(), inputs))
    }

    /// Its values are like another field's, and that one's are like its own.
    fn swapped(&self) -> Report {
        let looks = |name| {
            let values = self.window.values(name).map(|(_, value)| value);
            tally(values.map(|value| (value.shape.as_str(), length_class(value.length()))))
        };
        let gain = |looks: &[(_, usize)], own: &FieldProfile, other: &FieldProfile| {
            let gain = |(look, count): &(_, usize)| {
                (likelihood(other, look) - likelihood(own, look)) * *count as f64
            };
            let values: usize = looks.iter().map(|(_, count)| count).sum();
            looks.iter().map(gain).sum::<f64>() / values.max(1) as f64
        };
        let our_looks = looks(self.name);
        let (other, _) = self.window.profile.fields.iter().find(|(other, theirs)| {
            let ours = gain(&our_looks, self.known, theirs);
            ours > SWAP_EACH && {
                let back = gain(&looks(other), theirs, self.known);
                back > SWAP_EACH
                    && (ours + back) * self.window.extracted().min(10) as f64 > SWAP_IN_ALL
            }
        })?;
        let (_, example) = self.window.values(self.name).next()?;
        let message =
            format!("seems to have changed places with `{other}`, as in {}", quote(&example.text));
        Some((message, self.window.values(self.name).map(|(input, _)| input).collect()))
    }

    /// Its values are of a kind, or a numeric pattern, that it never had.
    fn reshaped(&self) -> Report {
        let shapes = &self.known.shapes;
        let had = |kinds: &[Kind]| shapes.keys().any(|shape| kinds.contains(&Kind::of(shape)));
        let had_only = |kind: Kind| shapes.keys().all(|shape| Kind::of(shape) == kind);
        let is_alien = |value: &Observation| match Kind::of(&value.shape) {
            Kind::Markup => !had(&[Kind::Markup]),
            Kind::Words => had_only(Kind::Digits),
            Kind::Digits => !had(&[Kind::Digits, Kind::Mixed, Kind::Symbols]),
            Kind::Typed | Kind::Mixed | Kind::Symbols => false,
        };
        let is_new_pattern =
            |value: &Observation| had_only(Kind::Digits) && !shapes.contains_key(&value.shape);
        let claim = "has a new kind of value";
        self.mostly(claim, 0, UNPRECEDENTED, is_alien)
            .or_else(|| self.mostly(claim, 0, UNLIKELY, is_new_pattern))
            .or_else(|| {
                ["zero", "whole", "true", "false"].into_iter().find_map(|shape| {
                    let hits = shapes.get(shape).copied().unwrap_or_default();
                    let is_all =
                        self.window.values(self.name).all(|(_, value)| value.shape == shape);
                    let was_minority = hits * 2 < self.known.filled && is_all;
                    let claim = format!("is {shape} throughout");
                    self.mostly(&claim, hits, UNLIKELY * UNLIKELY.sqrt(), |_| was_minority)
                })
            })
    }

    /// Its values are several times as long or as short as any before.
    fn resized(&self) -> Report {
        let classes =
            self.known.lengths.keys().filter_map(|class| class.trim_end_matches('+').parse().ok());
        let (shortest, longest): (usize, usize) = (classes.clone().min()?, classes.max()?);
        let is_far = |value: &Observation| {
            !(shortest / 4..longest.saturating_mul(8)).contains(&value.length())
        };
        self.mostly("has values of a very different length", 0, UNLIKELY, is_far)
            .filter(|_| self.window.extracted() >= SEVERAL)
    }

    /// It differed between records, and now is the same in all while other fields still differ.
    fn stuck(&self) -> Report {
        let (_, first) = self.window.values(self.name).next()?;
        let repeats = self.known.filled.saturating_sub(self.known.distinct);
        // A few products can be of one brand, and many events of one moment.
        let (needed, limit) = match Kind::of(&first.shape) {
            Kind::Words if repeats == 0 && first.text.contains(' ') => (3, UNPRECEDENTED),
            _ => (SEVERAL, UNLIKELY),
        };
        let is_stuck = repeats * 10 <= self.known.filled
            && self.window.extracted() >= needed
            && self.window.values(self.name).all(|(_, value)| value.text == first.text)
            && !self.window.is_burst(self.name);
        self.mostly("is the same in every record", repeats, limit, |_| is_stuck)
    }

    /// A list that had several items has only one.
    fn shortened(&self) -> Report {
        let singles = self.known.filled.saturating_sub(self.known.several);
        let is_shortened = singles * 2 < self.known.filled
            && self.window.values(self.name).all(|(_, value)| value.items == 1);
        let limit = if singles == 0 && self.known.filled >= 3 { UNPRECEDENTED } else { UNLIKELY };
        self.mostly("has only one item", singles, limit, |_| is_shortened)
    }

    /// Reports `claim` if it `holds` of nearly all values, which it did of `hits` in the profile.
    fn mostly(
        &self,
        claim: &str,
        hits: u64,
        limit: f64,
        holds: impl Fn(&Observation) -> bool,
    ) -> Report {
        self.in_share(0.8, claim, hits, limit, holds)
    }

    /// The same, if it holds of this `share` of the values.
    pub(super) fn in_share(
        &self,
        share: f64,
        claim: &str,
        hits: u64,
        limit: f64,
        holds: impl Fn(&Observation) -> bool,
    ) -> Report {
        let odd: Vec<_> = self.window.values(self.name).filter(|(_, value)| holds(value)).collect();
        let (_, example) = odd.first()?;
        let (filled, of) = (self.known.filled, self.window.values(self.name).count() as u64);
        let before = Rate { hits, of: filled, weight: filled.min(self.window.profile.extracted()) };
        let now = Rate { hits: odd.len() as u64, of, weight: of.min(self.window.extracted()) };
        let now = self.discounted(before, now);
        let message =
            format!("{claim}, as in {} ({} of {of} records)", quote(&example.text), now.hits);
        (self.window.is_telling(before)
            && now.share() >= share
            && now.weight >= 2
            && now.chance_after(before) < limit)
            .then(|| (message, odd.iter().map(|(input, _)| *input).collect()))
    }

    fn is_significant(&self, before: Rate, now: Rate) -> bool {
        let limit = match (now.is_all(), before.hits) {
            (true, 0) => UNPRECEDENTED,
            (true, _) => 5.0 * UNLIKELY,
            (false, _) => UNLIKELY,
        };
        let now = self.discounted(before, now);
        self.window.is_telling(before)
            && now.hits >= 2
            && now.weight >= 2
            && now.chance_after(before) < limit
    }

    /// `now`, worth less if the window is a burst that the profile may just have missed.
    fn discounted(&self, before: Rate, now: Rate) -> Rate {
        if !self.window.is_burst(self.name) {
            return now;
        }
        let burst = if before.hits == 0 && now.is_all() { SHORT_BURST } else { BURST };
        Rate { weight: now.weight.min(self.window.counts.inputs / burst), ..now }
    }
}

/// The logarithm of how likely a field with this profile is to have a value of such a look.
fn likelihood(field: &FieldProfile, (shape, length): &(&str, String)) -> f64 {
    let filled = field.filled.max(1) as f64;
    // What was never seen is the less surprising, the less has been seen.
    let share = |count: u64| (count as f64 / filled + (0.5 / filled).max(0.02)).ln();
    let kind = Kind::of(shape);
    let of_kind = field.shapes.iter().filter(|(known, _)| Kind::of(known) == kind);
    share(field.shapes.get(*shape).copied().unwrap_or_default())
        + share(of_kind.map(|(_, count)| count).sum())
        + share(field.lengths.get(length).copied().unwrap_or_default())
}
