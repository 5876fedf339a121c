//! A model that uses tools.
//!
//! An [`Agent`] is a conversation in which a model calls a toolbox: it is made from a [`Setup`],
//! stays within [`Bounds`], and tells an [`Operator`] what it does. An [`Answer`] goes through the
//! repair loop until the schema and the [`AnswerCheck`], such as a [`Reflection`], accept it.

mod agent;
mod reflection;

pub use agent::{Agent, Answer, AnswerCheck, Bounds, Operator, Setup};
pub use reflection::Reflection;
