//! How records are kept, and what an output already holds.
//!
//! [`open`] gives the [`Sink`] that a file's extension names.

mod append;
mod checkpoint;
mod csv;
mod encode;
mod lock;
mod open;
mod options;
mod record;
mod replace;
mod sink;
mod sqlite;
mod stdout;
mod table;
mod xml;
mod yaml;

pub use checkpoint::{Checkpoint, Resumed};
pub use open::open;
pub use options::{Column, ColumnType, DEFAULT_TABLE, Options};
pub use sink::Sink;
pub use stdout::ClosedPipe;
