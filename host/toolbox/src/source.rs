use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use futures::future::BoxFuture;

use crate::provider::Provider;

/// A provider, or the warning that says why there is none.
pub(crate) type Found = Result<Arc<Provider>, String>;

/// Where tools come from.
///
/// It is scanned before every listing and call, so a scan that finds nothing new must be quick. One
/// broken provider is a warning; an error means that the source itself cannot be read.
pub(crate) trait ToolSource: Send + Sync {
    fn scan(&self) -> BoxFuture<'_, Result<Vec<Found>>>;
}

/// Providers that are loaded already.
#[derive(Default)]
pub(crate) struct InMemory(pub Mutex<Vec<Arc<Provider>>>);

impl InMemory {
    pub(crate) fn providers(&self) -> MutexGuard<'_, Vec<Arc<Provider>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ToolSource for InMemory {
    fn scan(&self) -> BoxFuture<'_, Result<Vec<Found>>> {
        Box::pin(async { Ok(self.providers().iter().cloned().map(Ok).collect()) })
    }
}
