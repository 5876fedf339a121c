//! Matches a record's text against its [`Shape`] in one pass, without building a tree.
//!
//! Each function takes the text from the start of a value and returns what follows that value.
//! `None` means "not sure": rare spellings, such as exponents, are left to the full parser.

use jsonschema::Validator;

use crate::layout::{Object, Shape};
use crate::types::Types;

/// Longer numbers may be out of range for a reader.
const MAX_DIGITS: usize = 19;

pub(crate) fn fits(layout: &Shape, record: &str) -> bool {
    value(layout, record.as_bytes()).is_some_and(<[u8]>::is_empty)
}

#[inline(always)]
fn value<'t>(shape: &Shape, text: &'t [u8]) -> Option<&'t [u8]> {
    let rest = structure(shape, text)?;
    match &shape.validator {
        Some(validator) => is_valid(validator, &text[..text.len() - rest.len()]).then_some(rest),
        None => Some(rest),
    }
}

#[inline(never)]
fn is_valid(validator: &Validator, json: &[u8]) -> bool {
    serde_json::from_slice(json).is_ok_and(|value| validator.is_valid(&value))
}

#[inline(always)]
fn structure<'t>(shape: &Shape, text: &'t [u8]) -> Option<&'t [u8]> {
    let (found, rest) = match text {
        [b'"', rest @ ..] => (Types::STRING, string(rest)?),
        [b'{', rest @ ..] => return object(shape.object.as_ref()?, rest),
        [b'[', rest @ ..] => return array(shape.items.as_ref()?, rest),
        [b'n', b'u', b'l', b'l', rest @ ..] => (Types::NULL, rest),
        [b't', b'r', b'u', b'e', rest @ ..] | [b'f', b'a', b'l', b's', b'e', rest @ ..] => {
            (Types::BOOLEAN, rest)
        }
        _ => number(text)?,
    };
    shape.scalars.overlaps(found).then_some(rest)
}

fn object<'t>(object: &Object, mut text: &'t [u8]) -> Option<&'t [u8]> {
    if let [b'}', rest @ ..] = text {
        return (object.needed == 0).then_some(rest);
    }
    let (members, mut seen, mut index) = (&object.members, 0_u128, 0);
    loop {
        // Properties nearly always come in schema order.
        if !members.get(index).is_some_and(|member| starts_with(text, &member.key)) {
            index = members.iter().position(|member| text.starts_with(&member.key))?;
        }
        if seen & (1 << index) != 0 {
            return None;
        }
        seen |= 1 << index;
        let member = &members[index];
        match value(&member.shape, skip_space(&text[member.key.len()..]))? {
            [b',', rest @ ..] => text = skip_space(rest),
            [b'}', rest @ ..] => return (object.needed & !seen == 0).then_some(rest),
            _ => return None,
        }
        index += 1;
    }
}

/// Most keys are short, and comparing their two ends is quicker than calling `memcmp`.
#[inline(always)]
fn starts_with(text: &[u8], key: &[u8]) -> bool {
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    text.get(..key.len()).is_some_and(|start| match key.len() {
        4..8 => same_ends::<4>(start, key),
        8..=16 => same_ends::<8>(start, key),
        _ => start == key,
    })
}

fn array<'t>(items: &Shape, mut text: &'t [u8]) -> Option<&'t [u8]> {
    if let [b']', rest @ ..] = text {
        return Some(rest);
    }
    loop {
        match value(items, text)? {
            [b',', rest @ ..] => text = skip_space(rest),
            [b']', rest @ ..] => return Some(rest),
            _ => return None,
        }
    }
}

/// Python writes one after each comma and colon.
fn skip_space(text: &[u8]) -> &[u8] {
    text.strip_prefix(b" ").unwrap_or(text)
}

/// `text` starts after the opening quote.
#[inline(always)]
fn string(mut text: &[u8]) -> Option<&[u8]> {
    loop {
        text = match skip_plain(text) {
            [b'"', rest @ ..] => return Some(rest),
            [b'\\', rest @ ..] => escape(rest)?,
            _ => return None,
        };
    }
}

/// Skips to the first quote, backslash or control character, eight bytes at a time.
#[inline(always)]
fn skip_plain(mut text: &[u8]) -> &[u8] {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // Sets the high bit of the first byte below `limit`, and of no byte before it.
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES << 7);
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    while let Some((chunk, rest)) = text.split_first_chunk() {
        let word = u64::from_le_bytes(*chunk);
        match equal(word, b'"') | equal(word, b'\\') | below(word, 0x20) {
            0 => text = rest,
            found => return &text[found.trailing_zeros() as usize / 8..],
        }
    }
    let plain = text.iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..0x20)).count();
    &text[plain..]
}

/// `text` starts after the backslash.
fn escape(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', rest @ ..] => Some(rest),
        // A surrogate needs its partner.
        [b'u', b'd' | b'D', b'8'..=b'f', ..] => None,
        [b'u', rest @ ..] => {
            let (digits, rest) = rest.split_first_chunk::<4>()?;
            digits.iter().all(u8::is_ascii_hexdigit).then_some(rest)
        }
        _ => None,
    }
}

fn number(text: &[u8]) -> Option<(Types, &[u8])> {
    let rest = match text {
        // Some readers take `-0` for a float.
        [b'-', b'0', rest @ ..] if !rest.starts_with(b".") => return None,
        [b'0', rest @ ..] | [b'-', b'0', rest @ ..] => rest,
        [b'-', rest @ ..] | rest => digits(rest)?,
    };
    match rest {
        [b'.', fraction @ ..] => Some((Types::FRACTION, digits(fraction)?)),
        _ => Some((Types::INTEGER, rest)),
    }
}

fn digits(text: &[u8]) -> Option<&[u8]> {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (1..=MAX_DIGITS).contains(&count).then(|| &text[count..])
}
