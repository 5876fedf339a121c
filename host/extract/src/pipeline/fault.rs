//! Why an input is quarantined.

use std::fmt::{Display, Write};
use std::sync::LazyLock;

use regex::Regex;
use trommel_error::clip;
use trommel_sandbox::{Failure, FailureKind, InputResult};
use trommel_schema::Violations;

/// The kind of an input whose text is damaged, so that running it again would be wrong.
pub(crate) const UNREADABLE: &str = "unreadable input";
/// The kind of an input that the next run tries again.
pub(crate) const UNJUDGED: &str = "not judged";
/// The kind of a kept input whose record needs its URL, which is kept without credentials.
pub(crate) const MASKED_URL: &str = "needs its URL";

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    blame: Blame,
    /// The same for inputs that fail for the same reason.
    pub(crate) kind: String,
    pub(crate) message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Blame {
    /// The code broke, or its record is invalid.
    Code,
    /// The code itself said that it cannot handle the input.
    Refusal,
    /// The code ran out of fuel, time or memory.
    Limit,
    Input,
    /// Neither the code nor the input.
    Other,
}

impl Fault {
    pub(crate) fn unreadable(flaw: &str) -> Self {
        Self { blame: Blame::Input, kind: UNREADABLE.into(), message: flaw.into() }
    }

    /// A page that stands in for the real one, such as `a login page`.
    pub(crate) fn obstacle(what: impl Display) -> Self {
        let message = format!("this is {what}, not the page that was asked for");
        Self { blame: Blame::Input, kind: what.to_string(), message }
    }

    pub(crate) fn masked_url() -> Self {
        let message =
            "its record holds its URL, so only `trommel extract` can try it, from the source";
        Self { blame: Blame::Other, kind: MASKED_URL.into(), message: message.into() }
    }

    pub(crate) fn unstorable(why: &anyhow::Error) -> Self {
        let kind = "the output cannot hold its record";
        Self { blame: Blame::Other, kind: kind.into(), message: format!("{kind}: {why:#}") }
    }

    pub(crate) fn unjudged(why: impl Display) -> Self {
        Self { blame: Blame::Other, kind: UNJUDGED.into(), message: why.to_string() }
    }

    pub(crate) fn invalid(violations: &Violations) -> Self {
        let kind = violations.first().map(|violation| &*violation.kind).unwrap_or_default();
        let kind = format!("invalid record: {kind}");
        Self { blame: Blame::Code, kind, message: violations.to_string() }
    }

    pub(crate) fn result(self) -> InputResult<Self> {
        InputResult::Failed(self.into())
    }

    /// Whether other code might have handled the input.
    pub(crate) fn blames_code(&self) -> bool {
        matches!(self.blame, Blame::Code | Blame::Refusal | Blame::Limit)
    }

    pub(crate) fn blames_input(&self) -> bool {
        self.blame == Blame::Input
    }

    pub(crate) fn hit_a_limit(&self) -> bool {
        self.blame == Blame::Limit
    }

    pub(crate) fn is_refusal(&self) -> bool {
        self.blame == Blame::Refusal
    }
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        let Failure { kind, mut message, hint, log } = failure;
        let blame = match kind {
            FailureKind::Error => Blame::Refusal,
            FailureKind::Fuel | FailureKind::Timeout | FailureKind::Memory => Blame::Limit,
            _ => Blame::Code,
        };
        let kind = match kind {
            FailureKind::Error | FailureKind::Panic | FailureKind::Trap => {
                format!("{kind}: {}", gist(&message))
            }
            _ => kind.to_string(),
        };
        if let Some(hint) = hint {
            let _ = write!(message, "\nhint: {hint}");
        }
        if !log.is_empty() {
            let _ = write!(message, "\nit printed:\n{log}");
        }
        Self { blame, kind, message }
    }
}

/// What stays the same when a message quotes its input: the author's line, or else its words.
fn gist(message: &str) -> String {
    static PLACE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[\w-]+\.(rs|py|ts):[0-9]+").expect("the pattern is valid"));
    let first_line = message.lines().next().unwrap_or_default();
    match PLACE.find(message) {
        Some(place) => place.as_str().to_owned(),
        None => {
            let quoting = |c: char| c.is_ascii_digit() || matches!(c, ':' | '"' | '`' | '\'');
            clip(first_line.split(quoting).next().unwrap_or_default().trim(), 60).into_owned()
        }
    }
}
