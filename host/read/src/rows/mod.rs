//! Cuts a stream of any size into lines, rows or elements, in constant memory.

mod cutter;
mod header;
mod json;
mod lines;
mod resume;
mod row;
mod table;
mod writer;

use std::time::Duration;

use anyhow::Result;

use self::cutter::Cutter;
use self::json::Elements;
use self::lines::Lines;
use self::resume::Log;
use self::table::Table;
use self::writer::InputWriter;
use crate::document::Document;
use crate::kind::Kind;
use crate::limits::ROW_BYTES;
use crate::reader::{Ending, Reader, Reading};
use crate::stream::{Flow, Stream};

/// A log that has been still for this long is not in the middle of a line.
const SETTLED: Duration = Duration::from_secs(60 * 60);

pub(crate) struct Rows(pub Kind);

impl Reader for Rows {
    fn read(&self, document: Document, reading: &mut Reading<'_>) -> Result<Ending> {
        let (kind, options, sender) = (self.0, reading.options, &mut *reading.sender);
        let before = sender.inputs();
        let stated = document.stated_encoding();
        let mut provenance = document.provenance();
        let mut stream = document.stream;
        let encoding = stream.decode(stated);
        let terminator = lines::terminator(stream.buffer(), stream.flow());

        let mut log = None;
        if let Some(bookmarks) = &options.resume
            && matches!(kind, Kind::Lines | Kind::Jsonl)
            && !stream.is_pipe()
        {
            let resumed;
            (resumed, stream) = Log::resume(stream, stated, &provenance, bookmarks, sender)?;
            provenance.key = resumed.key();
            // A bookmark speaks for a whole batch.
            sender.flush(None);
            log = Some(resumed);
        }
        let last_byte = log.as_ref().and_then(Log::last_byte);
        let mut writer = InputWriter::new(sender, provenance, encoding, reading.allowance);
        match &log {
            Some(log) => writer.line += log.lines_before(),
            None if options.resume.is_some() => writer.key_by_content(),
            None => {}
        }

        let mut cutting = Cutting { stream, writer, log };
        let result = match kind {
            Kind::Csv => cutting.run(Table::default()),
            Kind::Json => cutting.run(Elements::default()),
            _ => cutting.run(Lines::new(kind, terminator, options.starts.as_ref(), last_byte)),
        };
        if cutting.log.is_some() {
            cutting.flush();
        }
        result?;
        let has_any =
            last_byte.is_some() || cutting.holds_back() || reading.sender.inputs() > before;
        Ok(if has_any { Ending::Read } else { Ending::Empty("has no rows") })
    }
}

struct Cutting<'a> {
    stream: Stream,
    writer: InputWriter<'a>,
    log: Option<Log>,
}

impl Cutting<'_> {
    fn run(&mut self, mut cutter: impl Cutter) -> Result<()> {
        loop {
            let flow = self.flow();
            self.cut_buffer(&mut cutter, flow)?;
            if self.writer.is_spent() || self.writer.sender.is_closed() {
                return Ok(());
            }
            if self.writer.sender.is_full() {
                self.flush();
                continue;
            }
            match self.stream.flow() {
                Flow::Running => {}
                Flow::Paused | Flow::Stalled => self.writer.sender.idle(),
                Flow::Ended if self.holds_back() => {
                    self.writer.warn(format_args!(
                        "line {} is left for a later run, as it may still be being written; \
                         it is read once a line break ends it, or the file is an hour old",
                        self.writer.line
                    ));
                    return Ok(());
                }
                Flow::Ended => return cutter.finish(),
            }
            self.stream.fill()?;
        }
    }

    /// The end of a log that is being written is only a long pause.
    fn flow(&self) -> Flow {
        match self.stream.flow() {
            Flow::Ended if self.log.is_some() && self.stream.may_grow(SETTLED) => Flow::Stalled,
            flow => flow,
        }
    }

    fn holds_back(&self) -> bool {
        self.log.is_some() && !self.stream.buffer().trim_ascii().is_empty()
    }

    /// Cuts until the batch is full or more bytes are needed.
    fn cut_buffer(&mut self, cutter: &mut impl Cutter, flow: Flow) -> Result<()> {
        let buffer = self.stream.buffer();
        let mut rest = buffer;
        while !rest.is_empty() && self.writer.has_room() {
            let used = match cutter.cut(rest, flow, &mut self.writer)? {
                Some(used) => used,
                None if rest.len() > ROW_BYTES => cutter.cut_overlong(rest, &mut self.writer)?,
                None => break,
            };
            rest = &rest[used..];
        }
        let used = buffer.len() - rest.len();
        if let Some(log) = &mut self.log {
            log.pass(&buffer[..used]);
        }
        self.stream.consume(used);
        Ok(())
    }

    fn flush(&mut self) {
        let bookmark = self.log.as_ref().map(|log| log.bookmark(self.writer.line - 1));
        self.writer.sender.flush(bookmark);
    }
}
