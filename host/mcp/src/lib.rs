//! The toolbox and the authoring loop, served over MCP.

mod authoring;
mod server;

pub use authoring::authoring_tools;
pub use server::serve;
