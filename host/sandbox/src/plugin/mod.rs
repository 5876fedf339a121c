//! Components that offer tools: through `trommel:plugin/tool`, or as any WIT functions.

mod interface;
mod reflect;
mod tool;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::interface::ToolInterface;
use self::reflect::{Function, reflect};
pub use self::tool::Reply;
pub use self::tool::ToolSpec;
use crate::access::Permissions;
use crate::guest::{Guest, Running};
use crate::{Denial, Failure, FailureKind, Grants, Limits};

/// One slow plugin must not hold up a listing for long.
const DESCRIBE_TIMEOUT: Duration = Duration::from_secs(10);

/// What a plugin offers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Description {
    /// Never empty.
    pub tools: Vec<ToolSpec>,
    /// What was left out, and why.
    pub omissions: Vec<String>,
}

/// How a call went.
#[derive(Debug)]
pub struct Called {
    pub result: Result<Reply, Failure>,
    /// What the tool was refused, if that seems to have mattered.
    pub denial: Option<Denial>,
}

/// A loaded plugin. Each call runs in a fresh instance, and any number can run at once.
pub struct Plugin {
    guest: Guest,
    exports: Exports,
}

enum Exports {
    Tool(ToolInterface),
    Reflected { functions: BTreeMap<String, Function>, omissions: Vec<String> },
}

impl Plugin {
    pub(crate) async fn new(guest: Guest, wasm: &[u8], wit: Option<&str>) -> Result<Self> {
        if let Some(interface) = ToolInterface::find(&guest) {
            return Ok(Self { guest, exports: Exports::Tool(interface) });
        }
        let (wasm, wit) = (wasm.to_vec(), wit.map(str::to_owned));
        let (functions, omissions) =
            tokio::task::spawn_blocking(move || reflect(&wasm, wit.as_deref())).await??;
        Ok(Self { guest, exports: Exports::Reflected { functions, omissions } })
    }

    /// Whether [`call`](Self::call) checks arguments. If not, the caller should, by their schema.
    pub fn checks_arguments(&self) -> bool {
        matches!(self.exports, Exports::Reflected { .. })
    }

    /// Fails if the plugin offers no tool.
    pub async fn describe(&self) -> Result<Description> {
        let description = match &self.exports {
            Exports::Tool(interface) => {
                let limits = Limits { timeout: DESCRIBE_TIMEOUT, ..Limits::default() };
                let failed = |failure: Failure| anyhow!("`describe` failed: {}", failure.message);
                let running = self.guest.start(&limits, Permissions::inert(&limits)).await;
                let text = interface.describe(&mut running.map_err(failed)?).await;
                Description {
                    tools: interface::specs(&text.map_err(failed)?)?,
                    omissions: Vec::new(),
                }
            }
            Exports::Reflected { functions, omissions } => Description {
                tools: functions.iter().map(|(name, function)| function.spec(name)).collect(),
                omissions: omissions.clone(),
            },
        };
        match (&description.tools[..], &description.omissions[..]) {
            ([], []) => bail!("it offers no tool, as it exports no function of its own"),
            ([], omissions) => bail!("it offers no tool: {}", omissions.join("; ")),
            _ => Ok(description),
        }
    }

    /// Calls the tool that [`describe`](Self::describe) calls `name`. An error means that the
    /// grants could not be set up; whatever the guest does ends in [`Called`].
    pub async fn call(
        &self,
        name: &str,
        arguments: &Value,
        grants: &Grants,
        limits: &Limits,
    ) -> Result<Called> {
        let access = Permissions::granted(grants, limits)?;
        let denials = access.denials.clone();
        let result = match self.guest.start(limits, access).await {
            Ok(mut running) => self.dispatch(&mut running, name, arguments).await,
            Err(failure) => Err(failure),
        };
        let denial = telling(denials.take(), arguments, grants, result.as_ref().err());
        Ok(Called { result, denial })
    }

    async fn dispatch(
        &self,
        running: &mut Running,
        name: &str,
        arguments: &Value,
    ) -> Result<Reply, Failure> {
        match &self.exports {
            Exports::Tool(interface) => interface.call(running, name, arguments).await,
            Exports::Reflected { functions, .. } => match functions.get(name) {
                Some(function) => function.call(&self.guest, running, arguments).await,
                None => {
                    Err(Failure::new(FailureKind::Error, "there is no such tool", String::new()))
                }
            },
        }
    }
}

/// The denial worth reporting. Runtimes probe for files and variables that they do not need, and
/// the operator must not be asked to grant those.
fn telling(
    denials: Vec<Denial>,
    arguments: &Value,
    grants: &Grants,
    failure: Option<&Failure>,
) -> Option<Denial> {
    let deliberate = denials.iter().find(|denial| match denial {
        Denial::Http(_) | Denial::Write(_) => true,
        Denial::Read(path) => names_part_of(arguments, path),
        Denial::Env(name) => {
            !grants.env.contains(name) && failure.is_some_and(|it| it.message.contains(name))
        }
    });
    let gave_up = failure.is_some_and(|Failure { kind, message, log, .. }| {
        *kind == FailureKind::Error || [message, log].iter().any(|it| it.contains("not permitted"))
    });
    let first_read = denials.iter().find(|denial| matches!(denial, Denial::Read(_)));
    deliberate.or(first_read.filter(|_| gave_up)).cloned()
}

/// Whether some string in `arguments` ends in the name of `path`, or of a folder above it.
fn names_part_of(arguments: &Value, path: &Path) -> bool {
    match arguments {
        Value::String(text) => {
            Path::new(text).file_name().is_some_and(|name| path.iter().any(|part| part == name))
        }
        Value::Array(items) => items.iter().any(|item| names_part_of(item, path)),
        Value::Object(fields) => fields.values().any(|field| names_part_of(field, path)),
        _ => false,
    }
}
