//! A page that a listing led to carries that listing's entry at its end. So the entry is stored,
//! hashed and retried with the page, and a page is new when either has changed.

use memchr::memmem;

const MARK: &str = "\n<!--trommel:listing-->";

pub(super) fn with_listing(page: &str, entry: &str) -> String {
    [page, MARK, entry].concat()
}

/// The page itself, and its entry in a listing.
pub fn split_listing(input: &str) -> (&str, Option<&str>) {
    match memmem::find(input.as_bytes(), MARK.as_bytes()) {
        Some(at) => (&input[..at], Some(&input[at + MARK.len()..])),
        None => (input, None),
    }
}
