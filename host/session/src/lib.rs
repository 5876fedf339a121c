//! Puts trommel's parts together, for the command and the library alike.
//!
//! A [`Session`] knows a root folder, the user's configuration and who is listening. It does an
//! extraction [`Request`], and hands out what other work needs: a model, a toolbox, a journal.

mod config;
mod extraction_tool;
mod model;
mod readers;
mod request;
mod schema;
mod session;
pub mod values;
mod want;

pub use extraction_tool::{ExtractionTool, SourceArguments};
pub use model::ModelChoice;
pub use request::Request;
pub use schema::SchemaSource;
pub use session::{Session, finish_run};
