//! Showing work on the terminal.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use trommel_error::{Observer, Waiting};

use crate::terminal;

const STEPS: u64 = 1000;
const TICK: Duration = Duration::from_millis(120);

static BAR: OnceLock<ProgressBar> = OnceLock::new();
/// Waits for the same thing share a line.
static SPINNERS: Mutex<BTreeMap<String, Weak<Spinner>>> = Mutex::new(BTreeMap::new());

struct Spinner(ProgressBar);

impl Spinner {
    fn start(what: &str) -> Self {
        let style =
            ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("it is valid");
        let bar = terminal::show(ProgressBar::new_spinner().with_style(style));
        if !bar.is_hidden() {
            bar.set_message(what.to_owned());
            bar.enable_steady_tick(TICK);
        }
        Self(bar)
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// Prints notes and warnings, and draws a bar once there is progress to show.
pub(crate) struct Terminal;

pub(crate) fn clear() {
    BAR.get().inspect(|bar| bar.finish_and_clear());
}

impl Observer for Terminal {
    fn note(&self, message: &str) {
        terminal::status(message);
    }

    fn warn(&self, message: &str) {
        terminal::warn(message);
    }

    /// Without a `share` there is only a spinner.
    fn progress(&self, message: fmt::Arguments<'_>, share: Option<f64>) {
        let bar = BAR.get_or_init(|| {
            let bar = terminal::show(ProgressBar::new(STEPS));
            if !bar.is_hidden() {
                bar.enable_steady_tick(TICK);
            }
            bar
        });
        if bar.is_hidden() {
            return;
        }
        let template = if share.is_some() {
            "{bar:30} {percent:>3}% {wide_msg}"
        } else {
            "{spinner} {wide_msg}"
        };
        bar.set_style(ProgressStyle::with_template(template).expect("both templates are valid"));
        bar.set_position((share.unwrap_or_default() * STEPS as f64) as u64);
        bar.set_message(message.to_string());
    }

    fn wait(&self, what: &str) -> Waiting {
        let mut spinners = SPINNERS.lock().unwrap_or_else(PoisonError::into_inner);
        let shared = spinners.entry(what.into()).or_default();
        let spinner = shared.upgrade().unwrap_or_else(|| Arc::new(Spinner::start(what)));
        *shared = Arc::downgrade(&spinner);
        Box::new(spinner)
    }

    fn confirm(&self, question: &str) -> Option<bool> {
        terminal::confirm(question)
    }
}
