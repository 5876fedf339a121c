//! Says how each of some sibling sources ended.

use anyhow::Result;
use trommel_error::counted;
use trommel_read::{BatchSender, Finished, Status};

/// How a source that did not fail ended.
pub(crate) enum SourceEnd {
    Read,
    /// Why it gave nothing, to follow its name.
    Empty(&'static str),
    /// The same, where a flag has left out all that it holds.
    Unselected(&'static str),
    /// Its members have spoken for themselves.
    Reported,
    /// It lies in a folder of another kind of file.
    Stray,
}

/// The members of one group or archive, or the user's own sources.
pub(crate) struct Siblings {
    allowance: u64,
    first_input: u64,
    /// How many inputs had no status when the current one began.
    unreported: u64,
    strays: Option<(String, usize)>,
    any_pooled: bool,
}

impl Siblings {
    pub(crate) fn new(allowance: u64, sender: &BatchSender) -> Self {
        Self {
            allowance,
            first_input: sender.inputs(),
            unreported: 0,
            strays: None,
            any_pooled: false,
        }
    }

    /// How many inputs the next one may give, if it is to be read at all. Those that `are_pooled`
    /// count as one source, with one limit and one status.
    pub(crate) fn begin(&mut self, are_pooled: bool, sender: &BatchSender) -> Option<u64> {
        self.unreported = sender.unreported();
        let used = if are_pooled { sender.inputs() - self.first_input } else { 0 };
        Some(self.allowance.saturating_sub(used)).filter(|left| *left > 0 && !sender.is_closed())
    }

    pub(crate) fn end(
        &mut self,
        name: String,
        end: Result<SourceEnd>,
        are_pooled: bool,
        sender: &mut BatchSender,
    ) {
        let status = match end {
            Ok(SourceEnd::Read) if are_pooled => return self.any_pooled = true,
            Ok(SourceEnd::Stray) => return self.strays.get_or_insert((name, 0)).1 += 1,
            Ok(SourceEnd::Reported) => return,
            Ok(SourceEnd::Read) => Status::Ok,
            Ok(SourceEnd::Empty(reason) | SourceEnd::Unselected(reason)) => {
                Status::Empty(format!("`{name}` {reason}"))
            }
            Err(error) => Status::Failed(error.context(format!("cannot read `{name}`"))),
        };
        let inputs = sender.unreported() - self.unreported;
        sender.finish(Finished { source: name, inputs, status });
    }

    /// How they ended as a whole.
    pub(crate) fn finish(self, sender: &BatchSender) -> SourceEnd {
        if let Some((first, count)) = self.strays {
            let files = counted(count, "file");
            sender.warn(format!("passed over {files} of another kind, such as `{first}`"));
        }
        if self.any_pooled { SourceEnd::Read } else { SourceEnd::Reported }
    }
}
