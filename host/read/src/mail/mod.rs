//! Mail: one message to a file, or many in an mbox of any size.

mod message;
mod plain;

use std::collections::HashMap;
use std::io::{BufRead, Read};

use anyhow::Result;
use memchr::memchr;

use self::message::Message;
use crate::batch::{Origin, Provenance};
use crate::bookmark::short_hash;
use crate::document::Document;
use crate::event::Gap;
use crate::limits::{DOCUMENT_BYTES, KEPT_BYTES, MB};
use crate::reader::{Ending, Reader, Reading};
use crate::stream::StreamReader;

pub(crate) struct Mail;

impl Reader for Mail {
    fn read(&mut self, document: Document<'_>, reading: &mut Reading<'_>) -> Result<Ending> {
        let (provenance, encoding) = (document.provenance(), document.encoding);
        let head = document.stream.buffer().trim_ascii_start();
        let is_mbox = is_separator(head) && document.extension != "eml";
        let (before, mut copies) = (reading.sender.inputs(), HashMap::<u64, u32>::new());
        let mut send = |raw: &[u8], line: Option<u64>| {
            let raw = raw.strip_prefix("\u{feff}".as_bytes()).unwrap_or(raw).trim_ascii_start();
            let origin = Origin { line, ..provenance.origin.clone() };
            let mut own = Provenance { origin, ..provenance.clone() };
            let message = Message::parse(raw, encoding).filter(|_| raw.len() <= DOCUMENT_BYTES);
            if is_mbox {
                // Not by its place or flags, which change as a mailbox is used.
                let identity = message.as_ref().map_or_else(|| short_hash(raw), Message::identity);
                let copy = copies.entry(identity).and_modify(|copy| *copy += 1).or_default();
                own.key = format!("{}#{identity:016x}-{copy}", own.key);
            }
            if let Some(flaw) = message.as_ref().and_then(Message::flaw) {
                let warning = format!("`{}`: {flaw}", own.origin);
                reading.sender.report_gap(Gap { warning, summary: "text that does not decode" });
            }
            match message {
                Some(message) => reading.sender.push_whole(own, &message.to_json(), None),
                None => {
                    let flaw = match raw.len() > DOCUMENT_BYTES {
                        true => format!("it is larger than {} MB, the limit", DOCUMENT_BYTES / MB),
                        false => "it is not a mail message, as it starts with no header".into(),
                    };
                    let start = String::from_utf8_lossy(&raw[..raw.len().min(KEPT_BYTES)]);
                    reading.sender.push_whole(own, &start, Some(flaw));
                }
            }
            reading.sender.inputs() - before < reading.allowance && !reading.sender.is_closed()
        };
        if is_mbox {
            each_message(StreamReader::new(document.stream), |raw, line| send(raw, Some(line)))?;
        } else {
            let raw = document.stream.into_document()?;
            let skipped = if is_separator(&raw) { memchr(b'\n', &raw).unwrap_or(0) } else { 0 };
            send(&raw[skipped..], None);
        }
        Ok(Ending::Read)
    }
}

/// Whether `text` starts with an mbox's `From ` line, which has a sender and a time.
pub(crate) fn is_separator(text: &[u8]) -> bool {
    let Some(rest) = text.strip_prefix(b"From ") else { return false };
    let line = rest[..memchr(b'\n', rest).unwrap_or(rest.len())].trim_ascii();
    let is_time = |word: &[u8]| {
        matches!(word, [b'0'..=b'2', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', ..])
    };
    let is_year = |word: &[u8]| word.len() == 4 && word.iter().all(u8::is_ascii_digit);
    let mut after_time = line.split(u8::is_ascii_whitespace).skip(3).skip_while(|it| !is_time(it));
    line == b"-" || after_time.any(is_year)
}

/// Gives `take` each message of `mbox` with the line of its separator, while it asks for more.
fn each_message(mut mbox: impl BufRead, mut take: impl FnMut(&[u8], u64) -> bool) -> Result<()> {
    let (mut message, mut line, mut start, mut number) = (Vec::new(), Vec::new(), None, 1);
    loop {
        line.clear();
        let is_end = (&mut mbox).take(MB as u64).read_until(b'\n', &mut line)? == 0;
        if is_end || is_separator(&line) {
            // The empty line before a separator is not the message's.
            let own = message.strip_suffix(b"\n").map(|it| it.strip_suffix(b"\r").unwrap_or(it));
            let own = own.filter(|own| own.ends_with(b"\n")).unwrap_or(&message);
            if !start.replace(number).is_none_or(|start| take(own, start)) || is_end {
                return Ok(());
            }
            message.clear();
        } else if message.len() <= DOCUMENT_BYTES + 2 {
            let quotes = line.iter().take_while(|byte| **byte == b'>').count();
            let is_escaped = quotes > 0 && line[quotes..].starts_with(b"From ");
            message.extend_from_slice(&line[usize::from(is_escaped)..]);
        }
        number += u64::from(line.ends_with(b"\n"));
    }
}
