//! A run from the journal, as text or as a page.

mod details;
pub mod page;
pub mod text;

pub use details::Details;
