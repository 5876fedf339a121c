//! Loads WebAssembly components and calls them under limits and grants.
//!
//! A [`Sandbox`] turns a component's bytes into native code, which it caches. Every call then
//! runs in an instance of its own under [`Limits`], so nothing a guest does outlives the call.
//!
//! An [`Extractor`] is a guest that is granted nothing. It takes a batch of inputs and gives an
//! [`Extraction`] with exactly one [`InputResult`] for each, whatever the guest does: a [`Failure`] is
//! charged to the input that caused it, and the rest of the batch still comes out.
//!
//! A [`Reader`] is granted nothing either, and takes one document.
//!
//! A [`Plugin`] offers tools. It reaches outside through WASI, as far as its [`Grants`] go; what it
//! is refused comes back as a [`Denial`], which knows the grant that would have allowed it.

mod access;
mod cache;
mod engine;
mod extractor;
mod failure;
mod guest;
mod host;
mod imports;
mod limits;
mod log;
mod memory;
mod meter;
mod plugin;
mod precompile;
mod preview1;
mod reader;
mod sandbox;
mod streams;

pub use access::{Denial, Grants, SecretGrant, is_key, is_variable, resolve};
pub use extractor::{Extraction, Extractor, InputResult};
pub use failure::{Failure, FailureKind};
pub use host::FeedReader;
pub use imports::interface_names;
pub use limits::Limits;
pub use plugin::{Annotations, Call, Called, Description, Plugin, Reply, ToolSpec};
pub use precompile::{Precompiler, precompile};
pub use reader::{Contents, Part, Reader};
pub use sandbox::{MAX_COMPONENT_BYTES, Sandbox, as_component};

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
