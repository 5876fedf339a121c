//! What documents of one design have in common.

use serde::{Deserialize, Serialize};

use crate::page::is_converted;
use crate::text::{has_digit, hash, pattern};

const SCANNED_BYTES: usize = 48 * 1024;
const MOST_FEATURES: usize = 96;
/// Fewer say nothing of a design.
const FEWEST_FEATURES: usize = 6;

/// The smallest hashes of a page's class names and labels, or of a document's fixed words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout(Vec<u32>);

impl Layout {
    pub fn of(html: &str) -> Self {
        let body = &html[html.find("<body").unwrap_or(0)..];
        let body = &body[..body.floor_char_boundary(SCANNED_BYTES)];
        let names = match is_converted(html) {
            // Longer pieces are prose, which differs within one design.
            true => pattern!(r">([^<>]{3,40})<"),
            false => pattern!(r#"(?-u: (?:class|id)=["'])([A-Za-z0-9_ -]+)|>([A-Za-z ]{2,30}):"#),
        };
        let words = names
            .captures_iter(body)
            .flat_map(|found| found.extract::<1>().1[0].split_whitespace());
        let mut features: Vec<_> =
            words.filter(|it| !has_digit(it)).map(|it| hash(0, it) as u32).collect();
        features.sort_unstable();
        features.dedup();
        features.truncate(if features.len() < FEWEST_FEATURES { 0 } else { MOST_FEATURES });
        Self(features)
    }

    /// The share of the smaller one's features that the other has too.
    pub fn likeness(&self, other: &Self) -> f64 {
        // Beyond its last hash, a layout that was cut may have any.
        let known_to = |it: &Self| it.0.get(MOST_FEATURES - 1).copied().unwrap_or(u32::MAX);
        let limit = known_to(self).min(known_to(other));
        let [own, others] =
            [self, other].map(|it| &it.0[..it.0.partition_point(|it| *it <= limit)]);
        let shared = own.iter().filter(|it| others.binary_search(it).is_ok()).count();
        if self == other { 1.0 } else { shared as f64 / own.len().min(others.len()).max(1) as f64 }
    }

    /// The same for equal layouts.
    pub fn name(&self) -> String {
        format!("layout-{:06x}", hash(0, &format!("{:?}", self.0)) >> 40)
    }
}
