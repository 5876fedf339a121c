//! Showing work on the terminal.

use std::fmt;
use std::sync::OnceLock;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use trommel_error::Observer;

use crate::terminal;

const STEPS: u64 = 1000;

static BAR: OnceLock<ProgressBar> = OnceLock::new();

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
                bar.enable_steady_tick(Duration::from_millis(120));
            }
            bar
        });
        if bar.is_hidden() {
            return;
        }
        let template =
            if share.is_some() { "{bar:30} {percent:>3}% {msg}" } else { "{spinner} {msg}" };
        bar.set_style(ProgressStyle::with_template(template).expect("both templates are valid"));
        bar.set_position((share.unwrap_or_default() * STEPS as f64) as u64);
        bar.set_message(message.to_string());
    }

    fn confirm(&self, question: &str) -> Option<bool> {
        terminal::confirm(question)
    }
}
