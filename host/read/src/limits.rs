//! The limits on what is read. `docs/sources.md` states them to users.

pub(crate) const MB: usize = 1 << 20;

/// A line, an entry of several lines, a row or an array's element.
pub(crate) const ROW_BYTES: usize = 16 * MB;
/// A page, feed, document, message, sitemap or list, once decompressed. A sitemap may have 50 MB.
pub(crate) const DOCUMENT_BYTES: usize = 64 * MB;
/// How much of an input that is too long is kept, to recognise it by.
pub(crate) const KEPT_BYTES: usize = 4096;

/// The depth at which guests' JSON parsers give up.
pub(crate) const JSON_DEPTH: usize = 128;
/// Parsing HTML is quadratic in its depth. Browsers stop nesting at 512.
pub(crate) const HTML_DEPTH: usize = 4000;
/// And in the attributes of one tag.
pub(crate) const HTML_ATTRIBUTES: usize = 1000;

/// Deflate reaches 1,032 to 1 on one byte repeated, and a dull log about 300 to 1.
pub(crate) const EXPANSION_RATIO: u64 = 800;
/// Below this size no ratio does harm.
pub(crate) const EXPANSION_GRACE_BYTES: u64 = 256 * MB as u64;
pub(crate) const ARCHIVE_MEMBERS: usize = 1_000_000;
