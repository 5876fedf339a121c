//! The stages that know no model: run and validate.

pub(crate) mod drift;
mod fault;
mod runner;
mod window;

pub(crate) use fault::{Fault, MASKED_URL, UNJUDGED, UNREADABLE};
pub(crate) use runner::{BatchRunner, has_value, spawn};
pub(crate) use window::{BatchResult, InputResult, Row, Window, input, spread, stable_text};
