//! How bytes become inputs, and nothing of where they came from.
//!
//! A [`Document`] is a stream of bytes with a name. Its [`Shape`] tells which [`Kind`] of input it
//! holds, and the [`Reader`] of that kind gives those to a [`BatchSender`], which packs them into
//! [`Batch`]es. An [`Archive`] holds further documents, and a [`Plugin`] turns a document of its
//! format into those that a reader knows.

mod archive;
mod batch;
mod bookmark;
mod compression;
mod document;
mod entries;
mod event;
pub mod feed;
pub mod index;
mod kind;
mod limits;
mod line_ends;
mod mail;
mod page;
mod plugin;
mod reader;
mod readers;
mod rows;
mod sender;
mod sniff;
mod stream;
mod teaser;
mod text;

pub use archive::Archive;
pub use batch::{Batch, Item, Marks, Names, Origin};
pub use bookmark::{Bookmark, Resume, Unended};
pub use document::Document;
pub use event::{Event, Finished, Gap, Message, Outline, Status};
pub use kind::{Kind, Syntax};
pub use page::{Html, ListingEntry, Selector, parse_html, readable_page, split_listing};
pub use plugin::{Contents, Convert, Format, Plugin, Plugins};
pub use reader::{Ending, LinkedPages, Options, Quoting, Reader, Reading, TableOptions};
pub use readers::reader_for;
pub use sender::BatchSender;
pub use sniff::{Shape, by_extension};
pub use stream::Stream;
pub use teaser::is_teaser;
pub use trommel_text::Labels;
