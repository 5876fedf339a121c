//! Counting what became of a run's inputs, and telling the user of the first of each failure.

use trommel_error::{clip, counted, render};
use trommel_journal::Sample;
use trommel_read::{Event, Finished, Gap, Status};
use trommel_schema::Schema;
use trommel_vet::{Focus, Format, Input, choose};

use super::site_tally::{FillRates, SiteTally, ValueTally};
use crate::pipeline::{InputResult, Row, Window};
use crate::reading::INPUT_CHARS;
use crate::sites::Group;
use crate::{Host, Report, SourceReport, SourceStatus};

/// How many inputs the journal keeps beside their records, and how many if they are of several sites.
const SAMPLES: usize = 5;
const MOST_SAMPLES: usize = 12;
const BYTES_PER_TOKEN: f64 = 4.0;
/// What `--direct` says with each input, beside the schema.
const INSTRUCTION_BYTES: usize = 400;
const SAMPLE_CHARS: usize = 20_000;
/// Inputs whose records count towards the fill rates: of the first window, and of each later one.
const RATED_FIRST: usize = 256;
const RATED_LATER: usize = 16;
const KINDS_SHOWN: usize = 5;

pub(super) struct Tally {
    host: Host,
    focus: Focus,
    rates: FillRates,
    values: ValueTally,
    sites: SiteTally,
    samples: usize,
    /// The samples' bytes, and those that a model would be shown of them.
    sampled_bytes: (usize, usize),
    record_bytes: usize,
    call_bytes: usize,
    /// Inputs may be missing, though no source has failed.
    pub(super) has_gap: bool,
}

impl Tally {
    pub(super) fn new(host: &Host, schema: &Schema) -> Self {
        let rates = FillRates::new(schema.fields().iter().map(|field| field.name.clone()));
        Self {
            host: host.clone(),
            focus: Focus::of(schema.json()),
            sites: SiteTally::new(rates.clone()),
            rates,
            values: ValueTally::default(),
            samples: 0,
            sampled_bytes: (0, 0),
            record_bytes: 0,
            call_bytes: INSTRUCTION_BYTES + schema.json().to_string().len(),
            has_gap: false,
        }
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

    pub(super) fn count(&mut self, window: &Window, groups: &[Group], report: &mut Report) {
        report.input_bytes += window.bytes() as u64;
        for lines in window.0.iter().flat_map(|it| it.stretches().map(|range| &it.text[range])) {
            self.record_bytes += lines.len();
            report.records += memchr::memchr_iter(b'\n', lines.as_bytes()).count() as u64;
        }
        for row in window.rows() {
            match row.result() {
                InputResult::Extracted(_) => {
                    report.inputs += 1;
                    report.extracted += 1;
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
        self.sample(window, groups);
        self.sites.count(window, groups);
    }

    fn sample(&mut self, window: &Window, groups: &[Group]) {
        let mut rows =
            window.spread(if self.rates.records == 0 { RATED_FIRST } else { RATED_LATER });
        rows.retain(|row| !row.lines().is_empty());
        for records in rows.iter().map(Row::records) {
            self.rates.add(&records);
            self.values.add(&records);
        }
        // One of each new site, and then those whose records differ most.
        let new = groups
            .iter()
            .filter(|it| !self.sites.has(&it.site) && (groups.len() > 1 || self.samples > 0));
        let firsts = new.filter_map(|it| {
            it.positions.iter().map(|&at| window.row(at)).find(|row| !row.lines().is_empty())
        });
        let mut chosen: Vec<_> = firsts.take(MOST_SAMPLES - self.samples).collect();
        if let Some(room @ 1..) = SAMPLES.checked_sub(self.samples + chosen.len()) {
            rows.retain(|row| chosen.iter().all(|it| it.text() != row.text()));
            let records = rows.iter().map(|row| Input {
                format: Format::Json,
                text: row.lines().lines().next().unwrap_or_default(),
            });
            chosen.extend(
                choose(&records.collect::<Vec<_>>(), room).into_iter().map(|nth| rows[nth]),
            );
        }
        chosen.into_iter().for_each(|row| self.keep_sample(row));
    }

    fn keep_sample(&mut self, row: Row<'_>) {
        let mut content = self.focus.content(row.input(), INPUT_CHARS);
        if content.cut {
            content = self.focus.content(row.input(), usize::MAX);
        }
        self.samples += 1;
        self.sampled_bytes =
            (self.sampled_bytes.0 + row.text().len(), self.sampled_bytes.1 + content.text.len());
        let text = if row.input().format == Format::Html { &content.text } else { row.text() };
        let (input, records) = (
            clip(text, SAMPLE_CHARS).into_owned(),
            row.records().into_iter().take(SAMPLES).collect(),
        );
        self.host.run.record(trommel_journal::Event::Sample(Sample {
            origin: row.origin().to_string(),
            input,
            records,
        }));
    }

    pub(super) fn conclude(self, has_open_failures: bool, report: &mut Report) {
        let (whole, shown) = self.sampled_bytes;
        if whole > 0 {
            let read = report.input_bytes as f64 * shown as f64 / whole as f64;
            let rest = report.inputs as f64 * self.call_bytes as f64 + self.record_bytes as f64;
            report.direct_tokens = ((read + rest) / BYTES_PER_TOKEN) as u64;
        }
        report.values = self.values.common(self.rates.records);
        (report.fields, report.sites) = (self.rates.rates(), self.sites.reports());
        if has_open_failures {
            report.flag("the quarantine (`trommel review`)");
        }
        if report.failed_sources() > 0 {
            report.flag(counted(report.failed_sources(), "failed source"));
        }
    }
}
