//! Runs trommel inside another program, on tokio.
//!
//! A [`Session`] does a [`Job`] as `trommel extract` would, and can send its records to a channel.
//!
//! ```no_run
#![doc = include_str!("../../../examples/session.rs")]
//! ```
//!
//! An [`Extractor`] is a folder that `trommel extract` has saved. It needs no model and no
//! compiler, and gives one [`Outcome`] for each input. A [`Toolbox`] calls tool plugins with the
//! grants that `trommel tools grant` has stored.
//!
//! ```no_run
#![doc = include_str!("../../../examples/embed.rs")]
//! ```
//!
//! The default feature, `cli`, builds the command. The library needs none.

#![deny(missing_docs)]

mod library {
    pub(crate) mod error;
    pub(crate) mod extractor;
    pub(crate) mod job;
    pub(crate) mod limits;
    pub(crate) mod session;
    pub(crate) mod toolbox;
}

pub use library::error::{Error, ErrorKind};
pub use library::extractor::{Extractor, Outcome};
pub use library::job::Job;
pub use library::limits::Limits;
pub use library::session::{Report, Session};
pub use library::toolbox::{Observation, Tool, Toolbox};
