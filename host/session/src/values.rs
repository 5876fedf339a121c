//! Options that are given as text, on the command line or to the library.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs::Encoding;
use jiff::Timestamp;
use trommel_net::{Cookies, HeaderMap, HeaderName, HeaderValue};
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

/// Each of `texts` is `NAME: VALUE`, or `@FILE` for one on each line. No error quotes a value.
pub fn headers(root: &Path, texts: &[String]) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for text in texts {
        let lines = inline_or_file(root, text)?;
        let lines = lines
            .lines()
            .zip(1..)
            .filter(|(line, _)| !line.trim().is_empty() && !line.starts_with('#'));
        for (line, number) in lines {
            let place = text
                .strip_prefix('@')
                .map_or("a header".into(), |file| format!("line {number} of `{file}`"));
            let (name, value) = header(line).with_context(|| format!("{place} is not valid"))?;
            headers.append(name, value);
        }
    }
    Ok(headers)
}

fn header(text: &str) -> Result<(HeaderName, HeaderValue)> {
    let (name, value) = text.split_once(':').context("expected `NAME: VALUE`")?;
    let mut value = HeaderValue::from_str(value.trim())?;
    value.set_sensitive(true);
    Ok((name.trim().parse()?, value))
}

pub fn cookies(root: &Path, file: Option<&Path>) -> Result<Cookies> {
    let Some(file) = file else { return Ok(Cookies::default()) };
    let name = file.display();
    let (cookies, expired) =
        Cookies::parse(&read(root, file)?).with_context(|| format!("cannot read `{name}`"))?;
    ensure!(!cookies.is_empty() || expired == 0, "every cookie in `{name}` has expired");
    Ok(cookies)
}

/// `text`, or what is in the file that it names as `@FILE`.
pub fn inline_or_file(root: &Path, text: &str) -> Result<String> {
    text.strip_prefix('@').map_or(Ok(text.into()), |file| read(root, file.as_ref()))
}

fn read(root: &Path, file: &Path) -> Result<String> {
    let bytes = std::fs::read(root.join(file))
        .with_context(|| format!("cannot read `{}`", file.display()))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.trim_end_matches(['\r', '\n']).into())
}

pub fn delimiter(text: &str) -> Result<u8> {
    match text.as_bytes() {
        b"\\t" | b"tab" => Ok(b'\t'),
        b"none" => Ok(TableOptions::NO_DELIMITER),
        [byte] if !b"\"\r\n".contains(byte) => Ok(*byte),
        _ => bail!("expected `tab`, `none`, or one ASCII character that is no quote or line break"),
    }
}
