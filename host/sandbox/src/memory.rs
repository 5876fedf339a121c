//! One budget for all of a guest's memories and tables.

use wasmtime::ResourceLimiter;

use crate::failure::Breach;

/// A Python component links about 50 core instances.
const MAX_INSTANCES: usize = 500;
const MAX_TABLES: usize = 100;
/// Each reserves 4 GiB of address space.
const MAX_MEMORIES: usize = 16;

pub(crate) struct MemoryBudget {
    pub(crate) left: u64,
}

impl MemoryBudget {
    pub(crate) fn new(bytes: u64) -> Self {
        Self { left: bytes }
    }

    /// Traps rather than refuses: a guest that is refused dies of a bare `unreachable`.
    fn take(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.left = self.left.checked_sub(bytes as u64).ok_or(Breach::Memory)?;
        Ok(true)
    }
}

impl ResourceLimiter for MemoryBudget {
    fn memory_growing(
        &mut self,
        from: usize,
        to: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.take(to.saturating_sub(from))
    }

    fn table_growing(
        &mut self,
        from: usize,
        to: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.take(to.saturating_sub(from).saturating_mul(size_of::<usize>()))
    }

    fn instances(&self) -> usize {
        MAX_INSTANCES
    }

    fn tables(&self) -> usize {
        MAX_TABLES
    }

    fn memories(&self) -> usize {
        MAX_MEMORIES
    }
}
