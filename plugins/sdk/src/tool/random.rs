//! Randomness that is fit for secrets, and needs no grant.

use wasip2::random::random as host;

/// So many random bytes.
pub fn bytes(count: usize) -> Vec<u8> {
    host::get_random_bytes(count as u64)
}

/// Any number.
pub fn u64() -> u64 {
    host::get_random_u64()
}

/// A number from 0 up to, but not including, 1.
pub fn f64() -> f64 {
    let bits = f64::MANTISSA_DIGITS;
    (u64() >> (64 - bits)) as f64 / (1u64 << bits) as f64
}

/// How `rand`, `uuid` and their like get randomness in a project.
#[cfg(getrandom_backend = "custom")]
#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(
    buffer: *mut u8,
    count: usize,
) -> Result<(), getrandom::Error> {
    // SAFETY: getrandom passes a buffer with room for `count` bytes.
    unsafe { buffer.copy_from_nonoverlapping(bytes(count)[..count].as_ptr(), count) };
    Ok(())
}
