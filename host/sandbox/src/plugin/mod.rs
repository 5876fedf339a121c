//! Components that offer tools: through `trommel:plugin/tool`, as any WIT functions, or as a command.

mod command;
mod interface;
mod reflect;
mod tool;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::command::Command;
use self::interface::ToolInterface;
use self::reflect::{Function, reflect};
pub use self::tool::{Annotations, Reply, ToolSpec};
use crate::access::Permissions;
use crate::guest::Guest;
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

/// One call of a plugin.
pub struct Call<'a> {
    /// What [`Plugin::describe`] calls the tool.
    pub name: &'a str,
    pub arguments: &'a Value,
    pub grants: &'a Grants,
    /// The file of its store. Without one, a store lasts for this call.
    pub store: Option<&'a Path>,
    pub limits: &'a Limits,
}

/// How a call went.
#[derive(Debug)]
pub struct Called {
    pub result: Result<Reply, Failure>,
    /// What the tool was refused, if that seems to have mattered.
    pub denial: Option<Denial>,
    /// What it printed, if it succeeded. A failure has its own log.
    pub printed: String,
}

/// A loaded plugin. Each call runs in a fresh instance, and any number can run at once.
pub struct Plugin {
    guest: Guest,
    exports: Exports,
}

enum Exports {
    Tool(ToolInterface),
    Reflected { functions: BTreeMap<String, Function>, omissions: Vec<String> },
    Command(Command),
}

impl Plugin {
    pub(crate) async fn new(guest: Guest, wasm: &[u8], wit: Option<&str>) -> Result<Self> {
        if let Some(interface) = ToolInterface::find(&guest) {
            return Ok(Self { guest, exports: Exports::Tool(interface) });
        }
        let (wasm, wit) = (wasm.to_vec(), wit.map(str::to_owned));
        let (functions, omissions) =
            tokio::task::spawn_blocking(move || reflect(&wasm, wit.as_deref())).await??;
        // Some toolchains give every component a `run`, so its own functions come first.
        let exports = match Command::find(&guest).filter(|_| functions.is_empty()) {
            Some(command) => Exports::Command(command),
            None => Exports::Reflected { functions, omissions },
        };
        Ok(Self { guest, exports })
    }

    /// Whether [`call`](Self::call) checks arguments. If not, the caller should, by their schema.
    pub fn checks_arguments(&self) -> bool {
        matches!(self.exports, Exports::Reflected { .. })
    }

    /// Fails if the plugin offers no tool. A command is called as the `plugin` is.
    pub async fn describe(&self, plugin: &str) -> Result<Description> {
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
            Exports::Command(_) => {
                Description { tools: vec![Command::spec(plugin)], omissions: Vec::new() }
            }
        };
        match (&description.tools[..], &description.omissions[..]) {
            ([], []) => bail!("it offers no tool, as it exports no function of its own"),
            ([], omissions) => bail!("it offers no tool: {}", omissions.join("; ")),
            _ => Ok(description),
        }
    }

    /// An error means that the grants could not be set up; whatever the guest does ends in
    /// [`Called`].
    pub async fn call(&self, call: Call<'_>) -> Result<Called> {
        let access = Permissions::granted(call.grants, call.store, call.limits)?;
        let (denials, mut printed) = (access.denials.clone(), String::new());
        let result = self.dispatch(&call, access, &mut printed).await;
        let denial = telling(denials.take(), call.arguments, call.grants, result.as_ref().err());
        Ok(Called { result, denial, printed })
    }

    async fn dispatch(
        &self,
        &Call { name, arguments, limits, .. }: &Call<'_>,
        access: Permissions,
        printed: &mut String,
    ) -> Result<Reply, Failure> {
        let mut running;
        let reply = match &self.exports {
            Exports::Command(command) => {
                return command.call(&self.guest, name, arguments, access, limits).await;
            }
            Exports::Tool(interface) => {
                running = self.guest.start(limits, access).await?;
                interface.call(&mut running, name, arguments).await?
            }
            Exports::Reflected { functions, .. } => {
                let unknown =
                    || Failure::new(FailureKind::Error, "there is no such tool", "".into());
                let function = functions.get(name).ok_or_else(unknown)?;
                running = self.guest.start(limits, access).await?;
                function.call(&self.guest, &mut running, arguments).await?
            }
        };
        *printed = running.take_log(0);
        Ok(reply)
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
        Denial::Http(_) | Denial::Write(_) | Denial::Store => true,
        Denial::Config(_) => false,
        Denial::Read(path) => names_part_of(arguments, path),
        Denial::Env(name) => {
            !grants.env.contains(name) && failure.is_some_and(|it| it.message.contains(name))
        }
    });
    let gave_up = failure.is_some_and(|Failure { kind, message, log, .. }| {
        *kind == FailureKind::Error || [message, log].iter().any(|it| it.contains("not permitted"))
    });
    let first_read = denials.iter().find(|denial| matches!(denial, Denial::Read(_)));
    // Settings are often optional, so the one that was missed last is the likeliest cause.
    let last_setting = denials.iter().rfind(|denial| matches!(denial, Denial::Config(_)));
    let guess = last_setting.filter(|_| failure.is_some()).or(first_read.filter(|_| gave_up));
    deliberate.or(guess).cloned()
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
