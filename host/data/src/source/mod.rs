//! From the sources that a user names to batches of inputs.
//!
//! One thread [walks](walk) the sources in order, while tasks [fetch] ahead of it. Each file or
//! download becomes a [stream] of bytes, which is [sniffed](sniff) and then [cut] into rows, or
//! read whole as a [document] or a feed's [entries]. The [outlet] packs the inputs into batches.

mod access;
mod batch;
mod bookmark;
mod cut;
mod document;
mod entries;
mod fetch;
mod group;
mod index;
mod kind;
mod limits;
mod markup;
mod options;
mod outlet;
mod page;
mod place;
mod reader;
mod sniff;
mod stream;
mod teaser;
mod walk;

pub use access::Access;
pub use batch::{Batch, Item, Origin};
pub use bookmark::Bookmark;
pub use kind::Kind;
pub use options::Options;
pub use reader::{Event, Finished, Reader, Status, open};
pub use teaser::is_teaser;
