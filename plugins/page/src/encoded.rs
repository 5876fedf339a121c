//! Text that a page or a log hides in Base64.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;

/// The UTF-8 text that `encoded` stands for, in either alphabet, with or without padding.
pub fn decode_base64(encoded: &str) -> Option<String> {
    let standard = encoded.replace('-', "+").replace('_', "/").replace(char::is_whitespace, "");
    String::from_utf8(BASE64_STANDARD_NO_PAD.decode(standard.trim_end_matches('=')).ok()?).ok()
}
