//! `wasi:config`: what `--set` and `--allow-env` give.

use std::collections::BTreeMap;

use wasmtime::component::{ComponentType, Linker, Lower};
use wasmtime::{Result, StoreContextMut};

use super::{Denial, Grants};
use crate::host::State;

/// Drafts are not compatible by their numbers, but these have the same functions.
pub(crate) const INTERFACES: [&str; 3] = [
    "wasi:config/store@0.2.0-rc.1",
    "wasi:config/store@0.2.0-draft",
    "wasi:config/runtime@0.2.0-draft",
];

#[derive(Default)]
pub(crate) struct Config(BTreeMap<String, String>);

impl Config {
    pub(super) fn of(grants: &Grants) -> Self {
        let variables = grants.variables().into_iter().map(|(name, value)| (name.into(), value));
        Self(variables.chain(grants.config.clone()).collect())
    }
}

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "the values are in memory, so reading them cannot fail")]
enum Error {
    #[component(name = "upstream")]
    Upstream(String),
    #[component(name = "io")]
    Io(String),
}

pub(super) fn add_to_linker(linker: &mut Linker<State>) -> Result<()> {
    for name in INTERFACES {
        let mut interface = linker.instance(name)?;
        interface.func_wrap("get", |store: StoreContextMut<State>, (key,): (String,)| {
            let State { config, denials, .. } = store.data();
            let value = config.0.get(&key).cloned();
            if value.is_none() && is_key(&key) {
                denials.record(Denial::Config(key));
            }
            Ok((Ok::<_, Error>(value),))
        })?;
        interface.func_wrap("get-all", |store: StoreContextMut<State>, (): ()| {
            Ok((Ok::<_, Error>(Vec::from_iter(store.data().config.0.clone())),))
        })?;
    }
    Ok(())
}

/// Whether `--set` can give `key` a value.
pub fn is_key(key: &str) -> bool {
    (1..=256).contains(&key.len()) && !key.contains(|c: char| c == '=' || c.is_control())
}
