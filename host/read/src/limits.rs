//! The limits on what is read. `docs/sources.md` states them to users.

pub(crate) const MB: usize = 1 << 20;

/// A line, an entry of several lines, a row or an array's element.
pub(crate) const ROW_BYTES: usize = 16 * MB;
/// A page, feed, document, sitemap or list, once decompressed. A sitemap may have 50 MB.
pub(crate) const DOCUMENT_BYTES: usize = 64 * MB;
/// How much of an input that is too long is kept, to recognise it by.
pub(crate) const KEPT_BYTES: usize = 4096;

/// The depth at which guests' JSON parsers give up.
pub(crate) const JSON_DEPTH: usize = 128;
/// Parsing HTML is quadratic in its depth. Browsers stop nesting at 512.
pub(crate) const HTML_DEPTH: usize = 4000;

/// Deflate reaches 1,032 to 1 on one byte repeated, and a dull log about 300 to 1.
pub(crate) const GZIP_RATIO: u64 = 800;
/// Below this size no ratio does harm.
pub(crate) const GZIP_GRACE_BYTES: u64 = 256 * MB as u64;
