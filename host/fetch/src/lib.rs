//! Where bytes are, and nothing of what they mean.
//!
//! A [`Source`] is what a user names; it stands for any number of [`SourceRef`]s. A [`Fetcher`]
//! hands each to the [`Fetch`] that knows its kind of location, within an [`Access`].

mod access;
mod address;
mod fetch;
mod fetcher;
mod group;
mod http;
mod local;
mod pattern;
mod prefetch;
mod render;
mod source_ref;

pub use access::Access;
pub use address::{OffSite, is_same_site, page_key};
pub use fetch::{Body, Expected, Fetch, Fetched, Pending};
pub use fetcher::Fetcher;
pub use group::{Group, Source, usual_extension};
pub use http::{Disallowed, Options};
pub use prefetch::Prefetch;
pub use render::{Render, find_browser};
pub use source_ref::{Location, SourceRef, extension_of, url_id};
