//! Writing files: whole, through no planted link, and so that damage is noticed.

mod checksum;
mod links;
mod whole;

pub use checksum::{read_checked, verify, write_checked};
pub use links::{named_file, open_unlinked, refuse_links, within, write_named};
pub use whole::{remove, replace};
