//! The stages that know no model: read, run, validate and commit.

mod committer;
pub(crate) mod drift;
mod fault;
mod inputs;
mod progress;
mod records;
mod runner;
mod scheduler;
mod window;

pub(crate) use committer::Committer;
pub(crate) use fault::Fault;
use fault::{UNJUDGED, UNREADABLE};
pub(crate) use inputs::Inputs;
pub use runner::BatchRunner;
pub(crate) use runner::has_value;
pub(crate) use scheduler::{Delivery, Scheduler};
pub(crate) use window::{BatchResult, InputResult, Row, Window, input, spread};
