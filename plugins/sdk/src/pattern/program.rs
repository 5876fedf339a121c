//! Compiles a parsed pattern into steps for the backtracker.

use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};

use super::set::Set;
use super::window::Window;

/// Counted groups are unrolled, and a pattern that grows past this is left to the regex crate.
const MAX_STEPS: usize = 1024;

pub(super) struct Program {
    pub(super) steps: Vec<Step>,
    /// Whether a match can only start at the start of the text.
    pub(super) anchored: bool,
    /// What a match starts with, unless it is at the start of the text.
    pub(super) opening: Window,
    /// Something rarer than that, which every match has somewhere.
    pub(super) required: Option<Window>,
    /// The set of an endless run that it starts with. What fails at one of a stretch of those
    /// characters fails at all the later ones.
    pub(super) leading_run: Option<Set>,
    /// Whether it has a `^`, which lets a match start in other ways at the start of the text.
    pub(super) may_anchor: bool,
}

#[repr(u8)]
pub(super) enum Step {
    Byte(u8),
    One(Set),
    /// A run that never has to give characters back, since what follows starts differently.
    Take(Run),
    Greedy(Run),
    Lazy(Run),
    /// Goes on at `first`, and at `second` if that fails.
    Fork {
        first: usize,
        second: usize,
        /// The characters that each can start with.
        openers: [Set; 2],
    },
    Jump(usize),
    Save(usize),
    Start,
    End,
    LineStart,
    LineEnd,
    WordBoundary(bool),
    Match,
}

impl Step {
    fn fork(first: usize, second: usize) -> Self {
        Self::Fork { first, second, openers: [Set::ALL; 2] }
    }

    /// Which characters it takes, and how few and how many.
    pub(super) fn consumes(&self) -> (Set, usize, usize) {
        match *self {
            Self::Byte(byte) => (Set::from_iter([byte]), 1, 1),
            Self::One(set) => (set, 1, 1),
            Self::Take(run) | Self::Greedy(run) | Self::Lazy(run) => (run.set, run.min, run.max),
            _ => (Set::EMPTY, 0, 0),
        }
    }
}

/// From `min` to `max` characters of `set`.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub(super) set: Set,
    pub(super) min: usize,
    pub(super) max: usize,
    /// The characters that the rest of the match can start with.
    pub(super) follow: Set,
}

impl Program {
    /// `None` if the backtracker lacks something that the pattern uses.
    pub(super) fn compile(hir: &Hir) -> Option<Self> {
        let anchored = hir.properties().look_set_prefix().contains(Look::Start);
        let mut program = Self {
            steps: Vec::new(),
            anchored,
            opening: Window::ANY,
            required: None,
            leading_run: None,
            may_anchor: hir.properties().look_set().contains(Look::Start),
        };
        program.push(hir)?;
        program.steps.push(Step::Match);
        (0..program.steps.len()).for_each(|index| program.tighten(index));
        if !anchored {
            program.choose_shortcuts();
        }
        Some(program)
    }

    fn choose_shortcuts(&mut self) {
        let steps = &self.steps;
        self.opening = Window::at(steps, 0, false);
        let first = steps.iter().find(|step| !matches!(step, Step::Save(_))).map(Step::consumes);
        self.leading_run = first.filter(|run| run.2 == usize::MAX).map(|run| run.0);

        // Every match goes through a step that no earlier one can jump over.
        let (mut furthest, mut rarest) = (0, self.opening.chance() / 8.0);
        for (index, step) in steps.iter().enumerate() {
            if furthest <= index {
                let window = Window::at(steps, index, true);
                if window.chance() < rarest {
                    (rarest, self.required) = (window.chance(), Some(window));
                }
            }
            furthest = furthest.max(match *step {
                Step::Fork { first, second, .. } => first.max(second),
                Step::Jump(target) => target,
                _ => 0,
            });
        }
    }

    fn push(&mut self, hir: &Hir) -> Option<()> {
        match hir.kind() {
            HirKind::Empty => {}
            HirKind::Literal(text) => self.steps.extend(text.0.iter().copied().map(Step::Byte)),
            HirKind::Class(class) => self.steps.push(Step::One(set_of(class))),
            HirKind::Look(look) => self.steps.push(match look {
                Look::Start => Step::Start,
                Look::End => Step::End,
                Look::StartLF => Step::LineStart,
                Look::EndLF => Step::LineEnd,
                Look::WordAscii | Look::WordUnicode => Step::WordBoundary(true),
                Look::WordAsciiNegate | Look::WordUnicodeNegate => Step::WordBoundary(false),
                _ => return None,
            }),
            HirKind::Capture(group) => {
                self.steps.push(Step::Save(2 * group.index as usize));
                self.push(&group.sub)?;
                self.steps.push(Step::Save(2 * group.index as usize + 1));
            }
            HirKind::Concat(parts) => parts.iter().try_for_each(|part| self.push(part))?,
            HirKind::Alternation(choices) => self.push_choices(choices)?,
            HirKind::Repetition(repetition) => self.push_repetition(repetition)?,
        }
        (self.steps.len() <= MAX_STEPS).then_some(())
    }

