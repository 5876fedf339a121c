//! Packs inputs into batches, and sends those and all other events to the pipeline.

use std::sync::Arc;

use tokio::sync::mpsc::Sender;

use crate::batch::{Batch, Marks, Position, Provenance};
use crate::event::{Event, Finished, Gap, Message, Outline, Status};
use crate::kind::Kind;
use crate::limits::MB;

// Enough work to pay for a fresh instance of the guest, yet little enough to keep all cores busy.
const BATCH_BYTES: usize = 2 * MB;
const BATCH_ROWS: usize = 16 * 1024;
const BATCH_DOCUMENTS: usize = 16;

pub struct BatchSender {
    channel: Sender<Message>,
    /// Sent ahead of the first batch, so a run in which everything fails never starts.
    pub outline: Outline,
    pub is_incremental: bool,
    /// Only inputs that it matches are pushed.
    pub grep: Option<regex::Regex>,
    skipped: u64,
    skipped_when_sent: u64,
    announced: bool,
    anything_opened: bool,
    batch: Batch,
    /// Ends of sources, which wait for the batch that holds their last inputs.
    finished: Vec<Finished>,
    inputs: u64,
    inputs_when_idle: u64,
    /// How many inputs the ends of sources account for.
    reported: u64,
}

impl BatchSender {
    pub fn new(channel: Sender<Message>) -> Self {
        Self {
            channel,
            outline: Outline {
                kind: Kind::Lines,
                host: None,
                hosts: Default::default(),
                total_bytes: None,
                doubt: None,
            },
            is_incremental: false,
            grep: None,
            skipped: 0,
            skipped_when_sent: 0,
            announced: false,
            anything_opened: false,
            batch: Batch::default(),
            finished: Vec::new(),
            inputs: 0,
            inputs_when_idle: 0,
            reported: 0,
        }
    }

    /// How many inputs were pushed in all.
    pub fn inputs(&self) -> u64 {
        self.inputs
    }

    /// How many of those no finished source accounts for.
    pub fn unreported(&self) -> u64 {
        self.inputs - self.reported
    }

    /// How many inputs `grep` has passed over in all.
    pub fn skipped(&self) -> u64 {
        self.skipped
    }

    /// Whether an input is to be pushed. If not, it counts as skipped.
    #[inline]
    pub(crate) fn admits(&mut self, text: &str) -> bool {
        let is_admitted = self.grep.as_ref().is_none_or(|grep| grep.is_match(text));
        self.skipped += u64::from(!is_admitted);
        is_admitted
    }

    /// Whether the pipeline has gone, so that there is no point in going on.
    pub fn is_closed(&self) -> bool {
        self.channel.is_closed()
    }

    #[inline]
    pub(crate) fn push(
        &mut self,
        provenance: &Arc<Provenance>,
        position: Position,
        text: &str,
        flaw: Option<String>,
    ) {
        self.inputs += 1;
        self.batch.push(provenance, position, text, flaw);
    }

    /// Adds an input that shares nothing with its neighbours.
    pub(crate) fn push_whole(&mut self, provenance: Provenance, text: &str, flaw: Option<String>) {
        if flaw.is_none() && !self.admits(text) {
            return;
        }
        self.push(&Arc::new(provenance), Position::Whole, text, flaw);
        if self.is_full() {
            self.flush();
        }
    }

    pub(crate) fn is_full(&self) -> bool {
        let most = if self.outline.kind.is_document() { BATCH_DOCUMENTS } else { BATCH_ROWS };
        self.batch.len() >= most || self.batch.data().len() >= BATCH_BYTES
    }

    /// Sends the inputs so far, and then starts on batches that have `marks`.
    pub(crate) fn mark(&mut self, marks: Marks) {
        if marks != self.batch.marks {
            self.flush();
            self.batch.marks = marks;
        }
    }

    pub(crate) fn marks(&mut self) -> &mut Marks {
        &mut self.batch.marks
    }

    /// Gives the last input a batch of its own, which has not been sent yet.
    pub(crate) fn isolate_last(&mut self) {
        let Some(last) = self.batch.len().checked_sub(1) else { return };
        let alone = self.batch.subset([last]);
        self.batch = self.batch.subset(0..last);
        self.flush();
        self.batch = alone;
    }

    pub(crate) fn flush(&mut self) {
        if !self.batch.is_empty() || self.batch.marks.stand_alone() {
            self.announce();
            let mut successor = self.batch.successor();
            let Marks { log_lines_read, is_piped, .. } = self.batch.marks;
            successor.marks = Marks { log_lines_read, is_piped, ..Marks::default() };
            let mut batch = std::mem::replace(&mut self.batch, successor);
            if self.is_incremental && log_lines_read.is_none() {
                batch.hash_all();
            }
            self.send(Message::Event(Event::Batch(batch.into())));
        }
        let sent = std::mem::replace(&mut self.skipped_when_sent, self.skipped);
        if sent < self.skipped {
            self.send(Message::Event(Event::Skipped(self.skipped - sent)));
        }
        for finished in std::mem::take(&mut self.finished) {
            self.send(Message::Event(Event::Finished(finished)));
        }
    }

    pub(crate) fn idle(&mut self) {
        if self.inputs > self.inputs_when_idle {
            self.inputs_when_idle = self.inputs;
            self.flush();
            self.send(Message::Event(Event::Idle));
        }
    }

    pub fn warn(&self, warning: String) {
        self.send(Message::Event(Event::Warning(warning)));
    }

    /// Warns of something that may have cost data.
    pub fn report_gap(&self, gap: Gap) {
        self.send(Message::Event(Event::Gap(gap)));
    }

    pub fn finish(&mut self, finished: Finished) {
        self.anything_opened |= !matches!(finished.status, Status::Failed(_));
        self.reported += finished.inputs;
        self.finished.push(finished);
        if self.batch.is_empty() {
            self.flush();
        }
    }

    pub fn end(mut self) {
        self.flush();
        if self.anything_opened {
            self.announce();
        }
        self.send(Message::End);
    }

    fn announce(&mut self) {
        if !std::mem::replace(&mut self.announced, true) {
            self.send(Message::Outline(self.outline.clone()));
        }
    }

    fn send(&self, message: Message) {
        // A pipeline that has gone is noticed through `is_closed`.
        let _ = self.channel.blocking_send(message);
    }
}
