//! Feeds a stream to a cutter, a buffer at a time.

use anyhow::Result;

use super::cutter::Cutter;
use super::resume::Log;
use super::writer::InputWriter;
use crate::bookmark::Unended;
use crate::limits::ROW_BYTES;
use crate::stream::{Flow, Stream};

pub(super) struct Cutting<'a, 's> {
    pub stream: Stream<'s>,
    pub writer: InputWriter<'a>,
    pub log: Option<Log>,
    /// A last line with no line break is left for a later run.
    pub waits: bool,
    /// A last row with no line break is marked as such.
    pub notes_unended: bool,
    /// The one that an earlier run marked.
    pub unended: Option<Unended>,
    /// How many bytes were cut.
    pub offset: u64,
}

impl Cutting<'_, '_> {
    pub(super) fn run(&mut self, cutter: &mut impl Cutter) -> Result<()> {
        loop {
            let flow = self.flow();
            self.cut_buffer(cutter, flow)?;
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
            Flow::Ended if self.waits => Flow::Stalled,
            flow => flow,
        }
    }

    pub(super) fn holds_back(&self) -> bool {
        self.waits && !self.stream.buffer().trim_ascii().is_empty()
    }

    /// Cuts until the batch is full or more bytes are needed.
    fn cut_buffer(&mut self, cutter: &mut impl Cutter, flow: Flow) -> Result<()> {
        let buffer = self.stream.buffer();
        let mut rest = buffer;
        while !rest.is_empty() && self.writer.has_room() {
            let inputs = self.writer.sender.inputs();
            let used = match cutter.cut(rest, flow, &mut self.writer)? {
                Some(used) => used,
                None if rest.len() > ROW_BYTES => cutter.cut_overlong(rest, &mut self.writer)?,
                None => break,
            };
            let row;
            (row, rest) = rest.split_at(used);
            if self.notes_unended && self.writer.sender.inputs() > inputs {
                let is_unended = rest.is_empty()
                    && flow == Flow::Ended
                    && !row.ends_with(b"\n")
                    && !row.ends_with(b"\r");
                let completes =
                    self.unended.is_some_and(|it| it.offset == self.offset && it.is_start_of(row));
                if is_unended || completes {
                    self.writer.isolate_last(
                        is_unended.then(|| Unended::new(self.offset, row)),
                        completes,
                    );
                }
            }
            self.offset += used as u64;
        }
        let used = buffer.len() - rest.len();
        if let Some(log) = &mut self.log {
            log.pass(&buffer[..used]);
        }
        self.stream.consume(used);
        Ok(())
    }

    pub(super) fn flush(&mut self) {
        self.writer.sender.marks().bookmark =
            self.log.as_ref().and_then(|log| log.bookmark(self.writer.line - 1));
        self.writer.sender.flush();
    }
}
