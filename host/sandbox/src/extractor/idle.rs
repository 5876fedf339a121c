//! Instances that wait for another batch, with their patterns compiled and their memory in place.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};

use wasmparser::{Parser, Payload};

use crate::Limits;
use crate::guest::Running;

/// In an extractor whose results cannot depend on what its instance did before.
const SECTION: &str = "trommel:stateless";
/// An instance never gives memory back, so one that has grown past this is not kept.
const MOST_BYTES: u64 = 48 << 20;

/// Those of all of a sandbox's extractors, the oldest first. A job may have hundreds.
#[derive(Default)]
pub(crate) struct IdleInstances(Mutex<VecDeque<(Weak<()>, Running)>>);

/// One extractor's part of them.
#[derive(Clone)]
pub(crate) struct Reuse {
    idle: Arc<IdleInstances>,
    owner: Arc<()>,
}

impl Reuse {
    /// `None` unless `wasm` is marked. Output would otherwise depend on which core got which batch.
    pub(crate) fn of(wasm: &[u8], idle: &Arc<IdleInstances>) -> Option<Self> {
        let mut parts = Parser::new(0).parse_all(wasm).map_while(Result::ok);
        let is_marked =
            parts.any(|it| matches!(it, Payload::CustomSection(it) if it.name() == SECTION));
        is_marked.then(|| Self { idle: idle.clone(), owner: Arc::default() })
    }

    pub(super) fn take(&self, limits: &Limits) -> Option<Running> {
        let (mut idle, own) = (self.idle(), Arc::downgrade(&self.owner));
        let at = idle.iter().rposition(|(owner, it)| owner.ptr_eq(&own) && it.limits == *limits)?;
        idle.remove(at).map(|(_, running)| running)
    }

    pub(super) fn keep(&self, running: Running) {
        static MOST: LazyLock<usize> =
            LazyLock::new(|| 1 + std::thread::available_parallelism().map_or(1, usize::from));
        let mut idle = self.idle();
        idle.retain(|(owner, _)| owner.strong_count() > 0);
        if running.memory_in_use() <= MOST_BYTES {
            idle.push_back((Arc::downgrade(&self.owner), running));
        }
        if idle.len() > *MOST {
            idle.pop_front();
        }
    }

    fn idle(&self) -> MutexGuard<'_, VecDeque<(Weak<()>, Running)>> {
        self.idle.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
