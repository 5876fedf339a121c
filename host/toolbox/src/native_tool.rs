//! Tools that are part of the host.

use anyhow::Result;
use futures::future::BoxFuture;
use serde_json::Value;
use trommel_sandbox::{Grants, Reply, ToolSpec};

/// A tool that is host code. No sandbox confines it, so it must keep to its grants itself.
pub trait NativeTool: Send + Sync {
    fn spec(&self) -> ToolSpec;

    /// Runs with `arguments` that fit the input schema.
    ///
    /// [`Grants::client`] and [`Grants::check_read`] enforce `grants`. An error that stems from
    /// either is reported with the command that would grant what is missing.
    fn call<'a>(&'a self, arguments: Value, grants: &'a Grants) -> BoxFuture<'a, Result<Reply>>;
}
