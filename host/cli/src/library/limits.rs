use std::time::Duration;

/// What an extractor may spend on each input. The defaults are those of the command.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// WebAssembly instructions. `None` goes by the size of the input.
    pub fuel: Option<u64>,
    /// Bytes of memory.
    pub memory: u64,
    /// Time on the clock.
    pub timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        let trommel_sandbox::Limits { fuel, memory, timeout } = Default::default();
        Self { fuel, memory, timeout }
    }
}

impl Limits {
    pub(super) fn to_sandbox(self) -> trommel_sandbox::Limits {
        let Self { fuel, memory, timeout } = self;
        trommel_sandbox::Limits { fuel, memory, timeout }
    }
}
