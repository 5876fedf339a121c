//! Where cutters put their inputs. It checks what all must satisfy: length and encoding.

use std::fmt::Display;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};

use crate::batch::{Position, Provenance};
use crate::bookmark::Unended;
use crate::document::undecodable;
use crate::limits::{KEPT_BYTES, MB, ROW_BYTES};
use crate::sender::BatchSender;

pub(super) struct InputWriter<'a> {
    pub sender: &'a mut BatchSender,
    /// The line that the uncut bytes start on. Cutters keep it up to date.
    pub line: u64,
    provenance: Arc<Provenance>,
    encoding: &'static Encoding,
    allowance: u64,
}

impl<'a> InputWriter<'a> {
    pub(super) fn new(
        sender: &'a mut BatchSender,
        provenance: Provenance,
        encoding: &'static Encoding,
        allowance: u64,
    ) -> Self {
        let provenance = Arc::new(provenance);
        Self { sender, line: 1, provenance, encoding, allowance }
    }

    pub(super) fn is_spent(&self) -> bool {
        self.allowance == 0
    }

    /// Whether the current batch takes another input.
    pub(super) fn has_room(&self) -> bool {
        !self.is_spent() && !self.sender.is_full()
    }

    /// Sends the last input in a batch of its own, which says how it relates to the file's end.
    pub(super) fn isolate_last(&mut self, unended: Option<Unended>, completes: bool) {
        self.sender.isolate_last();
        self.sender.marks().unended = unended;
        self.sender.marks().completes = completes.then(|| self.provenance.key.clone());
        self.sender.flush();
    }

    pub(super) fn name(&self) -> impl Display {
        &self.provenance.origin
    }

    pub(super) fn warn(&self, warning: impl Display) {
        self.sender.warn(format!("`{}`: {warning}", self.provenance.origin));
    }

    /// Puts an input that starts on the current line.
    pub(super) fn put(&mut self, bytes: &[u8], flaw: Option<String>) {
        self.put_at(Position::Line(self.line), bytes, flaw);
    }

    pub(super) fn put_at(&mut self, position: Position, bytes: &[u8], flaw: Option<String>) {
        if bytes.len() > ROW_BYTES {
            let limit = ROW_BYTES / MB;
            let flaw = format!("it is longer than {limit} MB, the limit; only its start is kept");
            return self.push(position, &String::from_utf8_lossy(&bytes[..KEPT_BYTES]), Some(flaw));
        }
        match str::from_utf8(bytes) {
            Ok(text) => self.put_text(position, text, flaw),
            Err(_) => {
                let text = String::from_utf8_lossy(bytes);
                if self.sender.admits(&text) {
                    self.push(position, &text, Some(undecodable(self.encoding)));
                }
            }
        }
    }

    /// Puts an input that is known to be short enough.
    #[inline]
    pub(super) fn put_text(&mut self, position: Position, text: &str, flaw: Option<String>) {
        if flaw.is_none() && !self.sender.admits(text) {
            return;
        }
        let is_malformed = self.encoding != UTF_8 && text.contains(char::REPLACEMENT_CHARACTER);
        self.push(
            position,
            text,
            if is_malformed { Some(undecodable(self.encoding)) } else { flaw },
        );
    }

    #[inline]
    fn push(&mut self, position: Position, text: &str, flaw: Option<String>) {
        self.allowance -= 1;
        self.sender.push(&self.provenance, position, text, flaw);
    }
}
