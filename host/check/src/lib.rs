//! Finds the code in a text and says whether it is any good.
//!
//! A [`Checker`] is given a [`Subject`]: a source file, or prose such as a model's answer. As its
//! [`Options`] say, it [`Find`]s the code, installs what that imports, type-checks it, runs it
//! within [`Limits`] and has a model judge it. Each evaluator adds an [`Evaluation`] to the
//! [`Report`]. An `Err` always means that the machine is not set up, never that the code is wrong.
//!
//! Neither the code nor the packages that it names are trusted. Type checkers are confined as
//! compilers are, and only bubblewrap ever executes either.

mod checker;
mod find;
mod jail;
mod judge;
mod packages;
mod python;
mod report;
mod rust;
mod subject;
mod toolchain;
mod typescript;

pub use checker::{Checker, Options};
pub use find::Find;
pub use jail::{Limits, can_run};
pub use report::{Evaluation, Report};
pub use subject::Subject;
