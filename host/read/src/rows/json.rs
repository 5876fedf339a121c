//! The elements of a JSON array, found by their brackets so that a bad one spoils no other.

use anyhow::{Result, anyhow, bail};
use memchr::{memchr_iter, memchr2, memchr2_iter};
use serde::de::IgnoredAny;
use trommel_error::{clip, hinted};

use super::cutter::Cutter;
use super::pointer::{Pointer, Step};
use super::writer::InputWriter;
use crate::batch::Position;
use crate::limits::{JSON_DEPTH, MB, ROW_BYTES};
use crate::stream::Flow;

/// Why `bytes` is not one JSON value that a guest can parse.
pub(super) fn flaw(bytes: &[u8]) -> Option<String> {
    if let Err(error) = serde_json::from_slice::<IgnoredAny>(bytes) {
        return Some(format!("it is not valid JSON: {error}"));
    }
    let may_be_deep = memchr2_iter(b'{', b'[', bytes).count() >= JSON_DEPTH;
    (may_be_deep && measure(bytes.trim_ascii_start())?.depth >= JSON_DEPTH)
        .then(|| format!("it nests {JSON_DEPTH} or more levels deep, the limit for JSON"))
}

/// Cuts arrays into their elements. Any other value at the top is an input by itself.
pub(super) struct Elements {
    /// Leads to the array, if that is not at the top.
    pointer: Option<Pointer>,
    pub has_arrived: bool,
    in_array: bool,
    count: u64,
}

impl Cutter for Elements {
    fn cut(&mut self, bytes: &[u8], flow: Flow, writer: &mut InputWriter) -> Result<Option<usize>> {
        if let Some(pointer) = self.pointer.as_mut().filter(|_| !self.in_array) {
            match pointer.step(bytes) {
                Some(Step::Arrived) => self.has_arrived = true,
                Some(Step::Pass(length)) => {
                    writer.line += u64::from(bytes[0] == b'\n');
                    return Ok(Some(length));
                }
                None => return Ok(None),
            }
        }
        match (bytes[0], self.in_array) {
            (b'\n', _) => writer.line += 1,
            (b' ' | b'\t' | b'\r' | b',' | 0, _) => {}
            (b'[', false) => self.in_array = true,
            (b']', true) => self.in_array = false,
            (b'{', _) | (_, true) => return self.cut_value(bytes, flow, writer),
            (_, false) => {
                let line = bytes.split(|byte| b"\r\n".contains(byte)).next().unwrap_or(bytes);
                let found = String::from_utf8_lossy(line);
                let (line, found) = (writer.line, clip(&found, 30));
                let error =
                    anyhow!("line {line} has `{found}` where a JSON array or object belongs");
                return Err(hinted(error, "remove it, or pass `--as` if this is not JSON"));
            }
        }
        Ok(Some(1))
    }

    fn cut_overlong(&mut self, _: &[u8], writer: &mut InputWriter) -> Result<usize> {
        let (line, limit) = (writer.line, ROW_BYTES / MB);
        let error = anyhow!("the value on line {line} is longer than {limit} MB, the limit");
        Err(hinted(error, "if it wraps an array of rows, point to that, as in `--items /rows`"))
    }

    fn finish(&mut self) -> Result<()> {
        if self.in_array || self.pointer.as_ref().is_some_and(Pointer::is_inside) {
            bail!("its array is never closed, so it may be cut short");
        }
        Ok(())
    }
}

impl Elements {
    pub(super) fn new(pointer: Option<&str>) -> Self {
        Self { pointer: pointer.map(Pointer::new), has_arrived: false, in_array: false, count: 0 }
    }

    fn cut_value(
        &mut self,
        bytes: &[u8],
        flow: Flow,
        writer: &mut InputWriter,
    ) -> Result<Option<usize>> {
        let length = match measure(bytes) {
            Some(extent) => extent.length,
            None if flow == Flow::Ended => bytes.len(),
            None => return Ok(None),
        };
        let value = &bytes[..length];
        self.count += 1;
        let flaw = flaw(value);
        let position = Position::Element(self.count);
        if flaw.is_none() && value.contains(&b'\n') {
            writer.put_at(position, &compact(value), None);
        } else {
            writer.put_at(position, value, flaw);
        }
        writer.line += memchr_iter(b'\n', value).count() as u64;
        Ok(Some(length))
    }
}

struct Extent {
    length: usize,
    depth: usize,
}

/// The extent of the value that `bytes` starts with, if its end is there.
fn measure(bytes: &[u8]) -> Option<Extent> {
    let (mut at, mut open, mut depth) = (0, 0, 0);
    loop {
        match bytes.get(at)? {
            b'"' => at += string_length(&bytes[at..])? - 1,
            b'{' | b'[' => {
                open += 1;
                depth = depth.max(open);
            }
            b'}' | b']' if open == 1 => return Some(Extent { length: at + 1, depth }),
            b'}' | b']' if open > 1 => open -= 1,
            b',' | b']' | b'\r' | b'\n' if open == 0 => return Some(Extent { length: at, depth }),
            _ => {}
        }
        at += 1;
    }
}

/// The length, with its quotes, of the string that `bytes` starts with.
pub(super) fn string_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// Valid JSON without its layout, so that indentation and line ends do not change an input.
fn compact(mut json: &[u8]) -> Vec<u8> {
    let mut compact = Vec::with_capacity(json.len());
    while let Some(first) = json.first() {
        let length = if *first == b'"' { string_length(json).unwrap_or(json.len()) } else { 1 };
        if !first.is_ascii_whitespace() {
            compact.extend_from_slice(&json[..length]);
        }
        json = &json[length..];
    }
    compact
}
