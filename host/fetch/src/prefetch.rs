//! Starts fetches before their turn, and hands them over in order.

use std::collections::VecDeque;

/// How many may be running or waiting to be read.
const MOST_STARTED: u64 = 32;

/// Items in their order, each with what was started for it.
pub struct Prefetch<I: Iterator, S> {
    waiting: I,
    started: VecDeque<S>,
}

impl<I: Iterator, S> Prefetch<I, S> {
    pub fn new(items: impl IntoIterator<IntoIter = I>) -> Self {
        Self { waiting: items.into_iter(), started: VecDeque::new() }
    }

    /// The next item. No more than `wanted` are started, counting that one.
    pub fn next(&mut self, wanted: u64, start: impl Fn(I::Item) -> S) -> Option<S> {
        let room = (wanted.min(MOST_STARTED) as usize).saturating_sub(self.started.len());
        self.started.extend(self.waiting.by_ref().take(room).map(start));
        self.started.pop_front()
    }
}
