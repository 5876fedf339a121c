//! MCP in both directions: the toolbox and the authoring loop are served, and others' servers used.

mod authoring;
mod client;
mod http;
mod pages;
mod process;
mod server;
mod tool;

pub use authoring::authoring_tools;
pub use client::Client;
pub use http::HttpSettings;
pub use pages::Pages;
pub use server::Server;
