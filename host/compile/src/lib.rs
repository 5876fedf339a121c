//! Turns source text into a WebAssembly component, or into diagnostics about it.
//!
//! A [`Source`] is one file in some [`Language`], written for a [`Role`]. A [`Compiler`] adds the
//! export and the SDK, type-checks the file and builds it. What is wrong with the file comes back
//! as [`Diagnostics`]; an `Err` always means that the machine is not set up, never that the
//! author erred.
//!
//! Source text is not trusted, so every program that reads it runs [`Confined`]. Those from PyPI
//! and npm are each a pinned [`Program`].
//!
//! A person's [`Project`] has modules and dependencies, and is trusted as far as building it goes.
//!
//! The plugins that ship inside the binary are [`bundled`].

mod bundled;
mod compiler;
mod confine;
mod context;
mod diagnostic;
mod dispatch;
mod interpreted;
mod language;
mod programs;
mod project;
mod python;
mod rust;
mod sections;
mod source;
mod texts;
mod typescript;

pub use bundled::{Bundled, bundled, bundled_plugins};
pub use compiler::Compiler;
pub use confine::{Confined, Ending, Finished, files_are_confined};
pub use context::Requirement;
pub use diagnostic::{Diagnostic, Diagnostics, Position};
pub use language::{Language, Role};
pub use programs::{Installed, Program, Runtime};
pub use project::{Project, WANTED_GRANTS};
pub use python::PydanticModel;
pub use sections::{add_section, section};
pub use source::{Built, Source};
