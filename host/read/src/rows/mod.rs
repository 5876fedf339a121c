//! Cuts a stream of any size into lines, rows or elements, in constant memory.

mod cutter;
mod cutting;
mod dialect;
mod header;
mod json;
mod lines;
mod pointer;
mod resume;
mod row;
mod table;
mod writer;
mod xml;

use std::time::Duration;

use anyhow::Result;
use trommel_text::Declares;

use self::cutting::Cutting;
use self::json::Elements;
use self::lines::Lines;
use self::resume::{Log, Logs};
use self::table::Table;
use self::writer::InputWriter;
use self::xml::Items;
use crate::batch::Marks;
use crate::document::Document;
use crate::event::Gap;
use crate::kind::Kind;
use crate::reader::{Ending, Reader, Reading};

/// A log that has been still for this long is not in the middle of a line.
const SETTLED: Duration = Duration::from_secs(60 * 60);

pub(crate) struct Rows {
    kind: Kind,
    /// In an incremental run, once there is a source.
    logs: Option<Logs>,
}

impl Rows {
    pub(crate) fn new(kind: Kind) -> Self {
        Self { kind, logs: None }
    }
}

impl Reader for Rows {
    fn read(&mut self, document: Document<'_>, reading: &mut Reading<'_>) -> Result<Ending> {
        let (kind, options, sender) = (self.kind, reading.options, &mut *reading.sender);
        let encoding = document.labels().encoding(document.stream.buffer(), Declares::AtStart);
        let (mut provenance, mut table) =
            (document.provenance(), Table::new(options.table, &document));
        let Document { mut stream, name, extension, modified, .. } = document;
        let resume = options.resume.as_ref().filter(|_| !stream.is_pipe());
        let logs = resume
            .filter(|_| stream.can_restart())
            .map(|resume| self.logs.get_or_insert_with(|| Logs::new(resume)));
        // JSON Lines are more often an export than a log, but a job that began otherwise goes on so.
        let mut logs = logs.filter(|logs| {
            kind == Kind::Lines || (kind == Kind::Jsonl && (extension == "log" || !logs.is_empty()))
        });

        log::debug!("`{name}` is decoded as {} (--encoding)", encoding.name());
        let (raw, flow) = (stream.buffer(), stream.flow());
        let terminator = lines::terminator(encoding.decode(raw).0.as_bytes(), flow);
        let log = logs
            .as_mut()
            .map(|logs| logs.open(&mut stream, encoding, &provenance, sender))
            .transpose()?;
        match &log {
            Some(log) => provenance.key = log.key().into(),
            None => stream.decode(encoding),
        }
        let is_piped = options.resume.is_some() && stream.is_pipe();
        sender.mark(Marks {
            log_lines_read: log.as_ref().map(Log::lines_read),
            is_piped,
            ..Marks::default()
        });

        let (before, last_byte) =
            (sender.inputs() + sender.skipped(), log.as_ref().and_then(Log::last_byte));
        let is_fresh = modified.is_some_and(|time| !time.elapsed().is_ok_and(|age| age >= SETTLED));
        let is_lines = matches!(kind, Kind::Lines | Kind::Jsonl);
        let mut cutting = Cutting {
            waits: resume.is_some() && is_lines && is_fresh && stream.may_grow(),
            notes_unended: resume.is_some() && log.is_none(),
            unended: resume.and_then(|resume| resume.unended.get(&provenance.key)).copied(),
            offset: 0,
            writer: InputWriter::new(sender, provenance, encoding, reading.allowance),
            stream,
            log,
        };
        cutting.writer.line += cutting.log.as_ref().map_or(0, Log::lines_skipped);
        let mut lines = Lines::new(kind, terminator, options.starts.as_ref(), last_byte);
        let items = options.items.as_deref();
        let (mut elements, mut xml) = (Elements::new(items), Items::new(items));
        let result = match kind {
            Kind::Csv => cutting.run(&mut table),
            Kind::Json => cutting.run(&mut elements),
            Kind::Xml => cutting.run(&mut xml),
            _ => cutting.run(&mut lines),
        };
        let holds_back = cutting.holds_back();
        if cutting.log.is_some() {
            cutting.flush();
        }
        if let Some((logs, log)) = logs.zip(cutting.log) {
            logs.close(log, cutting.writer.line - 1);
        }
        result?;
        let inputs = reading.sender.inputs() + reading.sender.skipped() - before;
        if let Some(items) = items.filter(|_| !elements.has_arrived && xml.count == 0) {
            let warning = format!("`{name}` has nothing that `--items {items}` selects");
            reading.sender.report_gap(Gap { warning, summary: "a pattern that matched nothing" });
            return Ok(Ending::Read);
        }
        if let Some(starts) = options.starts.as_ref().filter(|_| inputs > 0 && !lines.has_started())
        {
            let warning = format!("no line of `{name}` matches `--starts {starts}`");
            reading.sender.report_gap(Gap { warning, summary: "a pattern that matched nothing" });
        }
        let has_any = last_byte.is_some() || holds_back || inputs > 0;
        Ok(if has_any { Ending::Read } else { Ending::Empty("has no rows") })
    }
}
