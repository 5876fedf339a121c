//! A run's inputs: read from its sources or taken from the quarantine, less those that are done.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Result, bail};
use tokio::sync::Mutex;
use trommel_journal::Quarantined;
use trommel_read::{Batch, Event, Item, Kind};
use trommel_source::InputStream;

use crate::pipeline::Fault;
use crate::progress::Committer;

/// How far ahead a run reads to find inputs to write an extractor from.
const SAMPLE_INPUTS: usize = 20_000;
const SAMPLE_PAGES: usize = 200;
const SAMPLE_BYTES: usize = 32 << 20;

pub(crate) struct Inputs {
    pub(crate) kind: Kind,
    reader: Option<InputStream>,
    /// What comes before the reader's next event.
    ahead: VecDeque<Event>,
    /// Knows what is done.
    committer: Option<Arc<Mutex<Committer>>>,
    /// Entries and pages in quarantine. They come last, as their sources may have newer copies.
    kept: Vec<Quarantined>,
}

impl Inputs {
    pub(crate) fn new(reader: InputStream, committer: Option<Arc<Mutex<Committer>>>) -> Self {
        let empty = Self::empty(reader.kind());
        Self { reader: Some(reader), committer, ..empty }
    }

    /// Starts with `events`, which were taken from `reader`.
    pub(crate) fn of_events(reader: InputStream, events: Vec<Event>) -> Self {
        Self { ahead: events.into(), ..Self::new(reader, None) }
    }

    pub(crate) fn of_batches(kind: Kind, batches: &[Arc<Batch>]) -> Self {
        Self {
            ahead: batches.iter().map(|it| Event::Batch(Batch::clone(it).into())).collect(),
            ..Self::empty(kind)
        }
    }

    pub(crate) fn empty(kind: Kind) -> Self {
        Self { kind, reader: None, ahead: VecDeque::new(), committer: None, kept: Vec::new() }
    }

    pub(crate) fn hosts(&self) -> Vec<String> {
        self.reader.as_ref().map(InputStream::hosts).unwrap_or_default()
    }

    /// How much of the sources has been read, from 0 to 1.
    pub(crate) fn share_read(&self) -> Option<f64> {
        let reader = self.reader.as_ref()?;
        let total = reader.total_bytes().filter(|&total| total > 0)?;
        Some((reader.bytes_read() as f64 / total as f64).min(1.0))
    }

    pub(crate) fn total_bytes(&self) -> Option<u64> {
        self.reader.as_ref()?.total_bytes()
    }

    /// Adds quarantined inputs. Rows come first, as a pipe may never end.
    pub(crate) fn retry(&mut self, entries: Vec<Quarantined>) {
        if self.kind.is_rows() || self.reader.is_none() {
            self.ahead = batches(entries, self.kind).chain(self.ahead.drain(..)).collect();
        } else {
            self.kept = entries;
        }
    }

    pub(crate) async fn next(&mut self) -> Result<Option<Event>> {
        if self.ahead.is_empty() {
            let event = self.read().await?;
            self.ahead.extend(event);
        }
        if let Some(committer) = self.committer.as_ref().filter(|_| self.ahead.is_empty()) {
            let committer = committer.lock().await;
            let kept =
                std::mem::take(&mut self.kept).into_iter().filter(|it| committer.can_retry(it));
            self.ahead.extend(batches(kept, self.kind));
        }
        Ok(self.ahead.pop_front())
    }

    async fn read(&mut self) -> Result<Option<Event>> {
        while let Some(reader) = &mut self.reader {
            let (batch, committer) = match (reader.next().await, &self.committer) {
                (Some(Event::Batch(batch)), Some(committer)) => (batch, committer),
                (other, _) => return Ok(other),
            };
            let batch = committer.lock().await.filter(self.kind, batch).await?;
            if !batch.is_empty() || batch.marks.stand_alone() {
                return Ok(Some(Event::Batch(batch)));
            }
        }
        Ok(None)
    }

    /// The first inputs that code could handle. They are still to come from [`Self::next`].
    pub(crate) async fn sample(&mut self) -> Result<Vec<Item>> {
        let most = if self.kind.is_page() { SAMPLE_PAGES } else { SAMPLE_INPUTS };
        let (mut items, mut set_aside) = (Vec::new(), None);
        let (mut inputs, mut bytes) = (0, 0);
        for position in 0.. {
            if position == self.ahead.len() {
                let Some(event) = self.read().await? else { break };
                self.ahead.push_back(event);
            }
            let batch = match &self.ahead[position] {
                Event::Batch(batch) => batch,
                Event::Idle if !items.is_empty() => break,
                _ => continue,
            };
            for index in 0..batch.len() {
                match fault_of(batch, index, self.kind) {
                    Some(fault) => _ = set_aside.get_or_insert((batch.origin(index), fault)),
                    None => items.push(batch.item(index)),
                }
            }
            inputs += batch.len();
            bytes += batch.data().len();
            if inputs >= most || bytes >= SAMPLE_BYTES {
                break;
            }
        }
        match set_aside {
            Some((origin, fault)) if items.is_empty() => {
                bail!("there is no input to write an extractor from\n`{origin}`: {}", fault.message)
            }
            _ => Ok(items),
        }
    }
}

fn fault_of(batch: &Batch, index: usize, kind: Kind) -> Option<Fault> {
    let obstacle = || (kind.is_page()).then(|| trommel_vet::obstacle(batch.text(index)))?;
    batch.flaw(index).map(Fault::unreadable).or_else(|| obstacle().map(Fault::obstacle))
}

fn batches(
    entries: impl IntoIterator<Item = Quarantined>,
    kind: Kind,
) -> impl Iterator<Item = Event> {
    const BATCH_BYTES: usize = 1 << 20;
    let failures = entries.into_iter().map(|entry| entry.failure);
    let mut failures = failures.filter(move |it| it.source_kind == kind.name()).peekable();
    std::iter::from_fn(move || {
        failures.peek()?;
        let mut bytes = 0;
        let mut batch = Batch::keyed(std::iter::from_fn(|| {
            let failure = failures.next_if(|_| bytes < BATCH_BYTES)?;
            bytes += failure.input.len() + failure.key.len();
            let origin = failure.origin.as_str().unwrap_or_default().to_owned().into();
            Some((failure.key, Item { origin, url: failure.url, text: failure.input }))
        }));
        batch.marks.is_retry = true;
        Some(Event::Batch(batch.into()))
    })
}
