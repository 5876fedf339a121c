//! Calling `trommel:plugin/tool`.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use wasmtime::component::{ComponentExportIndex, ComponentType, Lift};

use super::{Reply, ToolSpec};
use crate::guest::{Guest, Running};
use crate::{Failure, FailureKind};

const INTERFACE: &str = "trommel:plugin/tool@1.0.0";
/// Descriptions are cached, and sent to models.
const MAX_DESCRIPTION_BYTES: usize = 1 << 20;

#[derive(ComponentType, Lift)]
#[component(record)]
struct RawReply {
    message: String,
    data: String,
}

pub(super) struct ToolInterface {
    describe: ComponentExportIndex,
    call: ComponentExportIndex,
}

impl ToolInterface {
    pub(super) fn find(guest: &Guest) -> Option<Self> {
        let export = |name| guest.export(Some(INTERFACE), name);
        Some(Self { describe: export("describe")?, call: export("call")? })
    }

    pub(super) async fn describe(&self, running: &mut Running) -> Result<String, Failure> {
        running.limit_output(MAX_DESCRIPTION_BYTES);
        running.call_typed(self.describe, (), [0]).await
    }

    pub(super) async fn call(
        &self,
        running: &mut Running,
        name: &str,
        arguments: &Value,
    ) -> Result<Reply, Failure> {
        let arguments = arguments.to_string();
        let returned: Result<RawReply, String> =
            running.call_typed(self.call, (name, arguments.as_str()), [arguments.len()]).await?;
        let fail = |kind, message: &str| Failure::new(kind, message, running.take_log(0));
        let RawReply { message, data } =
            returned.map_err(|error| fail(FailureKind::Error, &error))?;
        let data = serde_json::from_str(if data.is_empty() { "null" } else { &data });
        let data = data.map_err(|error| {
            fail(FailureKind::Contract, &format!("the tool's data is not JSON: {error}"))
        })?;
        Ok(Reply { message, data })
    }
}

/// Reads what `describe` returned.
pub(super) fn specs(text: &str) -> Result<Vec<ToolSpec>> {
    let specs: Vec<ToolSpec> =
        serde_json::from_str(text).context("`describe` did not return a JSON array of tools")?;
    for ToolSpec { name, input_schema, .. } in &specs {
        // Providers refuse a whole request over one such schema.
        ensure!(input_schema["type"] == "object", "the arguments of `{name}` are not an object");
    }
    Ok(specs)
}
