//! Regular expressions that are quick to set up and quick to capture with.
//!
//! The regex crate takes milliseconds to compile a pattern, and its capturing engines are its
//! slowest. So short ASCII text, which is nearly every log line, goes through a small
//! backtracker. The regex crate takes over for other text, for patterns that
//! the backtracker lacks, and whenever it backtracks too much, so matching stays linear.
//! Against that crate with its defaults, this saves about 45% of a run over logs.

mod backtrack;
mod captures;
mod program;
mod set;
mod window;

use std::borrow::Cow;
use std::ops::{Deref, Range};
use std::panic::Location;
use std::sync::{LazyLock, OnceLock};

use regex::{Regex, Replacer};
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
        self.search(self.program_for(text), text, 0, &mut captures.slots).then_some(captures)
    }

    /// The groups of each match in `text`.
    pub fn captures_iter<'t>(&'static self, text: &'t str) -> impl Iterator<Item = Captures<'t>> {
        let (program, mut last_end) = (self.program_for(text), None);
        std::iter::from_fn(move || {
            let (mut from, mut slots) = (last_end.unwrap_or(0), Slots::new());
            while self.search(program, text, from, &mut slots) {
                let end = slots[1] as usize;
                // As in the regex crate, no empty match touches the one before it.
                if last_end.replace(end) != Some(end) {
                    return Some(Captures { text, names: &self.names, slots });
                }
                from += text[from..].chars().next()?.len_utf8();
            }
            None
        })
    }

    /// Whether there is a match in `text`.
    pub fn is_match(&self, text: &str) -> bool {
        self.quickly_matches(text).unwrap_or_else(|| self.deref().is_match(text))
    }

    /// The first match in `text`.
    pub fn find<'t>(&self, text: &'t str) -> Option<regex::Match<'t>> {
        let mut slots = Slots::new();
        match self.backtrack(self.program_for(text), text, 0, &mut slots) {
            Some(found) => found.then(|| stretch(text, slots[0] as usize..slots[1] as usize)),
            None => self.deref().find(text),
        }
    }

    /// Each match in `text`.
    pub fn find_iter<'t>(&self, text: &'t str) -> impl Iterator<Item = regex::Match<'t>> {
        // For many matches, the regex crate is quicker than a `stretch` for each.
        let may_start = |program| backtrack::first_start(program, text.as_bytes(), 0).is_some();
        let may_match = self.program_for(text).is_none_or(may_start);
        may_match.then(|| self.deref().find_iter(text)).into_iter().flatten()
    }

    /// `text` with its first match replaced.
    pub fn replace<'t, R: Replacer>(&self, text: &'t str, with: R) -> Cow<'t, str> {
        self.replacen(text, 1, with)
    }

    /// `text` with every match replaced.
    pub fn replace_all<'t, R: Replacer>(&self, text: &'t str, with: R) -> Cow<'t, str> {
        self.replacen(text, 0, with)
    }

    /// `text` with at most `limit` matches replaced, or all of them if that is 0.
    pub fn replacen<'t, R: Replacer>(&self, text: &'t str, limit: usize, with: R) -> Cow<'t, str> {
        match self.quickly_matches(text) {
            Some(false) => text.into(),
            _ => self.deref().replacen(text, limit, with),
        }
    }

    #[inline]
    fn program_for(&self, text: &str) -> Option<&Program> {
        self.program
            .as_ref()
            .filter(|_| text.len() <= MAX_SHORT_TEXT && set::is_ascii(text.as_bytes()))
    }

    fn quickly_matches(&self, text: &str) -> Option<bool> {
        self.backtrack(self.program_for(text), text, 0, &mut Slots::new())
    }

    /// Whether there is a match from `from` on, whose groups are then in `slots`.
    #[inline]
    fn search(
        &self,
        program: Option<&Program>,
        text: &str,
        from: usize,
        slots: &mut Slots,
    ) -> bool {
        let found = self.backtrack(program, text, from, slots);
        found.unwrap_or_else(|| self.fill_generally(text, from, slots))
    }

    #[inline(never)]
    fn fill_generally(&self, text: &str, from: usize, slots: &mut Slots) -> bool {
        self.deref().captures_at(text, from).map(|groups| *slots = slots_of(&groups)).is_some()
    }

    /// Whether `text` matches, unless this is a case for the regex crate.
    #[inline(never)]
    fn backtrack(
        &self,
        program: Option<&Program>,
        text: &str,
        from: usize,
        slots: &mut Slots,
    ) -> Option<bool> {
        let (program, text) = (program?, text.as_bytes());
        let Some(start) = backtrack::first_start(program, text, from) else { return Some(false) };
        *slots = captures::unset(2 * self.names.len());
        backtrack::search(program, text, start, slots)
    }
}

/// A part of `text` as the regex crate's own type, which only a search can make. With the `$`, that
/// is one pass backwards.
fn stretch(text: &str, range: Range<usize>) -> regex::Match<'_> {
    static SOME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[\x00-\x7f]+$").expect("it is valid"));
    static NONE: LazyLock<Regex> = LazyLock::new(|| Regex::new("").expect("it is valid"));
    let rest = if range.is_empty() { &NONE } else { &SOME };
    rest.find_at(&text[..range.end], range.start).expect("the text is ASCII")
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
