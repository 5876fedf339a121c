//! Tools, and a model that uses them.
//!
//! The [`toolbox`] holds every tool and what each may reach. An [`Agent`] is a conversation in
//! which a model calls them: it is made from a [`Setup`], stays within [`Bounds`], and tells an
//! [`Operator`] what it does. An [`Answer`] goes through the repair loop until the schema and the
//! [`AnswerCheck`], if there are any, accept it.

mod agent;
pub mod toolbox;

pub use agent::{Agent, Answer, AnswerCheck, Bounds, Operator, Setup};
