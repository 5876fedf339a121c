//! Sixteen bytes at a time.

use std::arch::wasm32::{u64x2, v128};

pub(crate) const LANES: usize = 16;

/// The first sixteen of `bytes`, padded with zeros. Short slices take two overlapping reads.
#[inline]
pub(crate) fn load(bytes: &[u8]) -> v128 {
    let len = bytes.len();
    let word = |at: &[u8; 8]| u64::from_le_bytes(*at);
    let half = |at: &[u8; 4]| u64::from(u32::from_le_bytes(*at));
    if let Some(chunk) = bytes.first_chunk::<LANES>() {
        // SAFETY: the chunk has sixteen bytes, and the load needs no alignment.
        unsafe { std::arch::wasm32::v128_load(chunk.as_ptr().cast()) }
    } else if let (Some(head), Some(tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64x2(word(head), word(tail) >> 8 >> (8 * (15 - len)))
    } else if let (Some(head), Some(tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u64x2(half(head) | half(tail) << (8 * (len - 4)), 0)
    } else {
        u64x2(bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0)
    }
}
