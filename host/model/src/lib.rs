//! Talking to language models.
//!
//! A [`Spec`] and its [`Settings`] make a [`Model`], which answers a [`Request`] with a [`Reply`]
//! or a typed [`Error`]. Around each call it reserves tokens, paces, retries, and shows the
//! [`Exchange`] to a recorder. A [`Replay`] serves recorded replies again, by their [`Key`].
//!
//! [`repair`] is the one loop in which something is proposed, checked and proposed again;
//! [`Model::repair`] is its usual form. [`code_blocks`] and [`find_json`] take a reply apart.

mod budget;
mod conversation;
mod environment;
mod error;
mod exchange;
mod find;
mod model;
mod portable;
mod provider;
mod repair;
mod replay;
mod request;
mod settings;
mod spec;
mod tokens;

pub use error::{Error, no_model};
pub use exchange::{Exchange, Recorder};
pub use find::{CodeBlock, code_blocks, find_json};
pub use model::Model;
pub use repair::{Attempt, End, Feedback, Propose, Repaired, Submission, Turn, Verdict, repair};
pub use replay::Replay;
pub use request::{Delta, Key, Message, Reply, Request, Tool, ToolCall, ToolResult};
pub use settings::{Api, Price, Providers, Settings};
pub use spec::{Spec, shareable_name};
pub use tokens::{Usage, estimate_tokens};
