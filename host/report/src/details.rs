//! All that the journal has on one run.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use trommel_journal::{
    Event, Exchange, Journal, QuarantineFilter, QuarantineGroup, RunSummary, Sample, TimedEvent,
};

#[derive(Serialize)]
pub struct Details {
    #[serde(flatten)]
    pub run: RunSummary,
    pub events: Vec<TimedEvent>,
    /// What this run quarantined and is still held.
    pub quarantine: Vec<QuarantineGroup>,
}

impl Details {
    pub async fn read(journal: &Journal, run: RunSummary) -> Result<Self> {
        let filter = QuarantineFilter { run: Some(run.id), ..QuarantineFilter::default() };
        let quarantine = journal.quarantine_groups(filter).await?;
        Ok(Self { events: journal.events(run.id).await?, quarantine, run })
    }

    pub fn exchanges(&self) -> impl Iterator<Item = &Exchange> {
        self.events.iter().filter_map(|timed| match &timed.event {
            Event::Exchange(exchange) => Some(exchange),
            _ => None,
        })
    }

    pub(crate) fn samples(&self) -> impl Iterator<Item = &Sample> {
        self.events.iter().filter_map(|timed| match &timed.event {
            Event::Sample(sample) => Some(sample),
            _ => None,
        })
    }

    /// The events that tell the run's story. A judged field makes a model call for every record,
    /// so only the first few that went well are kept for each purpose.
    pub(crate) fn timeline(&self) -> Timeline<'_> {
        const ROUTINE_CALLS: usize = 8;
        const EVENTS: usize = 500;
        let mut calls = std::collections::HashMap::new();
        let mut timeline = Timeline { events: Vec::new(), left_out: 0 };
        for timed in &self.events {
            let is_routine = match &timed.event {
                Event::Sample(_) => continue,
                Event::Exchange(exchange) if exchange.error.is_none() => {
                    *calls.entry(&exchange.purpose).and_modify(|n| *n += 1).or_insert(1)
                        > ROUTINE_CALLS
                }
                _ => false,
            };
            if is_routine || timeline.events.len() == EVENTS {
                timeline.left_out += 1;
            } else {
                timeline.events.push(timed);
            }
        }
        timeline
    }

    /// How long into the run `event` was recorded.
    pub(crate) fn offset(&self, event: &TimedEvent) -> Duration {
        event.at.duration_since(self.run.started).try_into().unwrap_or_default()
    }
}

pub(crate) struct Timeline<'a> {
    pub events: Vec<&'a TimedEvent>,
    pub left_out: usize,
}
