//! How a program ended, in words.

use bytesize::ByteSize;

use super::{Limits, MAX_OUTPUT, MAX_PROCESSES};
use crate::Evaluation;

/// Of each stream, from its end.
const SHOWN_BYTES: usize = 2000;
/// The kernel only refuses the request. These are the ways in which the runtimes pass that on.
const NO_MEMORY: [&str; 6] = [
    "MemoryError",
    "out of memory",
    "allocation failed",
    "memory allocation of",
    "Cannot allocate memory",
    "bad_alloc",
];
const NO_PROCESS: [&str; 3] =
    ["Resource temporarily unavailable", "EAGAIN", "can't start new thread"];
const NO_NETWORK: [&str; 4] =
    ["Network is unreachable", "name resolution", "EAI_AGAIN", "ENETUNREACH"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    Exited(i32),
    Time,
    Memory,
    Output,
}

pub(super) struct Outcome {
    pub(super) stop: Stop,
    pub(super) stdout: String,
    pub(super) stderr: String,
}

impl Outcome {
    pub(super) fn evaluation(&self, limits: Limits) -> Evaluation {
        let mut comment = self.summary(limits);
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            let text = text.trim_end();
            let start = text.ceil_char_boundary(text.len().saturating_sub(SHOWN_BYTES));
            if !text.is_empty() {
                comment +=
                    &format!("\n{name}:\n{}{}", if start > 0 { "…" } else { "" }, &text[start..]);
            }
        }
        Evaluation::new("run", self.stop == Stop::Exited(0), comment)
    }

    fn summary(&self, limits: Limits) -> String {
        let says = |signs: &[&str]| signs.iter().any(|sign| self.stderr.contains(sign));
        let memory = || format!("memory limit of {}", ByteSize(limits.memory));
        let limit = match self.stop {
            Stop::Time => format!("time limit of {}", humantime::format_duration(limits.timeout)),
            Stop::Output => format!("output limit of {}", ByteSize(MAX_OUTPUT)),
            Stop::Memory => memory(),
            Stop::Exited(1..) if says(&NO_MEMORY) => memory(),
            Stop::Exited(1..) if says(&NO_PROCESS) => {
                format!("limit of {MAX_PROCESSES} processes and threads")
            }
            Stop::Exited(code @ 1..) if says(&NO_NETWORK) => {
                return format!("exited with code {code}; it is run without a network");
            }
            Stop::Exited(code) => return format!("exited with code {code}"),
        };
        format!("stopped at the {limit}")
    }
}
