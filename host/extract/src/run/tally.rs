//! Counting what became of a run's inputs, and telling the user of the first of each failure.

use std::collections::BTreeMap;

use trommel_error::{clip, counted, render};
use trommel_journal::Sample;
use trommel_read::{Event, Finished, Gap, Status};
use trommel_schema::Schema;

use crate::pipeline::{InputResult, Window, has_value};
use crate::{Host, Report, SourceReport, SourceStatus};

/// How many inputs the journal keeps beside their records.
const SAMPLES: usize = 5;
const SAMPLE_CHARS: usize = 20_000;
/// Inputs whose records count towards the fill rates: of the first window, and of each later one.
const RATED_FIRST: usize = 256;
const RATED_LATER: usize = 16;
const KINDS_SHOWN: usize = 5;

pub(super) struct Tally {
    host: Host,
    /// For each property, in how many of the `rated` records it has a value.
    filled: BTreeMap<String, u64>,
    rated: u64,
    samples: usize,
    /// Inputs may be missing, though no source has failed.
    pub(super) has_gap: bool,
}

impl Tally {
    pub(super) fn new(host: &Host, schema: &Schema) -> Self {
        let filled = schema.fields().iter().map(|field| (field.name.clone(), 0)).collect();
        Self { host: host.clone(), filled, rated: 0, samples: 0, has_gap: false }
    }

    pub(super) fn hear(&mut self, news: Vec<Event>, report: &mut Report) {
        for event in news {
            match event {
                Event::Warning(message) => self.host.warn(message),
                Event::Gap(Gap { warning, summary }) => {
                    report.gaps.extend((report.gaps.len() < KINDS_SHOWN).then(|| warning.clone()));
                    self.host.warn(warning);
                    report.flag(summary);
                    self.has_gap = true;
                }
                Event::Finished(Finished { source, inputs, status }) => {
                    let (status, error) = match status {
                        Status::Ok => (SourceStatus::Ok, None),
                        Status::Empty(message) => {
                            self.host.warn(message);
                            (SourceStatus::Empty, None)
                        }
                        Status::Failed(error) => {
                            self.host.warn(render(&error));
                            (SourceStatus::Failed, Some(format!("{error:#}")))
                        }
                    };
                    report.sources.push(SourceReport { source, status, inputs, error });
                }
                Event::Skipped(count) => {
                    report.inputs += count;
                    report.skipped += count;
                }
                Event::Batch(_) | Event::Idle => {}
            }
        }
    }

    pub(super) fn count(&mut self, window: &Window, report: &mut Report) {
        report.input_bytes += window.bytes() as u64;
        for row in window.rows() {
            match row.result() {
                InputResult::Extracted(_) => {
                    report.inputs += 1;
                    report.extracted += 1;
                    report.records +=
                        memchr::memchr_iter(b'\n', row.lines().as_bytes()).count() as u64;
                }
                InputResult::Skipped(_) => {
                    report.inputs += 1;
                    report.skipped += 1;
                }
                InputResult::Failed(fault) => {
                    if report.errors.len() < KINDS_SHOWN && !report.errors.contains_key(&fault.kind)
                    {
                        self.host.warn(format!(
                            "quarantined `{}`: {}",
                            row.origin(),
                            clip(&fault.message, 1000)
                        ));
                    }
                    report.count_failure(&fault.kind);
                }
            }
        }
        self.sample(window);
    }

    fn sample(&mut self, window: &Window) {
        let rows = window.spread(if self.rated == 0 { RATED_FIRST } else { RATED_LATER });
        for row in rows.iter().filter(|row| !row.lines().is_empty()) {
            let mut records = row.records();
            self.rated += records.len() as u64;
            for (name, filled) in &mut self.filled {
                *filled +=
                    records.iter().filter(|it| it.get(name).is_some_and(has_value)).count() as u64;
            }
            if self.samples < SAMPLES {
                self.samples += 1;
                records.truncate(SAMPLES);
                let input = match row.input().format {
                    trommel_vet::Format::Html => {
                        trommel_vet::render_content(row.input(), SAMPLE_CHARS).text
                    }
                    _ => clip(row.text(), SAMPLE_CHARS).into_owned(),
                };
                let sample = Sample { origin: row.origin().to_string(), input, records };
                self.host.run.record(trommel_journal::Event::Sample(sample));
            }
        }
    }

    pub(super) fn conclude(self, has_open_failures: bool, report: &mut Report) {
        if self.rated > 0 {
            let rate = |(name, filled)| (name, filled as f64 / self.rated as f64);
            report.fields = self.filled.into_iter().map(rate).collect();
        }
        if has_open_failures {
            report.flag("the quarantine (`trommel review`)");
        }
        if report.failed_sources() > 0 {
            report.flag(counted(report.failed_sources(), "failed source"));
        }
    }
}
