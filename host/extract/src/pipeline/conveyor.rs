//! Keeps every core busy with the batches ahead, and hands them over in order, a window at a time.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use futures::FutureExt;
use futures::future::RemoteHandle;
use tokio::sync::Semaphore;
use trommel_data::{Batch, Event};

use super::{Inputs, Sifted, Sifter, Window};

/// A window is closed once it is this big: enough to see drift in, and little to run again.
const WINDOW_INPUTS: usize = 512;
const WINDOW_BYTES: usize = 8 << 20;
/// Batches that are read beyond those running, so that no core waits for a commit.
const SPARE_BATCHES: usize = 2;

pub(crate) struct Conveyor {
    pub(crate) inputs: Inputs,
    sifter: Sifter,
    cores: Arc<Semaphore>,
    capacity: usize,
    queue: VecDeque<Slot>,
    is_drained: bool,
}

enum Slot {
    Running(Arc<Batch>, RemoteHandle<Sifted>),
    Other(Event),
}

#[derive(Default)]
pub(crate) struct Delivery {
    pub(crate) window: Window,
    /// Warnings and ended sources that came with it.
    pub(crate) news: Vec<Event>,
}

impl Conveyor {
    pub(crate) fn new(inputs: Inputs, sifter: &Sifter, jobs: usize) -> Self {
        let (cores, capacity) = (Arc::new(Semaphore::new(jobs)), jobs + SPARE_BATCHES);
        Self {
            inputs,
            sifter: sifter.clone(),
            cores,
            capacity,
            queue: VecDeque::new(),
            is_drained: false,
        }
    }

    /// The next window, all of it sifted by `sifter`. `None` after the last.
    pub(crate) async fn next(&mut self, sifter: &Sifter) -> Result<Option<Delivery>> {
        if !self.sifter.is(sifter) {
            self.restart_with(sifter);
        }
        let mut delivery = Delivery::default();
        while delivery.window.len() < WINDOW_INPUTS && delivery.window.bytes() < WINDOW_BYTES {
            self.fill().await?;
            match self.queue.pop_front() {
                Some(Slot::Running(_, sifted)) => delivery.window.0.push(sifted.await),
                Some(Slot::Other(Event::Idle)) => break,
                Some(Slot::Other(event)) => delivery.news.push(event),
                None if delivery.window.0.is_empty() && delivery.news.is_empty() => {
                    return Ok(None);
                }
                None => break,
            }
        }
        Ok(Some(delivery))
    }

    /// Reads ahead, but never past a pause: what came before it must not wait for more.
    async fn fill(&mut self) -> Result<()> {
        let running = |queue: &VecDeque<Slot>| {
            queue.iter().filter(|slot| matches!(slot, Slot::Running(..))).count()
        };
        while !self.is_drained
            && running(&self.queue) < self.capacity
            && !matches!(self.queue.back(), Some(Slot::Other(Event::Idle)))
        {
            match self.inputs.next().await? {
                Some(Event::Batch(batch)) => self.queue.push_back(self.start(batch.into())),
                Some(event) => self.queue.push_back(Slot::Other(event)),
                None => self.is_drained = true,
            }
        }
        Ok(())
    }

    fn start(&self, batch: Arc<Batch>) -> Slot {
        let (cores, sifter, inputs) = (self.cores.clone(), self.sifter.clone(), batch.clone());
        let task = spawn(async move {
            let _core = cores.acquire().await;
            sifter.sift(inputs).await
        });
        Slot::Running(batch, task)
    }

    /// What was started with an extractor that has since been healed is started again.
    fn restart_with(&mut self, sifter: &Sifter) {
        self.sifter = sifter.clone();
        let slots = std::mem::take(&mut self.queue).into_iter().map(|slot| match slot {
            Slot::Running(batch, _) => self.start(batch),
            other => other,
        });
        self.queue = slots.collect();
    }
}

/// Starts `work` at once, on whichever core is free. Dropping the result stops it.
pub(super) fn spawn(work: impl Future<Output = Sifted> + Send + 'static) -> RemoteHandle<Sifted> {
    let (task, result) = work.remote_handle();
    tokio::spawn(task);
    result
}
