//! wasmtime, narrowed to what plugins need.

use anyhow::Result;
use wasmtime::{Config, Engine, WasmBacktraceDetails, WasmFeatures};

/// Far below the fiber's stack, since overflowing that would abort the process.
const WASM_STACK: usize = 512 << 10;
const FIBER_STACK: usize = 2 << 20;

pub(crate) fn new() -> Result<Engine> {
    let unneeded = WasmFeatures::THREADS | WasmFeatures::GC | WasmFeatures::MEMORY64;
    let mut config = Config::new();
    config
        .consume_fuel(true)
        .wasm_features(unneeded, false)
        .max_wasm_stack(WASM_STACK)
        .async_stack_size(FIBER_STACK)
        .cranelift_nan_canonicalization(true)
        .relaxed_simd_deterministic(true)
        // Guests report the line of a panic themselves.
        .wasm_backtrace_details(WasmBacktraceDetails::Disable)
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false);
    if address_space_is_limited() {
        // A memory normally reserves 4 GiB, which spares it bounds checks.
        config.memory_reservation(0).memory_reservation_for_growth(64 << 20);
        config.memory_guard_size(64 << 10);
    }
    Ok(Engine::new(&config)?)
}

#[cfg(unix)]
fn address_space_is_limited() -> bool {
    rustix::process::getrlimit(rustix::process::Resource::As).current.is_some()
}

#[cfg(not(unix))]
fn address_space_is_limited() -> bool {
    false
}
