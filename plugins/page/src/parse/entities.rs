//! Character references, with html5ever's tables.

use html5ever::data::{C1_REPLACEMENTS, NAMED_ENTITIES};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Text,
    /// Here `&copy=1` is part of a URL, not a sign.
    Attribute,
}

pub(crate) fn decode(text: &str, place: Place) -> String {
    let mut pieces = text.split('&');
    let mut decoded = String::with_capacity(text.len());
    decoded.extend(pieces.next());
    for piece in pieces {
        let reference = match piece.strip_prefix('#') {
            Some(number) => numeric(number),
            None => named(piece, place),
        };
        let (codes, rest) = reference.unwrap_or(((u32::from('&'), 0), piece));
        decoded.extend(
            [codes.0, codes.1].into_iter().filter(|&code| code != 0).filter_map(char::from_u32),
        );
        decoded.push_str(rest);
    }
    decoded
}

/// One or two code points, with 0 for none, and the text after the reference.
type Reference<'a> = ((u32, u32), &'a str);

fn numeric(text: &str) -> Option<Reference<'_>> {
    let (text, radix) = text.strip_prefix(['x', 'X']).map_or((text, 10), |text| (text, 16));
    let (digits, rest) =
        text.split_at(text.find(|c: char| !c.is_digit(radix)).unwrap_or(text.len()));
    let sign = match u32::from_str_radix(digits, radix) {
        _ if digits.is_empty() => return None,
        Ok(code @ 0x80..=0x9f) => C1_REPLACEMENTS[code as usize - 0x80].or(char::from_u32(code)),
        Ok(code @ 1..) => char::from_u32(code),
        _ => None,
    };
    let sign = sign.unwrap_or(char::REPLACEMENT_CHARACTER);
    Some(((sign.into(), 0), rest.strip_prefix(';').unwrap_or(rest)))
}

fn named(text: &str, place: Place) -> Option<Reference<'_>> {
    /// Of the names that may stand without a semicolon.
    const MAX_BARE_NAME: usize = 6;
    // The table also holds each prefix of a name, as zeros.
    let lookup = |length: usize| {
        let (name, rest) = text.split_at_checked(length)?;
        NAMED_ENTITIES.get(name).filter(|codes| codes.0 != 0).map(|&codes| (codes, rest))
    };
    let word = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    match (text.as_bytes().get(word), place) {
        (Some(b';'), _) if let Some(reference) = lookup(word + 1) => Some(reference),
        (_, Place::Text) => (2..=word.min(MAX_BARE_NAME)).rev().find_map(lookup),
        (Some(b'='), Place::Attribute) => None,
        (_, Place::Attribute) => lookup(word),
    }
}
