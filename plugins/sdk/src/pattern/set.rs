//! Sets of ASCII characters.

#[cfg(target_feature = "simd128")]
use std::arch::wasm32::v128;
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

    /// A rough chance that it holds any one character of a text.
    pub(super) fn chance(&self) -> f32 {
        let share = |byte: u8| match byte {
            b' ' => 0.12,
            b'a'..=b'z' | b'0'..=b'9' => 0.018,
            _ => 0.004,
        };
        (b' '..=b'~').filter(|byte| self.holds(*byte)).map(share).sum()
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
        use std::arch::wasm32::u8x16_bitmask;

        use crate::simd::{LANES, load};

        let table = self.table();
        let mut at = 0;
        while at < bytes.len() {
            let outside = u8x16_bitmask(Self::lookup(load(&bytes[at..]))(table));
            if outside != 0 {
                return bytes.len().min(at + outside.trailing_zeros() as usize);
            }
            at += LANES;
        }
        bytes.len()
    }

    #[cfg(target_feature = "simd128")]
    #[inline(always)]
    pub(super) fn table(&self) -> v128 {
        crate::simd::load(&self.0)
    }

    /// Given a set's table, says which lanes of `chunk` are outside that set.
    #[cfg(target_feature = "simd128")]
    #[inline(always)]
    pub(super) fn lookup(chunk: v128) -> impl Fn(v128) -> v128 {
        use std::arch::wasm32::{u8x16, u8x16_eq, u8x16_shr, u8x16_splat, u8x16_swizzle, v128_and};

        let bits = u8x16(1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0);
        let (rows, bits) =
            (v128_and(chunk, u8x16_splat(15)), u8x16_swizzle(bits, u8x16_shr(chunk, 4)));
        move |table| u8x16_eq(v128_and(u8x16_swizzle(table, rows), bits), u8x16_splat(0))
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

#[inline]
pub(super) fn is_ascii(bytes: &[u8]) -> bool {
    #[cfg(target_feature = "simd128")]
    {
        use std::arch::wasm32::{u8x16_bitmask, v128_or};

        use crate::simd::{LANES, load};

        let tail = load(&bytes[bytes.len().saturating_sub(LANES)..]);
        let chunks = bytes.as_chunks::<LANES>().0.iter();
        u8x16_bitmask(chunks.fold(tail, |all, chunk| v128_or(all, load(chunk)))) == 0
    }
    #[cfg(not(target_feature = "simd128"))]
    bytes.is_ascii()
}
