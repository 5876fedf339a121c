//! What one input, or one tool call, may spend.

use std::time::Duration;

/// Compiling one regex costs up to 155M.
const BASE_FUEL: u64 = 1_000_000_000;
/// Ten times what parsing the densest HTML costs.
const FUEL_PER_BYTE: u64 = 10_000;
/// How much more fuel an interpreter gets than compiled code.
const INTERPRETER_FACTOR: u64 = 10;

/// What one input, or one tool call, may spend. The defaults are finite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Roughly, WebAssembly instructions. `None` scales with the input and the kind of guest.
    pub fuel: Option<u64>,
    /// Bytes, over all of the guest's memories and tables. Its output may be an eighth of this.
    pub memory: u64,
    /// Wall-clock time, waiting included.
    pub timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { fuel: None, memory: 512 << 20, timeout: Duration::from_secs(30) }
    }
}

impl Limits {
    /// The bytes that one call may return.
    pub(crate) fn output(&self) -> usize {
        usize::try_from(self.memory / 8).unwrap_or(usize::MAX)
    }

    pub(crate) fn ration(&self, interpreted: bool) -> Ration {
        match self.fuel {
            Some(base) => Ration { base, per_byte: 0 },
            None => Ration::default_for(interpreted),
        }
    }
}

/// Fuel as a function of an input's size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ration {
    base: u64,
    per_byte: u64,
}

impl Ration {
    pub(crate) fn default_for(interpreted: bool) -> Self {
        let factor = if interpreted { INTERPRETER_FACTOR } else { 1 };
        Self { base: BASE_FUEL * factor, per_byte: FUEL_PER_BYTE * factor }
    }

    pub(crate) fn fuel(self, bytes: usize) -> u64 {
        self.base.saturating_add(self.per_byte.saturating_mul(bytes as u64))
    }
}
