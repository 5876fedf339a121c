use anyhow::Result;

use super::writer::InputWriter;
use crate::stream::Flow;

/// Finds the inputs of one syntax.
pub(super) trait Cutter {
    /// Cuts something off the front of `bytes`, which is not empty, into `writer`, which has room for
    /// an input. Returns how many bytes that used, or `None` to ask for more.
    fn cut(&mut self, bytes: &[u8], flow: Flow, writer: &mut InputWriter) -> Result<Option<usize>>;

    /// The same, when the first input is past the limit and its end is not in sight.
    fn cut_overlong(&mut self, bytes: &[u8], writer: &mut InputWriter) -> Result<usize>;

    /// Called once every byte was used.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}
