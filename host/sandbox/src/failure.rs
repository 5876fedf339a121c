//! Why a call failed, in words that an author or a model can act on.

use std::fmt;

use bytesize::ByteSize;
use trommel_error::clip;
use wasmtime::Trap;
use wasmtime_wasi::I32Exit;

use crate::Limits;

const MAX_MESSAGE_CHARS: usize = 2000;

/// Why an input, or a tool call, failed. All of its text may come from the guest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: FailureKind,
    /// The guest's error, its panic and the author's line, or a limit and its flag.
    pub message: String,
    /// The likely cause, where the message does not show it.
    pub hint: Option<&'static str>,
    /// The start and the end of what the guest printed meanwhile.
    pub log: String,
}

/// What failures are grouped by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FailureKind {
    /// The guest returned an error.
    Error,
    /// The guest neither emitted a record nor skipped the input.
    Empty,
    Panic,
    /// Any other trap.
    Trap,
    Stack,
    Fuel,
    Memory,
    Timeout,
    Output,
    /// The guest broke the rules of its interface.
    Contract,
    /// The guest was not run, since so many inputs in a row had just exceeded a limit.
    Untried,
}

impl FailureKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Empty => "empty",
            Self::Panic => "panic",
            Self::Trap => "trap",
            Self::Stack => "stack",
            Self::Fuel => "fuel",
            Self::Memory => "memory",
            Self::Timeout => "timeout",
            Self::Output => "output",
            Self::Contract => "contract",
            Self::Untried => "untried",
        }
    }
}

impl fmt::Display for FailureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A trap that the host raises.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Breach {
    #[error("out of memory")]
    Memory,
    #[error("out of time")]
    Time,
    #[error("{0}")]
    Contract(&'static str),
}

const RECURSION: &str = "look for recursion that never ends or goes very deep";

impl Failure {
    pub(crate) fn new(kind: FailureKind, message: &str, log: String) -> Self {
        Self { kind, message: clip(message, MAX_MESSAGE_CHARS).into_owned(), hint: None, log }
    }

    /// Explains the `error` that ended a call which had `fuel` to spend.
    pub(crate) fn of(error: &wasmtime::Error, limits: &Limits, fuel: u64, mut log: String) -> Self {
        let (kind, message, hint) = match take_panic(error, &mut log) {
            Some(panic) => (FailureKind::Panic, panic, None),
            None => classify(error, limits, fuel),
        };
        Self { hint, ..Self::new(kind, &message, log) }
    }
}

fn classify(
    error: &wasmtime::Error,
    limits: &Limits,
    fuel: u64,
) -> (FailureKind, String, Option<&'static str>) {
    use FailureKind as Kind;

    let cause = error.root_cause().to_string();
    match (error.downcast_ref::<Breach>(), error.downcast_ref::<Trap>()) {
        (Some(Breach::Memory), _) => {
            let limit = ByteSize(limits.memory);
            (Kind::Memory, format!("exceeded the memory limit of {limit} (`--memory`)"), None)
        }
        (Some(Breach::Time), _) => {
            let limit = limits.timeout;
            (Kind::Timeout, format!("exceeded the time limit of {limit:?} (`--timeout`)"), None)
        }
        (Some(Breach::Contract(_)), _) => (Kind::Contract, cause, None),
        (_, Some(Trap::OutOfFuel)) => {
            let message = format!("exceeded the fuel limit of {fuel} (`--fuel`)");
            (Kind::Fuel, message, Some("look for a loop that never ends"))
        }
        (_, Some(Trap::StackOverflow)) => {
            (Kind::Stack, "overflowed the stack".into(), Some(RECURSION))
        }
        // This is how compiled code runs off the stack that it keeps in its own memory.
        (_, Some(Trap::MemoryOutOfBounds)) => {
            let message = "accessed memory out of bounds, probably by overflowing the stack";
            (Kind::Stack, message.into(), Some(RECURSION))
        }
        // wasmtime does not export this error's type.
        _ if cause.contains("fuel allocated for hostcalls") => {
            (Kind::Output, output_limit(limits), None)
        }
        _ => match error.downcast_ref::<I32Exit>() {
            Some(I32Exit(status)) => (Kind::Trap, format!("exited with status {status}"), None),
            None => (Kind::Trap, cause, None),
        },
    }
}

pub(crate) fn output_limit(limits: &Limits) -> String {
    let limit = ByteSize(limits.output() as u64);
    format!("exceeded the output limit, at most {limit} (an eighth of `--memory`)")
}

/// Moves the report of a Rust panic, which precedes an `unreachable`, out of the log.
fn take_panic(error: &wasmtime::Error, log: &mut String) -> Option<String> {
    if error.downcast_ref() != Some(&Trap::UnreachableCodeReached) {
        return None;
    }
    let report = log.split_off(log.rfind("panicked at ")?);
    // The standard library's report starts with the thread's name.
    log.truncate(log.rfind('\n').unwrap_or(0));
    log.truncate(log.trim_end().len());
    let report = report.split("\nnote: run with").next().unwrap_or(&report);
    Some(report.replacen(":\n", ": ", 1))
}
