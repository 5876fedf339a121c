//! Options that are given as text, on the command line or to the library.

use anyhow::{Context, Result, anyhow, bail};
use encoding_rs::Encoding;
use jiff::Timestamp;
use trommel_net::{HeaderName, HeaderValue};
use trommel_read::{TableOptions, feed};

pub fn since(text: &str) -> Result<Timestamp> {
    match humantime::parse_duration(text) {
        Ok(age) => Ok(Timestamp::now().checked_sub(age)?),
        Err(_) => feed::parse_date(text)
            .map_err(|error| anyhow!("{error}; write it as `2025-03-31`, or as an age like `7d`")),
    }
}

pub fn encoding(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .context("expected a label such as `utf-8`, `windows-1252`, `utf-16le` or `shift_jis`")
}

pub fn header(text: &str) -> Result<(HeaderName, HeaderValue)> {
    let (name, value) = text.split_once(':').context("expected `NAME: VALUE`")?;
    let mut value = HeaderValue::from_str(value.trim())?;
    value.set_sensitive(true);
    Ok((name.trim().parse()?, value))
}

pub fn delimiter(text: &str) -> Result<u8> {
    match text.as_bytes() {
        b"\\t" | b"tab" => Ok(b'\t'),
        b"none" => Ok(TableOptions::NO_DELIMITER),
        [byte] if !b"\"\r\n".contains(byte) => Ok(*byte),
        _ => bail!("expected `tab`, `none`, or one ASCII character that is no quote or line break"),
    }
}
