//! What a record must look like, and the check that every record passes.
//!
//! A [`Schema`] is a JSON Schema for one object, read more strictly than the standard asks:
//! `format` is asserted, defaults are filled in, a property that nothing declares is an error, and
//! no reference leaves the document. Its top-level properties are its [`Field`]s.
//!
//! [`Schema::check`] takes a record as untrusted text. The usual record is accepted by one scan
//! that builds no tree; any other is parsed, completed and validated, and what is wrong with it
//! comes back as [`Violations`].

mod conform;
mod data_type;
mod document;
mod field;
mod file;
mod formats;
mod layout;
mod outline;
mod part;
mod scan;
mod schema;
mod shorthand;
mod strict_json;
#[cfg(test)]
mod tests;
mod types;
mod violation;

pub use data_type::DataType;
pub use field::{Field, FieldType, FilledBy};
pub use schema::Schema;
pub use violation::{Violation, Violations};
