//! A feed's bytes as text.

use anyhow::{Result, anyhow};
use encoding_rs::{DecoderResult, Encoding, UTF_8};
use trommel_error::{Hint, hinted, usage};

use super::markup;
use crate::line_ends::with_line_feeds;

/// Decodes by the first of: a byte order mark, `label`, the HTTP charset, the XML declaration,
/// UTF-8. Lines end in `\n`, as XML has it.
pub(super) fn decode(
    bytes: &[u8],
    content_type: Option<&str>,
    label: Option<&str>,
) -> Result<String> {
    let encoding = match label {
        Some(label) => Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            let error = anyhow!("`--encoding {label}` is not an encoding");
            usage(hinted(error, "use a name such as `utf-8`, `windows-1252` or `shift_jis`"))
        })?,
        None => content_type.and_then(charset).or_else(|| declared(bytes)).unwrap_or(UTF_8),
    };
    let mut decoder = encoding.new_decoder();
    let capacity = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let mut text = String::with_capacity(capacity.unwrap_or_default());
    // Not `last`, so that a feed cut short inside a character is still read.
    match decoder.decode_to_string_without_replacement(bytes, &mut text, false).0 {
        DecoderResult::InputEmpty => Ok(with_line_feeds(text)),
        _ => Err(anyhow!(
            "line {} is not valid {}",
            text.split('\n').count(),
            decoder.encoding().name()
        ))
        .hint("name the feed's encoding, as in `--encoding windows-1252`"),
    }
}

fn charset(content_type: &str) -> Option<&'static Encoding> {
    let media_type: mime::Mime = content_type.parse().ok()?;
    Encoding::for_label_no_replacement(media_type.get_param(mime::CHARSET)?.as_str().as_bytes())
}

fn declared(bytes: &[u8]) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(1024)]);
    let (declaration, _) = start.split_once("<?xml ")?.1.split_once('>')?;
    let (_, label) = markup::attributes(declaration).find(|(name, _)| *name == "encoding")?;
    // A declaration that reads as ASCII is not in UTF-16, whatever it says.
    Some(Encoding::for_label_no_replacement(label.as_bytes())?.output_encoding())
}
