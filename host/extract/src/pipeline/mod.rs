//! The stages that know no model: read, run, validate and commit.

mod conveyor;
mod fault;
mod inputs;
mod ledger;
mod progress;
mod records;
mod sift;
mod window;

pub(crate) use conveyor::{Conveyor, Delivery};
pub(crate) use fault::Fault;
use fault::{UNJUDGED, UNREADABLE};
pub(crate) use inputs::Inputs;
pub(crate) use ledger::Ledger;
pub(crate) use sift::has_value;
pub use sift::{Sifter, Verdict};
pub(crate) use window::{Fate, Row, Sifted, Window, input, spread};
