//! The agent as a person at a terminal, or a program on a pipe, sees it.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use trommel_agent::Operator;
use trommel_error::{Observer, clip, printable};
use trommel_model::{Delta, ToolCall};
use trommel_toolbox::Observation;

use crate::terminal;

pub(crate) struct Console {
    /// Whether the model's words go to stdout as they come. Otherwise they go to stderr, and stdout
    /// gets the answer alone: nobody can tell an answer from a remark until the reply has ended.
    is_live: bool,
    is_mid_line: AtomicBool,
}

impl Console {
    pub(crate) fn new(is_live: bool) -> Self {
        Self { is_live, is_mid_line: AtomicBool::new(false) }
    }

    /// Puts `answer` on stdout, unless it is there already.
    pub(crate) fn deliver(&self, answer: &str) -> io::Result<()> {
        if self.is_live { Ok(()) } else { terminal::print(answer.replace("\r\n", "\n")) }
    }

    pub(crate) fn end_line(&self) {
        if self.is_mid_line.load(Ordering::Relaxed) {
            self.write("\n");
        }
    }

    fn write(&self, text: &str) {
        let Some(last) = text.chars().last() else { return };
        self.is_mid_line.store(last != '\n', Ordering::Relaxed);
        let mut stream: Box<dyn Write> =
            if self.is_live { Box::new(io::stdout()) } else { Box::new(io::stderr()) };
        // The work goes on, and is journalled, even if nobody is watching any more.
        let _ =
            write!(stream, "{}", printable(&text.replace('\r', ""))).and_then(|()| stream.flush());
    }
}

impl Operator for Console {
    fn hear(&self, delta: Delta<'_>) {
        match delta {
            Delta::Text(text) => self.write(text),
            Delta::Discard => self.note("(that reply broke off and was discarded)"),
        }
    }

    fn called(&self, call: &ToolCall, observation: &Observation) {
        let mut lines = observation.message.lines();
        let said = clip(lines.next().unwrap_or_default(), 160);
        // A denial's hint is the command that would grant it, so it is shown whole.
        let hint = lines.next_back().filter(|_| observation.refusal.is_some());
        let hint =
            hint.map(|hint| format!("; {}", hint.trim_start_matches("hint: "))).unwrap_or_default();
        let outcome = if observation.is_error() { "error: " } else { "" };
        let (name, arguments) = (call.name.escape_debug().to_string(), call.arguments.to_string());
        self.note(&format!(
            "{} {} -> {outcome}{said}{hint}",
            clip(&name, 64),
            clip(&arguments, 120)
        ));
        terminal::printed(&observation.printed);
    }
}

impl Observer for Console {
    fn note(&self, message: &str) {
        self.end_line();
        terminal::status(message);
    }

    fn warn(&self, message: &str) {
        self.end_line();
        terminal::warn(message);
    }

    fn confirm(&self, question: &str) -> Option<bool> {
        self.end_line();
        terminal::confirm(question)
    }
}

/// Extraction runs beside other calls, so it gets to ask nothing: they would time out meanwhile.
pub(super) struct Unattended(pub Arc<Console>);

impl Observer for Unattended {
    fn note(&self, message: &str) {
        self.0.note(message);
    }

    fn warn(&self, message: &str) {
        self.0.warn(message);
    }
}
