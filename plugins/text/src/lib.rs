//! Bytes as text, links as addresses and scripts as data, in the same way for the host and its plugins.

mod decode;
mod link;
pub mod markup;
pub mod script;

pub use decode::{Declares, Decoded, Labels};
pub use link::resolve;
