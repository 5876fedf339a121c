//! JSON strings: values at run time, and keys at compile time.

/// How `byte` is spelt in a JSON string: the bytes, and how many of them count.
const fn spell(byte: u8) -> ([u8; 6], usize) {
    const HEX: &[u8; 16] = b"0123456789abcdef";
    let short = match byte {
        b'"' | b'\\' => byte,
        b'\n' => b'n',
        b'\r' => b'r',
        b'\t' => b't',
        0x08 => b'b',
        0x0c => b'f',
        0x20.. => return ([byte; 6], 1),
        _ => {
            let (high, low) = (HEX[byte as usize / 16], HEX[byte as usize % 16]);
            return ([b'\\', b'u', b'0', b'0', high, low], 6);
        }
    };
    ([b'\\', short, 0, 0, 0, 0], 2)
}

/// The length of [`key`]'s result.
pub const fn key_len(name: &str) -> usize {
    let (mut rest, mut len) = (name.as_bytes(), r#","":"#.len());
    while let [byte, tail @ ..] = rest {
        len += spell(*byte).1;
        rest = tail;
    }
    len
}

/// `,"name":`, escaped.
pub const fn key<const N: usize>(name: &str) -> [u8; N] {
    let mut key = [b'"'; N];
    (key[0], key[N - 1]) = (b',', b':');
    let (mut rest, mut at) = (name.as_bytes(), 2);
    while let [byte, tail @ ..] = rest {
        let (spelling, len) = spell(*byte);
        key.split_at_mut(at).1.split_at_mut(len).0.copy_from_slice(spelling.split_at(len).0);
        (rest, at) = (tail, at + len);
    }
    key
}

/// Appends `text` as a JSON string.
pub(super) fn write_string(out: &mut Vec<u8>, text: &str) {
    out.push(b'"');
    let mut rest = text.as_bytes();
    while let [byte, tail @ ..] = &rest[copy_plain(out, rest)..] {
        let (spelling, len) = spell(*byte);
        out.extend_from_slice(&spelling[..len]);
        rest = tail;
    }
    out.push(b'"');
}

/// Appends `bytes` up to the first that needs an escape, and returns how many that were.
#[cfg(not(target_feature = "simd128"))]
fn copy_plain(out: &mut Vec<u8>, bytes: &[u8]) -> usize {
    let plain = bytes.iter().take_while(|&&byte| spell(byte).1 == 1).count();
    out.extend_from_slice(&bytes[..plain]);
    plain
}

/// Appends `bytes` up to the first that needs an escape, and returns how many that were.
///
/// It copies as it scans, since `memory.copy` is a call into the host and most values are short.
#[cfg(target_feature = "simd128")]
#[inline]
fn copy_plain(out: &mut Vec<u8>, bytes: &[u8]) -> usize {
    use std::arch::wasm32::{u8x16_bitmask, u8x16_eq, u8x16_lt, u8x16_splat, v128_or, v128_store};

    use crate::simd::{LANES, load};

    out.reserve(bytes.len() + LANES);
    let mut plain = 0;
    while plain < bytes.len() {
        let chunk = load(&bytes[plain..]);
        // SAFETY: room was reserved for all of `bytes` and one chunk more.
        unsafe { v128_store(out.as_mut_ptr().add(out.len() + plain).cast(), chunk) };
        let quoting =
            v128_or(u8x16_eq(chunk, u8x16_splat(b'"')), u8x16_eq(chunk, u8x16_splat(b'\\')));
        // The zeros that pad the last chunk count as special, which ends the scan there.
        let special = u8x16_bitmask(v128_or(quoting, u8x16_lt(chunk, u8x16_splat(0x20))));
        plain += special.trailing_zeros() as usize;
        if special != 0 {
            break;
        }
    }
    // SAFETY: the loop stored this many bytes.
    unsafe { out.set_len(out.len() + plain) };
    plain
}
