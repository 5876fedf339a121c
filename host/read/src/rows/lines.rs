//! Lines, entries of several lines, and JSON Lines.

use anyhow::Result;
use memchr::{memchr, memchr_iter};
use regex::bytes::Regex;

use super::cutter::Cutter;
use super::json;
use super::writer::InputWriter;
use crate::batch::Position;
use crate::kind::Kind;
use crate::limits::{MB, ROW_BYTES};
use crate::stream::Flow;

/// How much is checked at once, and so checked in vain when a run of ordinary lines ends early.
const RUN_BYTES: usize = 8 * 1024;

/// What ends the lines of a text that starts with `head`. A lone CR does so only where there is
/// no LF at all, since progress bars put them inside lines.
pub(super) fn terminator(head: &[u8], flow: Flow) -> u8 {
    // The last CR may be half of a CRLF.
    let settled = head.split_last().map_or(head, |(_, settled)| settled);
    let is_whole_or_long = matches!(flow, Flow::Ended | Flow::Running);
    if is_whole_or_long && !head.contains(&b'\n') && settled.contains(&b'\r') {
        b'\r'
    } else {
        b'\n'
    }
}

pub(super) struct Lines<'a> {
    terminator: u8,
    is_json: bool,
    starts: Option<&'a Regex>,
    leftover: Option<Leftover>,
    entry: Vec<u8>,
    has_started: bool,
}

/// Why the next bytes may belong to an input that was already put.
#[derive(Clone, Copy, PartialEq)]
enum Leftover {
    /// The line was too long, and is quarantined already.
    LongLine,
    /// The entry was too long.
    LongEntry,
    /// An earlier run took a line that had no line break.
    ReadLine,
    /// An earlier run took an entry, to which lines may have been added.
    ReadEntry,
}

/// A line without its line break.
struct Line<'a> {
    text: &'a [u8],
    used: usize,
    is_ended: bool,
}

impl<'a> Lines<'a> {
    /// `last_byte` is the one that an earlier run stopped at.
    pub(super) fn new(
        kind: Kind,
        terminator: u8,
        starts: Option<&'a Regex>,
        last_byte: Option<u8>,
    ) -> Self {
        let leftover = match last_byte {
            Some(byte) if byte != terminator => Some(Leftover::ReadLine),
            Some(_) if starts.is_some() => Some(Leftover::ReadEntry),
            _ => None,
        };
        let (is_json, has_started) = (kind == Kind::Jsonl, last_byte.is_some());
        Self { terminator, is_json, starts, leftover, entry: Vec::new(), has_started }
    }

    /// Whether `starts` has matched, or earlier runs have read some of the log.
    pub(super) fn has_started(&self) -> bool {
        self.has_started
    }

