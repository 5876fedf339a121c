//! How records are kept, and what an output already holds.
//!
//! [`open`] gives the [`Sink`] for a [`Destination`]. A record is known by its [`fingerprint`], or
//! by its key.

mod checkpoint;
mod csv;
mod database;
mod draft;
mod edits;
mod encode;
mod file;
mod identity;
mod lock;
mod multiset;
mod open;
mod options;
mod parquet;
mod postgres;
mod record;
mod respelling;
mod rewrite;
mod sink;
mod sqlite;
mod stream;
mod table_sink;
mod typed;
mod whole_file;
mod xml;
mod yaml;

pub use checkpoint::{Checkpoint, Resumed};
pub use identity::{ORIGIN, filled_fields, fingerprint, key_hash};
pub use multiset::{Multiset, Taken};
pub use open::open;
pub use options::{Column, DEFAULT_TABLE, Destination, Options};
pub use postgres::PostgresUrl;
pub use respelling::Respelling;
pub use sink::{Changes, Sink, Visit};
pub use stream::ClosedPipe;
