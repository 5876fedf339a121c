//! What every language needs in order to build.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use trommel_error::Observer;

/// Something that compiling needs, as `doctor` reports it.
#[derive(Debug)]
pub struct Requirement {
    pub name: &'static str,
    /// What was found, or why nothing was, with a hint.
    pub found: Result<String>,
}

/// What the modules of all languages work with.
pub(crate) struct BuildContext {
    pub(crate) cache: PathBuf,
    pub(crate) observer: Arc<dyn Observer>,
}

impl BuildContext {
    /// Awaits `work`, a slow step that someone who is waiting should hear of.
    pub(crate) async fn step<T>(&self, what: &str, work: impl Future<Output = T>) -> T {
        self.observer.note(what);
        let _waiting = self.observer.wait("building");
        work.await
    }
}
