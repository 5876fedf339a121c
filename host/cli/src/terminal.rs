//! Talking to a person. Data goes to stdout and all else to stderr; neither can steer the terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;

use console::{Term, measure_text_width, style};
use indicatif::{MultiProgress, ProgressBar};
use trommel_error::{printable, without_credentials};

/// Every bar is drawn through this, so that messages can step around them.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Prints text for a person as the command's result, on stdout.
pub(crate) fn print(text: impl Display) -> io::Result<()> {
    writeln!(io::stdout(), "{}", printable(&text.to_string()))
}

/// Prints a value for a program as the command's result, on stdout.
pub(crate) fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string_pretty(value)?)?)
}

/// Says what is going on.
pub(crate) fn status(text: impl Display) {
    say("", &text.to_string());
}

/// Shows what a tool printed, marked so that it cannot pass for trommel's own words.
pub(crate) fn printed(text: &str) {
    text.lines().for_each(|line| say(style("tool: ").for_stderr().dim(), line));
}

/// Says a list of facts, in as many lines as a terminal needs to break none of them.
pub(crate) fn summary(text: &str) {
    let Some((_, width)) = Term::stderr().size_checked().filter(|_| io::stderr().is_terminal())
    else {
        return status(text);
    };
    let mut line = String::new();
    for fact in text.split_inclusive([',', ';']) {
        if !line.is_empty() && measure_text_width(&line) + measure_text_width(fact) > width.into() {
            status(std::mem::take(&mut line));
        }
        line += if line.is_empty() { fact.trim_start() } else { fact };
    }
    status(line);
}

pub(crate) fn warn(text: impl Display) {
    say(style("warning: ").for_stderr().yellow().bold(), &text.to_string());
}

pub(crate) fn error(error: &anyhow::Error) {
    say(style("error: ").for_stderr().red().bold(), &trommel_error::render(error));
}

fn say(label: impl Display, text: &str) {
    let text = without_credentials(text);
    // With stderr gone there is nobody left to tell.
    let _ = BARS.suspend(|| writeln!(io::stderr(), "{label}{}", printable(&text)));
}

/// Prints what trommel's own crates log from now on.
pub(crate) fn log_guesses() {
    struct Logger;

    impl log::Log for Logger {
        fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
            metadata.target().starts_with("trommel")
        }

        fn log(&self, record: &log::Record<'_>) {
            if self.enabled(record.metadata()) {
                say(style("debug: ").for_stderr().dim(), &record.args().to_string());
            }
        }

        fn flush(&self) {}
    }

    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(log::LevelFilter::Debug);
    }
}

/// Shows `bar`, if stderr is a terminal.
pub(crate) fn show(bar: ProgressBar) -> ProgressBar {
    BARS.add(bar)
}

/// Whether a person is there to answer questions.
pub(crate) fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks a yes-or-no question. `None` when nobody is there to ask.
pub(crate) fn confirm(question: impl Display) -> Option<bool> {
    is_interactive().then(|| {
        BARS.suspend(|| {
            let _ = write!(io::stderr(), "{} [y/N] ", printable(&question.to_string()));
            let mut answer = String::new();
            io::stdin().read_line(&mut answer).is_ok()
                && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
        })
    })
}

/// Whether `error` only says that the reader of stdout has gone, as `head` does.
pub(crate) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .next()
        .and_then(|outer| outer.downcast_ref::<io::Error>())
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
