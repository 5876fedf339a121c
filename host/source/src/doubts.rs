//! Gaps that a later source may still close, and that are reported at the end.

use std::collections::{BTreeMap, HashSet};

use trommel_fetch::{SourceRef, url_id};
use trommel_read::Gap;
use url::{Position, Url};

use crate::paging::Announced;

#[derive(Default)]
pub(crate) struct Doubts {
    /// Each warning with its summary, and whether it has been disproved.
    expected: BTreeMap<String, (&'static str, bool)>,
    /// For each path, the name of the last page of it that was read, and what that announces.
    announced: BTreeMap<String, (String, Announced)>,
}

fn path(source: &SourceRef) -> &str {
    source.url().map_or("", |url| &url[Position::BeforeHost..Position::AfterPath])
}

impl Doubts {
    /// Something must be found in one page of the site of `source` at least.
    pub(crate) fn expect(
        &mut self,
        source: &SourceRef,
        is_found: bool,
        summary: &'static str,
        warning: impl Fn(&str) -> String,
    ) {
        let site =
            source.url().and_then(Url::host_str).map_or("the files".into(), |it| format!("`{it}`"));
        self.expected.entry(warning(&site)).or_insert((summary, false)).1 |= is_found;
    }

    pub(crate) fn announce(&mut self, source: &SourceRef, next: Option<Announced>) {
        match next {
            Some(next) => {
                _ = self.announced.insert(path(source).into(), (source.name.clone(), next))
            }
            None => self.forget_next(source),
        }
    }

    pub(crate) fn forget_next(&mut self, source: &SourceRef) {
        self.announced.remove(path(source));
    }

    /// `seen` holds the ids of all that was read.
    pub(crate) fn into_gaps(self, seen: &HashSet<String>) -> impl Iterator<Item = Gap> {
        let unmet = self.expected.into_iter().filter(|(_, (_, is_found))| !is_found);
        let is_unread =
            |next: &Announced| next.url.as_ref().is_none_or(|url| !seen.contains(&url_id(url)));
        let unread = self.announced.into_values().filter(move |(_, next)| is_unread(next));
        let unread = unread.map(|(name, Announced { advice, .. })| Gap {
            warning: format!("`{name}` goes on in a next page, which was not read\nhint: {advice}; `--next none` is for this page alone"),
            summary: "a next page that was not read",
        });
        unmet.map(|(warning, (summary, _))| Gap { warning, summary }).chain(unread)
    }
}
