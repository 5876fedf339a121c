//! What a guest may reach outside its instance, and the WASI that enforces it.

mod files;
mod grants;
mod http;
mod preopens;
mod wasi;

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use wasmtime_wasi::WasiCtxBuilder;

pub(crate) use self::files::add_to_linker as watch_files;
pub use self::files::resolve;
pub use self::grants::{Denial, Grants, SecretGrant, is_variable};
pub(crate) use self::http::Outbound;
pub(crate) use self::preopens::Files;
use crate::Limits;

/// Interpreters probe many paths, and only a few can matter.
const MAX_DENIALS: usize = 32;

/// The outside world of one instance.
pub(crate) struct Permissions {
    pub(crate) wasi: WasiCtxBuilder,
    pub(crate) files: Files,
    pub(crate) outbound: Outbound,
    pub(crate) denials: Denials,
}

impl Permissions {
    /// Nothing at all, and the same on every run.
    pub(crate) fn inert(limits: &Limits) -> Self {
        let denials = Denials::default();
        let client = trommel_net::Client::guarded([], Vec::new());
        let outbound = Outbound::new(client, limits, denials.clone());
        Self { wasi: wasi::inert(), files: Files::default(), outbound, denials }
    }

    /// What `grants` names, with real clocks and randomness.
    pub(crate) fn granted(grants: &Grants, limits: &Limits) -> Result<Self> {
        let denials = Denials::default();
        let mut wasi = wasi::closed();
        wasi.envs(&grants.variables());
        let files = Files::preopen(grants, &mut wasi)?;
        let outbound = Outbound::new(grants.client()?, limits, denials.clone());
        Ok(Self { wasi, files, outbound, denials })
    }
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
