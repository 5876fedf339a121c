//! The tools that an agent or a client can call, and what each may reach.
//!
//! A [`Toolbox`] draws on its sources of tools: [`NativeTool`]s, the bundled plugins with the tools
//! folder, and components that exist for this session only. [`Toolbox::list`] looks at them afresh
//! each time, so a file that is dropped in needs no restart. [`Toolbox::call`] always yields an
//! [`Observation`].

mod call;
mod catalog;
mod grants;
mod install;
mod listing;
mod names;
mod native_tool;
mod observation;
mod provider;
mod source;
mod toolbox;

pub use listing::{Listing, Tool};
pub use native_tool::NativeTool;
pub use observation::{Observation, Refusal, Status};
pub use provider::{Component, Origin};
pub use toolbox::{Settings, Toolbox};
pub use trommel_sandbox::{Denial, Grants, Reply, ToolSpec};
