//! The groups of a match, with the methods of the regex crate's types of the same names.

use std::fmt;
use std::ops::{Index, Range};

use serde::{Serialize, Serializer};
use smallvec::SmallVec;

/// The start and end of each group. Fourteen groups fit without allocating.
pub(super) type Slots = SmallVec<[u32; INLINE_SLOTS]>;
const INLINE_SLOTS: usize = 30;
/// In the slots of a group that took no part in the match.
pub(super) const UNSET: u32 = u32::MAX;

/// So many slots, none of them set.
#[inline]
pub(super) fn unset(count: usize) -> Slots {
    // Filling all of them takes a few stores, where any other number takes a loop.
    if count <= INLINE_SLOTS {
        Slots::from_buf_and_len([UNSET; INLINE_SLOTS], count)
    } else {
        Slots::from_elem(UNSET, count)
    }
}

/// The groups of one match. Index it by number or name, or use [`get`](Self::get).
#[derive(Clone)]
pub struct Captures<'t> {
    pub(super) text: &'t str,
    pub(super) names: &'static [Option<Box<str>>],
    pub(super) slots: Slots,
}

impl<'t> Captures<'t> {
    /// Group `index`, if it took part in the match. Group 0 is the whole match.
    #[inline]
    pub fn get(&self, index: usize) -> Option<Match<'t>> {
        let &[start, end] = self.slots.as_chunks().0.get(index)?;
        let start = start as usize;
        Some(Match { text: self.text.get(start..end as usize)?, start })
    }

    /// The group called `name`, if it took part in the match.
    #[inline]
    pub fn name(&self, name: &str) -> Option<Match<'t>> {
        self.get(self.names.iter().position(|known| known.as_deref() == Some(name))?)
    }

    /// Every group, from 0.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<Match<'t>>> {
        (0..self.names.len()).map(|index| self.get(index))
    }

    /// The whole match and the `N` groups that took part in it.
    #[track_caller]
    pub fn extract<const N: usize>(&self) -> (&'t str, [&'t str; N]) {
        let mut groups = self.iter().flatten().map(|group| group.text);
        let count = self.iter().flatten().count() - 1;
        assert!(count == N, "asked for {N} groups, but the match has {count}");
        let mut next = || groups.next().unwrap_or_default();
        (next(), std::array::from_fn(|_| next()))
    }
}

impl Index<usize> for Captures<'_> {
    type Output = str;

    #[inline]
    #[track_caller]
    fn index(&self, index: usize) -> &str {
        let Some(group) = self.get(index) else { missing(&index, "get") };
        group.text
    }
}

impl Index<&str> for Captures<'_> {
    type Output = str;

    #[inline]
    #[track_caller]
    fn index(&self, name: &str) -> &str {
        let Some(group) = self.name(name) else { missing(&name, "name") };
        group.text
    }
}

#[cold]
#[track_caller]
fn missing(group: &dyn fmt::Debug, method: &str) -> ! {
    panic!(
        "group {group:?} is not part of this match; for an optional group use `.{method}({group:?})`"
    )
}

impl fmt::Debug for Captures<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(|group| group.map(|group| group.text))).finish()
    }
}

/// The text of one group, and where it lies. It serializes as that text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match<'t> {
    text: &'t str,
    start: usize,
}

impl<'t> Match<'t> {
    /// The text.
    #[inline]
    pub fn as_str(&self) -> &'t str {
        self.text
    }

    /// The byte offset where it starts.
    pub fn start(&self) -> usize {
        self.start
    }

    /// The byte offset just past it.
    pub fn end(&self) -> usize {
        self.start + self.len()
    }

    /// From [`start`](Self::start) to [`end`](Self::end).
    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    /// Its length in bytes.
    pub fn len(&self) -> usize {
        self.text.len()
    }

    /// Whether it matched the empty string.
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }
}

impl Serialize for Match<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.text)
    }
}
