//! Bytes as text, and links as addresses, in the same way for the host and its plugins.

mod decode;
mod link;
pub mod markup;

pub use decode::{Declares, Decoded, Labels};
pub use link::resolve;
