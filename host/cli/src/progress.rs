//! Showing an extraction on the terminal.

use std::sync::OnceLock;
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};
use trommel_extract::{Observer, Report};

use crate::terminal;

const STEPS: u64 = 1000;

/// Prints notes and warnings, and draws a bar once there is progress to show.
#[derive(Default)]
pub(crate) struct Progress {
    bar: OnceLock<ProgressBar>,
}

impl Progress {
    /// `share` runs from 0 to 1. Without one there is only a spinner.
    fn draw(&self, share: Option<f64>, message: String) {
        let bar = self.bar.get_or_init(|| {
            let bar = terminal::show(ProgressBar::new(STEPS).with_finish(ProgressFinish::AndClear));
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
        bar.set_message(message);
    }

    pub(crate) fn clear(&self) {
        self.bar.get().inspect(|bar| bar.finish_and_clear());
    }
}

impl Observer for Progress {
    fn note(&self, message: &str) {
        terminal::status(message);
    }

    fn warn(&self, message: &str) {
        terminal::warn(message);
    }

    fn progress(&self, report: &Report, share: Option<f64>) {
        let (records, quarantined) = (HumanCount(report.records), HumanCount(report.quarantined));
        self.draw(share, format!("{records} records, {quarantined} quarantined"));
    }

    fn judging(&self, done: usize, total: usize) {
        self.draw(Some(done as f64 / total as f64), format!("{done} of {total} records judged"));
    }

    fn confirm(&self, question: &str) -> Option<bool> {
        terminal::confirm(question)
    }
}
