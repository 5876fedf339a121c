//! The tools that an agent or a client can call, and what each may reach.
//!
//! A [`Toolbox`] draws on its sources of tools: [`NativeTool`]s, the bundled plugins, the plugins
//! and MCP servers in the tools folder, and components that exist for this session only. [`Toolbox::list`] looks at them afresh
//! each time, so a file that is dropped in needs no restart. [`Toolbox::call`] always yields an
//! [`Observation`].

mod arguments;
mod call;
mod catalog;
mod component;
mod describe;
mod grants;
mod install;
mod listing;
mod names;
mod native_tool;
mod observation;
mod provider;
mod receipt;
mod server;
mod source;
mod toolbox;

pub use component::Component;
pub use install::Added;
pub use listing::{Listing, Tool};
pub use native_tool::NativeTool;
pub use observation::{Observation, Refusal, Status};
pub use provider::Origin;
pub use receipt::{Receipt, sha256};
pub use server::{Endpoint, ServerClient};
pub use toolbox::{Settings, Toolbox};
pub use trommel_sandbox::{Denial, Grants, Reply, ToolSpec};
