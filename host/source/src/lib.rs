//! From the sources that a user names to batches of inputs.
//!
//! One thread goes through the sources in order, and through the lists, sitemaps, listings and archives
//! among them. It has each fetched and then read, and [`open`] gives the results as an
//! [`InputStream`].

mod accounts;
mod listing;
mod opener;
mod options;
mod stream;
mod traversal;

pub use options::{Options, Sources};
pub use stream::{InputStream, open};
