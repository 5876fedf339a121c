//! A run's inputs: read from its sources or taken from the quarantine, less those that are done.

use std::collections::{HashSet, VecDeque};

use anyhow::{Result, bail};
use trommel_journal::{ContentHash, Quarantined};
use trommel_read::{Batch, Event, Item, Kind};
use trommel_source::InputStream;

use super::Fault;

/// How far ahead a run reads to find inputs to write an extractor from.
const SAMPLE_INPUTS: usize = 20_000;
const SAMPLE_PAGES: usize = 200;
const SAMPLE_BYTES: usize = 32 << 20;

pub(crate) struct Inputs {
    pub(crate) kind: Kind,
    reader: Option<InputStream>,
    /// What comes before the reader's next event.
    ahead: VecDeque<Event>,
    /// In an incremental run, what is known to be done.
    done: Option<trommel_journal::Job>,
    /// Entries and pages that this run has met, as two sources may hold the same one.
    met: HashSet<(String, ContentHash)>,
    /// How many inputs were left out because they are done.
    pub(crate) unchanged: u64,
}

impl Inputs {
    pub(crate) fn new(reader: InputStream, done: Option<trommel_journal::Job>) -> Self {
        let empty = Self::empty(reader.kind());
        Self { reader: Some(reader), done, ..empty }
    }

    pub(crate) fn empty(kind: Kind) -> Self {
        let (ahead, met) = Default::default();
        Self { kind, reader: None, ahead, done: None, met, unchanged: 0 }
    }

    pub(crate) fn host(&self) -> Option<&str> {
        self.reader.as_ref()?.host()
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

    /// Puts quarantined inputs before all others.
    pub(crate) fn retry(&mut self, entries: Vec<Quarantined>) {
        const PER_BATCH: usize = 16;
        let failures = entries.into_iter().map(|entry| entry.failure);
        let mut keyed = failures.filter(|it| it.source_kind == self.kind.name()).map(|failure| {
            let origin = failure.origin.as_str().unwrap_or_default().to_owned().into();
            (failure.key, Item { origin, url: failure.url, text: failure.input })
        });
        let batches = std::iter::repeat_with(|| Batch::keyed(keyed.by_ref().take(PER_BATCH)));
        let events = batches.take_while(|batch| !batch.is_empty()).map(Event::Batch);
        self.ahead = events.chain(self.ahead.drain(..)).collect();
    }

    pub(crate) async fn next(&mut self) -> Result<Option<Event>> {
        match self.ahead.pop_front() {
            Some(event) => Ok(Some(event)),
            None => self.read().await,
        }
    }

    async fn read(&mut self) -> Result<Option<Event>> {
        while let Some(reader) = &mut self.reader {
            match reader.next().await {
                Some(Event::Batch(batch)) => {
                    let batch = self.without_done(batch).await?;
                    if !batch.is_empty() {
                        return Ok(Some(Event::Batch(batch)));
                    }
                }
                other => return Ok(other),
            }
        }
        Ok(None)
    }

    async fn without_done(&mut self, batch: Batch) -> Result<Batch> {
        // A log resumes after its bookmark, so all that it gives is new.
        let Some(job) = self.done.as_ref().filter(|_| batch.bookmark().is_none()) else {
            return Ok(batch);
        };
        let known = job.hashes((0..batch.len()).map(|index| batch.key(index)).collect()).await?;
        let may_repeat = !self.kind.is_rows();
        let fresh = batch.subset((0..batch.len()).filter(|&index| {
            let hash = ContentHash::of(batch.text(index));
            known[index] != Some(hash) && (!may_repeat || self.met.insert((batch.key(index), hash)))
        }));
        self.unchanged += (batch.len() - fresh.len()) as u64;
        Ok(fresh)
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
