//! Sets of ASCII characters.

use std::ops::{BitAnd, BitOr, Not};

/// Bit `h` of byte `l` stands for the character `16h + l`, a layout that SIMD can look up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Set([u8; 16]);

impl Set {
    pub(super) const EMPTY: Self = Self([0; 16]);
    pub(super) const ALL: Self = Self([u8::MAX; 16]);

    #[inline]
    pub(super) fn holds(&self, byte: u8) -> bool {
        u32::from(self.0[usize::from(byte % 16)]) >> (byte / 16) & 1 == 1
    }

    #[inline]
    pub(super) fn holds_all(&self, bytes: &[u8]) -> bool {
        self.span(bytes) == bytes.len()
    }

    /// How many of the leading `bytes` are in the set.
    #[cfg(not(target_feature = "simd128"))]
    pub(super) fn span(&self, bytes: &[u8]) -> usize {
        bytes.iter().take_while(|&&byte| self.holds(byte)).count()
    }

    /// How many of the leading `bytes` are in the set.
    #[cfg(target_feature = "simd128")]
    #[inline(always)]
    pub(super) fn span(&self, bytes: &[u8]) -> usize {
        use std::arch::wasm32::{
            u8x16, u8x16_bitmask, u8x16_eq, u8x16_shr, u8x16_splat, u8x16_swizzle, v128_and,
        };

        use crate::simd::{LANES, load};

        let bits = u8x16(1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0);
        let table = load(&self.0);
        let mut at = 0;
        while at < bytes.len() {
            let chunk = load(&bytes[at..]);
            let rows = u8x16_swizzle(table, v128_and(chunk, u8x16_splat(15)));
            let held = v128_and(rows, u8x16_swizzle(bits, u8x16_shr(chunk, 4)));
            let outside = u8x16_bitmask(u8x16_eq(held, u8x16_splat(0)));
            if outside != 0 {
                return bytes.len().min(at + outside.trailing_zeros() as usize);
            }
            at += LANES;
        }
        bytes.len()
    }

    fn bits(self) -> u128 {
        u128::from_le_bytes(self.0)
    }
}

/// Characters past ASCII are left out.
impl FromIterator<u8> for Set {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Self {
        let mut set = Self::EMPTY;
        for byte in bytes.into_iter().filter(u8::is_ascii) {
            set.0[usize::from(byte % 16)] |= 1 << (byte / 16);
        }
        set
    }
}

impl BitOr for Set {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self((self.bits() | other.bits()).to_le_bytes())
    }
}

impl BitAnd for Set {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self((self.bits() & other.bits()).to_le_bytes())
    }
}

impl Not for Set {
    type Output = Self;

    fn not(self) -> Self {
        Self((!self.bits()).to_le_bytes())
    }
}
