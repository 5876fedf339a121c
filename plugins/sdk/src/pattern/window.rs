//! A few characters in a row that a match must have, which SIMD finds faster than matching could.

use super::program::Step;
use super::set::Set;

const WIDTH: usize = 4;

/// The sets that `len` consecutive characters are in. The sets after those hold everything.
#[derive(Clone, Copy)]
pub(super) struct Window {
    sets: [Set; WIDTH],
    len: usize,
}

impl Window {
    pub(super) const ANY: Self = Self { sets: [Set::ALL; WIDTH], len: 0 };

    /// What the steps from `start` on begin with. Paths through a `^` count if they `may_anchor`.
    pub(super) fn at(steps: &[Step], start: usize, may_anchor: bool) -> Self {
        let mut window = Self { sets: [Set::EMPTY; WIDTH], len: WIDTH };
        let (mut pending, mut seen) = (vec![(start, 0)], vec![0u8; steps.len()]);
        while let Some((index, depth)) = pending.pop() {
            if depth == WIDTH || seen[index] >> depth & 1 == 1 {
                continue;
            }
            seen[index] |= 1 << depth;
            match steps[index] {
                Step::Fork { first, second, .. } => {
                    pending.extend([(first, depth), (second, depth)])
                }
                Step::Jump(target) => pending.push((target, depth)),
                Step::Start if !may_anchor => {}
                Step::Match | Step::End => window.len = window.len.min(depth),
                ref step => {
                    let (set, min, max) = step.consumes();
                    let most = max.min(WIDTH - depth);
                    window.sets[depth..depth + most].iter_mut().for_each(|it| *it = *it | set);
                    pending.extend((min..=most).map(|count| (index + 1, depth + count)));
                }
            }
        }
        window.sets[window.len..].fill(Set::ALL);
        window
    }

    /// A rough chance that it is at any one place in a text.
    pub(super) fn chance(&self) -> f32 {
        self.sets.iter().map(Set::chance).product()
    }

    /// Where it first is in `text`, from `from` on.
    #[inline]
    pub(super) fn find(&self, text: &[u8], from: usize) -> Option<usize> {
        let last = text.len().checked_sub(self.len)?;
        self.scan(text, from, last).filter(|at| *at <= last)
    }

    #[cfg(not(target_feature = "simd128"))]
    fn scan(&self, text: &[u8], from: usize, last: usize) -> Option<usize> {
        (from..=last)
            .find(|at| self.sets.iter().zip(&text[*at..]).all(|(set, byte)| set.holds(*byte)))
    }

    #[cfg(target_feature = "simd128")]
    #[inline]
    fn scan(&self, text: &[u8], mut from: usize, last: usize) -> Option<usize> {
        use std::arch::wasm32::{
            u8x16_bitmask, u8x16_shuffle, v128, v128_any_true, v128_not, v128_or,
        };

        use crate::simd::{LANES, load};

        // The last few places of a chunk see only a part of their window, and start the next.
        const STRIDE: usize = LANES - WIDTH + 1;
        macro_rules! shifted {
            ($lanes:expr, $by:literal: $($lane:literal)+) => {
                u8x16_shuffle::<$({ $lane + $by },)+ 0, 0, 0>($lanes, $lanes)
            };
        }
        let tables = self.sets.each_ref().map(Set::table);
        let excess: v128 = load(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 255]);
        while from <= last {
            let lookup = Set::lookup(load(&text[from..]));
            let second = shifted!(lookup(tables[1]), 1: 0 1 2 3 4 5 6 7 8 9 10 11 12);
            let third = shifted!(lookup(tables[2]), 2: 0 1 2 3 4 5 6 7 8 9 10 11 12);
            let fourth = shifted!(lookup(tables[3]), 3: 0 1 2 3 4 5 6 7 8 9 10 11 12);
            let outside = v128_or(
                v128_or(lookup(tables[0]), excess),
                v128_or(second, v128_or(third, fourth)),
            );
            let inside = v128_not(outside);
            if v128_any_true(inside) {
                return Some(from + u8x16_bitmask(inside).trailing_zeros() as usize);
            }
            from += STRIDE;
        }
        None
    }
}
