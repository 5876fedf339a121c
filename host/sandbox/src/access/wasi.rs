//! The WASI that a guest sees.

use std::time::Duration;

use wasmtime_wasi::{Deterministic, HostMonotonicClock, HostWallClock, WasiCtxBuilder};

const MAX_RANDOM_BYTES: u64 = 64 << 10;
/// A prime, so that reads of any usual size take long to repeat.
const RANDOM_CYCLE: usize = 4093;

/// No files, variables, arguments or sockets; real clocks and randomness.
pub(crate) fn closed() -> WasiCtxBuilder {
    let mut wasi = WasiCtxBuilder::new();
    wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
    wasi.max_random_size(MAX_RANDOM_BYTES);
    wasi
}

/// As [`closed`], and the same on every run: time stands still and randomness is fixed.
pub(crate) fn inert() -> WasiCtxBuilder {
    let mut noise = vec![0; RANDOM_CYCLE];
    blake3::Hasher::new().finalize_xof().fill(&mut noise);
    let mut wasi = closed();
    wasi.wall_clock(Stopped).monotonic_clock(Stopped).insecure_random_seed(0);
    wasi.secure_random(Deterministic::new(noise.clone()))
        .insecure_random(Deterministic::new(noise));
    wasi
}

struct Stopped;

impl HostWallClock for Stopped {
    fn resolution(&self) -> Duration {
        Duration::from_secs(1)
    }

    fn now(&self) -> Duration {
        Duration::ZERO
    }
}

impl HostMonotonicClock for Stopped {
    fn resolution(&self) -> u64 {
        1
    }

    fn now(&self) -> u64 {
        0
    }
}
