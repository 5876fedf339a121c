//! `wasi:logging`, which goes where printed text goes.

use wasmtime::component::{ComponentType, Lift, Linker, WasmStr};
use wasmtime::{Result, StoreContextMut};

use crate::host::State;

/// The proposal had no version at first.
pub(crate) const INTERFACES: [&str; 2] =
    ["wasi:logging/logging@0.1.0-draft", "wasi:logging/logging"];

#[derive(Clone, Copy, Debug, ComponentType, Lift)]
#[component(enum)]
#[repr(u8)]
#[allow(dead_code, reason = "guests make them")]
enum Level {
    #[component(name = "trace")]
    Trace,
    #[component(name = "debug")]
    Debug,
    #[component(name = "info")]
    Info,
    #[component(name = "warn")]
    Warn,
    #[component(name = "error")]
    Error,
    #[component(name = "critical")]
    Critical,
}

pub(super) fn add_to_linker(linker: &mut Linker<State>) -> Result<()> {
    INTERFACES.into_iter().try_for_each(|name| linker.instance(name)?.func_wrap("log", log))
}

fn log(
    store: StoreContextMut<State>,
    (level, context, message): (Level, WasmStr, WasmStr),
) -> Result<()> {
    let (context, message) = (context.to_str(&store)?, message.to_str(&store)?);
    let label = format!("{} {context}", format!("{level:?}").to_lowercase());
    store.data().log.line(&format!("{}: {message}", label.trim_end()));
    Ok(())
}
