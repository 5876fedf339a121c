//! Runs a [`Program`] over ASCII text, preferring matches as the regex crate does.

use smallvec::SmallVec;

use super::captures::UNSET;
use super::program::{Program, Run, Step};

/// Steps taken and characters scanned, per character of text, before the search gives up.
const PATIENCE: usize = 48;

/// What to do when the current path fails.
enum Retry<'p> {
    Branch {
        step: usize,
        at: usize,
    },
    /// Ends a greedy run before `at`, but not before `floor`.
    Shorter {
        run: &'p Run,
        next: usize,
        at: usize,
        floor: usize,
    },
    /// Ends a lazy run after `at`, but not after `ceiling`.
    Longer {
        run: &'p Run,
        next: usize,
        at: usize,
        ceiling: usize,
    },
    Unsave {
        slot: usize,
        old: u32,
    },
}

struct Search<'a> {
    steps: &'a [Step],
    text: &'a [u8],
    slots: &'a mut [u32],
    retries: SmallVec<[Retry<'a>; 8]>,
    effort: usize,
}

/// The first place from `from` on where a match may start, which for most texts is none.
#[inline]
pub(super) fn first_start(program: &Program, text: &[u8], from: usize) -> Option<usize> {
    if program.anchored {
        return (from == 0).then_some(0);
    }
    if let Some(required) = &program.required {
        required.find(text, from)?;
    }
    if from == 0 && program.may_anchor { Some(0) } else { program.opening.find(text, from) }
}

/// Whether `text` holds a match from `start` on, whose groups are then in `slots`. `None` if it took
/// too long.
pub(super) fn search(
    program: &Program,
    text: &[u8],
    mut start: usize,
    slots: &mut [u32],
) -> Option<bool> {
    let patience = PATIENCE * (text.len() - start + 8);
    let mut search =
        Search { steps: &program.steps, text, slots, retries: SmallVec::new(), effort: 0 };
    loop {
        let mut path = Some((0, start));
        while let Some((step, at)) = path {
            if let Some(end) = search.follow(step, at) {
                (search.slots[0], search.slots[1]) = (start as u32, end as u32);
                return Some(true);
            }
            if search.effort > patience {
                return None;
            }
            path = search.retry();
        }
        if program.anchored {
            return Some(false);
        }
        let tried = program.leading_run.map_or(0, |run| run.span(&text[start..])).max(1);
        let Some(next) = program.opening.find(text, start + tried) else { return Some(false) };
        search.slots[2..].fill(UNSET);
        start = next;
    }
}

impl<'a> Search<'a> {
    /// Follows one path, noting the others that it passes. Returns where the match ends.
    #[inline]
    fn follow(&mut self, mut step: usize, mut at: usize) -> Option<usize> {
        let (steps, text) = (self.steps, self.text);
        loop {
            self.effort += 1;
            let next = step + 1;
            match &steps[std::mem::replace(&mut step, next)] {
                Step::Byte(byte) if text.get(at) == Some(byte) => at += 1,
                Step::One(set) if text.get(at).is_some_and(|&byte| set.holds(byte)) => at += 1,
                Step::Take(run) => at = self.longest(run, at)?,
                Step::Greedy(run) => {
                    let end = self.longest(run, at)?;
                    self.retries.push(Retry::Shorter { run, next, at: end, floor: at + run.min });
                    at = end;
                }
                Step::Lazy(run) => {
                    let ceiling = self.longest(run, at)?;
                    at += run.min;
                    self.retries.push(Retry::Longer { run, next, at, ceiling });
                }
                &Step::Fork { first, second, ref openers } => {
                    let is_open =
                        |way: usize| text.get(at).is_none_or(|&it| openers[way].holds(it));
                    step = match (is_open(0), is_open(1)) {
                        (true, true) => {
                            self.retries.push(Retry::Branch { step: second, at });
                            first
                        }
                        (true, false) => first,
                        (false, true) => second,
                        (false, false) => return None,
                    };
                }
                &Step::Jump(target) => step = target,
                &Step::Save(slot) => {
                    let old = std::mem::replace(&mut self.slots[slot], at as u32);
                    if !self.retries.is_empty() {
                        self.retries.push(Retry::Unsave { slot, old });
                    }
                }
                Step::Start if at == 0 => {}
                Step::End if at == text.len() => {}
                Step::LineStart if text[..at].last().is_none_or(|&byte| byte == b'\n') => {}
                Step::LineEnd if text.get(at).is_none_or(|&byte| byte == b'\n') => {}
                &Step::WordBoundary(wanted) if is_word_boundary(text, at) == wanted => {}
                Step::Match => return Some(at),
                _ => return None,
            }
        }
    }

    /// The furthest that `run` reaches from `at`, unless that is too short.
    #[inline(always)]
    fn longest(&mut self, run: &Run, at: usize) -> Option<usize> {
        let rest = &self.text[at..];
        // Scanning past a small maximum is cheaper than loading a short slice.
        let len = run.set.span(&rest[..rest.len().min(run.max.max(16))]).min(run.max);
        self.effort += len / 8;
        (len >= run.min).then_some(at + len)
    }

    /// The step and position of the next path to try.
    #[inline]
    fn retry(&mut self) -> Option<(usize, usize)> {
        loop {
            match self.retries.pop()? {
                Retry::Branch { step, at } => return Some((step, at)),
                Retry::Shorter { run, next, at, floor } => {
                    let found =
                        self.text[floor..at].iter().rposition(|&byte| run.follow.holds(byte));
                    self.effort += at - floor - found.unwrap_or(0);
                    if let Some(at) = found.map(|offset| floor + offset) {
                        self.retries.push(Retry::Shorter { run, next, at, floor });
                        return Some((next, at));
                    }
                }
                Retry::Longer { run, next, at, ceiling } if at < ceiling => {
                    let at = at + 1 + (!run.follow).span(&self.text[at + 1..ceiling]);
                    self.retries.push(Retry::Longer { run, next, at, ceiling });
                    return Some((next, at));
                }
                Retry::Longer { .. } => {}
                Retry::Unsave { slot, old } => self.slots[slot] = old,
            }
        }
    }
}

fn is_word_boundary(text: &[u8], at: usize) -> bool {
    let is_word = |byte: Option<&u8>| byte.is_some_and(|&byte| regex_syntax::is_word_byte(byte));
    is_word(text[..at].last()) != is_word(text.get(at))
}