    fn push_choices(&mut self, choices: &[Hir]) -> Option<()> {
        let (last, others) = choices.split_last()?;
        let mut exits = Vec::new();
        for choice in others {
            let fork = self.reserve();
            self.push(choice)?;
            exits.push(self.reserve());
            self.steps[fork] = Step::fork(fork + 1, self.steps.len());
        }
        self.push(last)?;
        let end = self.steps.len();
        exits.into_iter().for_each(|exit| self.steps[exit] = Step::Jump(end));
        Some(())
    }

    fn push_repetition(
        &mut self,
        &Repetition { min, max, greedy, ref sub }: &Repetition,
    ) -> Option<()> {
        let single = match sub.kind() {
            HirKind::Class(class) => Some(set_of(class)),
            HirKind::Literal(text) if text.0.len() == 1 => Some(Set::from_iter([text.0[0]])),
            _ => None,
        };
        if let Some(run) = single.map(|set| Run::new(set, min, max)) {
            self.steps.push(if greedy { Step::Greedy(run) } else { Step::Lazy(run) });
            return Some(());
        }
        // Engines disagree about loops whose body can match nothing.
        if max != Some(1) && sub.properties().minimum_len().unwrap_or(0) == 0 {
            return None;
        }
        (0..min).try_for_each(|_| self.push(sub))?;
        let mut forks = Vec::new();
        for _ in 0..max.map_or(1, |max| max - min) {
            forks.push(self.reserve());
            self.push(sub)?;
        }
        if max.is_none() {
            self.steps.push(Step::Jump(forks[0]));
        }
        let end = self.steps.len();
        for fork in forks {
            let (first, second) = if greedy { (fork + 1, end) } else { (end, fork + 1) };
            self.steps[fork] = Step::fork(first, second);
        }
        Some(())
    }

    /// Makes room for a step whose target is not known yet.
    fn reserve(&mut self) -> usize {
        self.steps.push(Step::Match);
        self.steps.len() - 1
    }

    /// Tells a step what can follow it, so that it tries only the ways that stand a chance.
    fn tighten(&mut self, index: usize) {
        if let Step::Fork { first, second, .. } = self.steps[index] {
            let openers = [first, second].map(|it| self.openers_at(it));
            self.steps[index] = Step::Fork { first, second, openers };
        }
        let (Step::Greedy(run) | Step::Lazy(run)) = self.steps[index] else { return };
        let run = Run { follow: self.openers_at(index + 1), ..run };
        self.steps[index] = match self.steps[index] {
            _ if run.min == run.max || run.set & run.follow == Set::EMPTY => Step::Take(run),
            Step::Greedy(_) => Step::Greedy(run),
            _ => Step::Lazy(run),
        };
    }

    /// The characters in front of which the steps from `start` on might succeed.
    fn openers_at(&self, start: usize) -> Set {
        let mut openers = Set::EMPTY;
        let mut seen = vec![false; self.steps.len()];
        let mut pending = vec![start];
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut seen[index], true) {
                continue;
            }
            match self.steps[index] {
                Step::Fork { first, second, .. } => pending.extend([first, second]),
                Step::Jump(target) => pending.push(target),
                Step::End => {}
                Step::LineEnd => openers = openers | Set::from_iter([b'\n']),
                Step::Match => return Set::ALL,
                ref step => {
                    let (set, min, _) = step.consumes();
                    openers = openers | set;
                    pending.extend((min == 0).then_some(index + 1));
                }
            }
        }
        openers
    }
}

impl Run {
    fn new(set: Set, min: u32, max: Option<u32>) -> Self {
        let max = max.map_or(usize::MAX, |max| max as usize);
        Self { set, min: min as usize, max, follow: Set::ALL }
    }
}

fn set_of(class: &Class) -> Set {
    match class {
        Class::Bytes(class) => class.iter().flat_map(|range| range.start()..=range.end()).collect(),
        Class::Unicode(class) => class
            .iter()
            .flat_map(|range| range.start()..=range.end())
            .map_while(|character| u8::try_from(character).ok())
            .collect(),
    }
}
