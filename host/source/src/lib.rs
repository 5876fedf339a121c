//! From the sources that a user names to batches of inputs.
//!
//! One thread goes through the sources in order, and through the lists, sitemaps, listings and archives
//! among them. It has each fetched and then read, and [`open`] gives the results as an
//! [`InputStream`].

mod accounts;
mod doubts;
mod frontier;
mod link;
mod opener;
mod options;
mod paging;
mod reach;
mod stream;
mod traversal;

pub use frontier::{is_logout, url_pattern};
pub use options::{Options, Sources};
pub use reach::Reach;
pub use stream::{InputStream, open};
