//! What a guest may reach outside its instance, and the WASI that enforces it.

pub(crate) mod config;
mod files;
mod grants;
mod http;
pub(crate) mod keyvalue;
pub(crate) mod logging;
mod preopens;
mod store;
mod wasi;

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use wasmtime::component::Linker;
use wasmtime_wasi::WasiCtxBuilder;

use self::config::Config;
pub use self::config::is_key;
pub use self::files::resolve;
pub use self::grants::{Denial, Grants, SecretGrant, is_variable};
pub(crate) use self::http::Outbound;
use self::keyvalue::KeyValue;
pub(crate) use self::preopens::Files;
use crate::Limits;
use crate::host::State;
use crate::streams::Streams;

/// Interpreters probe many paths, and only a few can matter.
const MAX_DENIALS: usize = 32;

/// The outside world of one instance.
pub(crate) struct Permissions {
    pub(crate) wasi: WasiCtxBuilder,
    pub(crate) files: Files,
    pub(crate) outbound: Outbound,
    pub(crate) config: Config,
    pub(crate) key_value: Option<KeyValue>,
    /// Without them, what is printed goes to the log.
    pub(crate) streams: Option<Streams>,
    pub(crate) denials: Denials,
}

impl Permissions {
    /// Nothing at all, and the same on every run.
    pub(crate) fn inert(limits: &Limits) -> Self {
        let denials = Denials::default();
        let client = trommel_net::Client::guarded([], Vec::new());
        let outbound = Outbound::new(client, limits, denials.clone());
        let (wasi, files, config) = (wasi::inert(), Files::default(), Config::default());
        Self { wasi, files, outbound, config, key_value: None, streams: None, denials }
    }

    /// What `grants` names, with real clocks and randomness. A store is kept in the file `store`.
    pub(crate) fn granted(grants: &Grants, store: Option<&Path>, limits: &Limits) -> Result<Self> {
        let denials = Denials::default();
        let mut wasi = wasi::closed();
        wasi.envs(&grants.variables());
        let files = Files::preopen(grants, &mut wasi)?;
        let outbound = Outbound::new(grants.client()?, limits, denials.clone());
        let config = Config::of(grants);
        let key_value = grants.store.then(|| KeyValue::new(store.map(Path::to_owned)));
        Ok(Self { wasi, files, outbound, config, key_value, streams: None, denials })
    }
}

/// Adds all of WASI that is on offer.
pub(crate) fn add_to_linker(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)?;
    files::add_to_linker(linker)?;
    config::add_to_linker(linker)?;
    keyvalue::add_to_linker(linker)?;
    logging::add_to_linker(linker)
}

/// What an instance was refused, in order.
#[derive(Clone, Default)]
pub(crate) struct Denials(Arc<Mutex<Vec<Denial>>>);

impl Denials {
    pub(crate) fn record(&self, denial: Denial) {
        let mut denials = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if denials.len() < MAX_DENIALS && !denials.contains(&denial) {
            denials.push(denial);
        }
    }

    pub(crate) fn take(&self) -> Vec<Denial> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
