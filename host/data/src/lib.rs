//! Sources in, sinks out.
//!
//! [`open`] takes sources (files, folders, URLs, `-`) and gives a [`Reader`], which cuts them into
//! inputs of one [`Kind`] and yields those in [`Batch`]es, in source order. It opens nothing that
//! its [`Access`] does not allow. [`feed`] reads feeds, and [`sink`] writes records.

pub mod feed;
mod line_ends;
pub mod sink;
mod source;

pub use source::{
    Access, Batch, Bookmark, Event, Finished, Item, Kind, Options, Origin, Reader, Status,
    is_teaser, open,
};