    fn first_line<'b>(&self, bytes: &'b [u8]) -> Line<'b> {
        let end = memchr(self.terminator, bytes);
        let mut text = &bytes[..end.unwrap_or(bytes.len())];
        // Files that were joined keep their byte order marks.
        text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        while let [rest @ .., b'\r'] = text {
            text = rest;
        }
        Line { text, used: end.map_or(bytes.len(), |end| end + 1), is_ended: end.is_some() }
    }

    /// The hot path: cuts a run of ordinary lines, checking their encoding in one pass. It stops
    /// at the first that needs more care.
    fn cut_ordinary(&self, bytes: &[u8], writer: &mut InputWriter) -> usize {
        let run = &bytes[..bytes.len().min(RUN_BYTES)];
        let run = str::from_utf8(run).or_else(|error| str::from_utf8(&run[..error.valid_up_to()]));
        let (run, mut used) = (run.unwrap_or_default(), 0);
        for end in memchr_iter(self.terminator, run.as_bytes()) {
            let line = run[used..end].trim_end_matches('\r');
            if !line.as_bytes().first().is_some_and(u8::is_ascii_graphic) || !writer.has_room() {
                break;
            }
            writer.put_text(Position::Line(writer.line), line, None);
            writer.line += 1;
            used = end + 1;
        }
        used
    }

    fn cut_line(&mut self, line: &Line, flow: Flow, writer: &mut InputWriter) -> Option<usize> {
        // A JSON object says by itself that it is whole.
        let is_whole = line.is_ended
            || flow == Flow::Ended
            || (self.is_json
                && flow == Flow::Stalled
                && line.text.ends_with(b"}")
                && json::flaw(line.text).is_none());
        if !is_whole {
            return None;
        }
        let leftover = self.leftover.take();
        if !line.text.trim_ascii_start().is_empty() {
            let flaw = leftover.map(Leftover::flaw);
            writer.put(line.text, if self.is_json { flaw.or(json::flaw(line.text)) } else { flaw });
        }
        writer.line += u64::from(line.is_ended);
        Some(line.used)
    }

    /// Cuts the lines up to the next one that `starts` matches.
    fn cut_entry(
        &mut self,
        starts: &Regex,
        bytes: &[u8],
        flow: Flow,
        writer: &mut InputWriter,
    ) -> Option<usize> {
        self.entry.clear();
        let (mut used, mut lines, mut filled) = (0, 0, 0);
        while used <= ROW_BYTES {
            if used == bytes.len() && matches!(flow, Flow::Stalled | Flow::Ended) {
                break;
            }
            let line = self.first_line(&bytes[used..]);
            if used > 0 && (line.is_ended || flow != Flow::Running) && starts.is_match(line.text) {
                break;
            }
            if !line.is_ended && flow != Flow::Ended {
                if bytes.len() > ROW_BYTES && used > 0 {
                    break;
                }
                return None;
            }
            self.entry.extend_from_slice(line.text);
            if !line.text.trim_ascii_start().is_empty() {
                filled = self.entry.len();
            }
            self.entry.push(b'\n');
            used += line.used;
            lines += u64::from(line.is_ended);
        }
        let is_start = starts.is_match(self.first_line(bytes).text);
        self.has_started |= is_start || starts.is_match(self.first_line(&bytes[used..]).text);
        let leftover = self.leftover.filter(|left| !is_start || *left == Leftover::ReadLine);
        self.leftover = (bytes.len() > ROW_BYTES
            && !starts.is_match(self.first_line(&bytes[used..]).text)
            && used < bytes.len())
        .then_some(Leftover::LongEntry);
        writer.put(&self.entry[..filled], leftover.or(self.leftover).map(Leftover::flaw));
        writer.line += lines;
        Some(used)
    }
}

impl Leftover {
    fn flaw(self) -> String {
        match self {
            Self::LongLine | Self::LongEntry => format!(
                "it is part of an entry longer than {} MB, the limit; check `--starts`",
                ROW_BYTES / MB
            ),
            Self::ReadLine | Self::ReadEntry => {
                "it was added to an input that an earlier run had read as complete".into()
            }
        }
    }
}

impl Cutter for Lines<'_> {
    fn cut(&mut self, bytes: &[u8], flow: Flow, writer: &mut InputWriter) -> Result<Option<usize>> {
        if bytes[0] == 0 {
            // A log that was truncated under its writer starts with a hole.
            return Ok(Some(bytes.iter().take_while(|byte| **byte == 0).count()));
        }
        let is_plain = !self.is_json && self.starts.is_none() && self.leftover.is_none();
        if is_plain
            && bytes[0].is_ascii_graphic()
            && let used @ 1.. = self.cut_ordinary(bytes, writer)
        {
            return Ok(Some(used));
        }
        let line = self.first_line(bytes);
        if self.leftover == Some(Leftover::LongLine) {
            self.leftover = self.leftover.filter(|_| !line.is_ended);
            writer.line += u64::from(line.is_ended);
            return Ok(Some(line.used));
        }
        Ok(match self.starts {
            Some(starts) if !line.text.trim_ascii_start().is_empty() => {
                self.cut_entry(starts, bytes, flow, writer)
            }
            _ => self.cut_line(&line, flow, writer),
        })
    }

    fn cut_overlong(&mut self, bytes: &[u8], writer: &mut InputWriter) -> Result<usize> {
        writer.put(bytes, None);
        self.leftover = Some(Leftover::LongLine);
        Ok(bytes.len())
    }
}
