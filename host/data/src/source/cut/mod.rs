//! Cuts a stream of any size into lines, rows or elements, in constant memory.

mod header;
mod json;
mod lines;
mod resume;
mod row;
mod table;
mod tray;

use std::time::Duration;

use anyhow::Result;
use encoding_rs::Encoding;

use self::json::Elements;
use self::lines::Lines;
use self::resume::Log;
use self::table::Table;
use self::tray::Tray;
use super::document::Document;
use super::limits::ROW_BYTES;
use super::outlet::Outlet;
use super::stream::{Flow, Stream};
use super::{Kind, Options};

/// A log that has been still for this long is not in the middle of a line.
const SETTLED: Duration = Duration::from_secs(60 * 60);

trait Cutter {
    /// Cuts something off the front of `bytes`, which is not empty, into `tray`, which has room for
    /// an input. Returns how many bytes that used, or `None` to ask for more.
    fn cut(&mut self, bytes: &[u8], flow: Flow, tray: &mut Tray) -> Result<Option<usize>>;

    /// The same, when the first input is past the limit and its end is not in sight.
    fn cut_overlong(&mut self, bytes: &[u8], tray: &mut Tray) -> Result<usize>;

    /// Called once every byte was used.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Pushes up to `allowance` inputs of `document`. Returns whether earlier runs read some of it.
pub(crate) fn read(
    document: Document,
    kind: Kind,
    options: &Options,
    allowance: u64,
    outlet: &mut Outlet,
) -> Result<bool> {
    let stated = document.stated_encoding(options);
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
        (resumed, stream) = Log::resume(stream, stated, &provenance, bookmarks, outlet)?;
        provenance.key = resumed.key();
        // A bookmark speaks for a whole batch.
        outlet.flush(None);
        log = Some(resumed);
    }
    let last_byte = log.as_ref().and_then(Log::last_byte);
    let mut tray = Tray::new(outlet, provenance, encoding, allowance);
    match &log {
        Some(log) => tray.line += log.lines_before(),
        None if options.resume.is_some() => tray.key_by_content(),
        None => {}
    }

    let mut job = Job { stream, tray, log };
    let result = match kind {
        Kind::Csv => job.run(Table::default()),
        Kind::Json => job.run(Elements::default()),
        _ => job.run(Lines::new(kind, terminator, options.starts.as_ref(), last_byte)),
    };
    if job.log.is_some() {
        job.flush();
    }
    result.map(|()| last_byte.is_some() || job.holds_back())
}

struct Job<'a> {
    stream: Stream,
    tray: Tray<'a>,
    log: Option<Log>,
}

impl Job<'_> {
    fn run(&mut self, mut cutter: impl Cutter) -> Result<()> {
        loop {
            let flow = self.flow();
            self.cut_buffer(&mut cutter, flow)?;
            if self.tray.is_spent() || self.tray.outlet.is_closed() {
                return Ok(());
            }
            if self.tray.outlet.is_full() {
                self.flush();
                continue;
            }
            match self.stream.flow() {
                Flow::Running => {}
                Flow::Paused | Flow::Stalled => self.tray.outlet.idle(),
                Flow::Ended if self.holds_back() => {
                    self.tray.warn(format_args!(
                        "line {} is left for a later run, as it may still be being written; \
                         it is read once a line break ends it, or the file is an hour old",
                        self.tray.line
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
        while !rest.is_empty() && self.tray.has_room() {
            let used = match cutter.cut(rest, flow, &mut self.tray)? {
                Some(used) => used,
                None if rest.len() > ROW_BYTES => cutter.cut_overlong(rest, &mut self.tray)?,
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
        let bookmark = self.log.as_ref().map(|log| log.bookmark(self.tray.line - 1));
        self.tray.outlet.flush(bookmark);
    }
}

/// Why bytes that should be `encoding` are not an input.
pub(crate) fn undecodable(encoding: &'static Encoding) -> String {
    let name = encoding.name();
    format!("it is not valid {name}; name its encoding with `--encoding`, such as windows-1252")
}
