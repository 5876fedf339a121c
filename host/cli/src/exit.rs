//! Exit codes.

use trommel_journal::Status;

/// How a command ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    /// Output was written, but something needs attention.
    Attention = 3,
    /// As a shell reports Ctrl-C.
    Interrupted = 130,
}

impl From<Exit> for Status {
    fn from(exit: Exit) -> Self {
        match exit {
            Exit::Done => Self::Done,
            Exit::Attention => Self::Attention,
            Exit::Interrupted => Self::Interrupted,
            Exit::Failed | Exit::Usage => Self::Failed,
        }
    }
}
