//! A whole text or XML document as one input.

use anyhow::Result;
use trommel_text::Declares;

use crate::document::{Document, Text};
use crate::reader::{Ending, Reader, Reading};

pub(crate) struct Texts;

impl Reader for Texts {
    fn read(&mut self, document: Document<'_>, reading: &mut Reading<'_>) -> Result<Ending> {
        let provenance = document.provenance();
        let Text { text, flaw, .. } = document.into_text(Declares::AtStart)?;
        reading.sender.push_whole(provenance, &text, flaw);
        Ok(Ending::Read)
    }
}
