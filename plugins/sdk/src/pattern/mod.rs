//! Regular expressions that are quick to set up and quick to capture with.
//!
//! The regex crate takes milliseconds to compile a pattern, which each fresh instance would pay,
//! and its capturing engines are its slowest. So short ASCII text, which is nearly every log line,
//! goes through a small backtracker. The regex crate takes over for other text, for patterns that
//! the backtracker lacks, and whenever it backtracks too much, so matching stays linear.

mod backtrack;
mod captures;
mod program;
mod set;

use std::ops::Deref;
use std::panic::Location;
use std::sync::OnceLock;

use regex::Regex;
use regex_syntax::hir::{Hir, HirKind};

pub use captures::{Captures, Match};
use captures::{Slots, UNSET};
use program::Program;

/// Beyond this, the regex crate's prefilters win.
const MAX_SHORT_TEXT: usize = 8192;

/// What [`regex!`](crate::regex) gives. It has every method of [`Regex`] too.
pub struct Pattern {
    source: &'static str,
    at: &'static Location<'static>,
    /// The name of each group, by index.
    names: Vec<Option<Box<str>>>,
    program: Option<Program>,
    general: OnceLock<Regex>,
}

impl Pattern {
    #[doc(hidden)]
    #[track_caller]
    pub fn new(source: &'static str) -> Self {
        let hir = match regex_syntax::parse(source) {
            Ok(hir) => hir,
            Err(error) => panic!("{error}"),
        };
        let mut names = vec![None];
        collect_names(&hir, &mut names);
        let (at, program) = (Location::caller(), Program::compile(&hir));
        Self { source, at, names, program, general: OnceLock::new() }
    }

    /// The groups of the first match in `text`.
    #[inline]
    pub fn captures<'t>(&'static self, text: &'t str) -> Option<Captures<'t>> {
        let mut captures = Captures { text, names: &self.names, slots: Slots::new() };
        self.fill(text, &mut captures.slots).then_some(captures)
    }

    /// The groups of each match in `text`.
    pub fn captures_iter<'t>(&'static self, text: &'t str) -> impl Iterator<Item = Captures<'t>> {
        self.deref().captures_iter(text).map(move |groups| Captures {
            text,
            names: &self.names,
            slots: slots_of(&groups),
        })
    }

    /// Whether there is a match in `text`.
    pub fn is_match(&self, text: &str) -> bool {
        self.backtrack(text, &mut Slots::new()).unwrap_or_else(|| self.deref().is_match(text))
    }

    fn fill(&self, text: &str, slots: &mut Slots) -> bool {
        self.backtrack(text, slots).unwrap_or_else(|| {
            self.deref().captures(text).map(|groups| *slots = slots_of(&groups)).is_some()
        })
    }

    /// Whether `text` matches, unless this is a case for the regex crate.
    fn backtrack(&self, text: &str, slots: &mut Slots) -> Option<bool> {
        let program = self.program.as_ref()?;
        if text.len() > MAX_SHORT_TEXT || !set::Set::ALL.holds_all(text.as_bytes()) {
            return None;
        }
        slots.resize(2 * self.names.len(), UNSET);
        backtrack::search(program, text.as_bytes(), slots)
    }
}

impl Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        self.general.get_or_init(|| {
            Regex::new(self.source).unwrap_or_else(|error| panic!("regex at {}: {error}", self.at))
        })
    }
}

fn collect_names(hir: &Hir, names: &mut Vec<Option<Box<str>>>) {
    if let HirKind::Capture(group) = hir.kind() {
        let index = group.index as usize;
        names.resize(names.len().max(index + 1), None);
        names[index].clone_from(&group.name);
    }
    hir.kind().subs().iter().for_each(|sub| collect_names(sub, names));
}

fn slots_of(groups: &regex::Captures<'_>) -> Slots {
    let span = |group: regex::Match<'_>| [group.start() as u32, group.end() as u32];
    groups.iter().flat_map(|group| group.map_or([UNSET; 2], span)).collect()
}

/// A [`Pattern`] in the syntax of the regex crate, compiled on first use.
#[macro_export]
macro_rules! regex {
    ($source:expr $(,)?) => {{
        static PATTERN: ::std::sync::LazyLock<$crate::Pattern> =
            ::std::sync::LazyLock::new(|| $crate::Pattern::new($source));
        &*PATTERN
    }};
}
