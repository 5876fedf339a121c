//! Keeps every core busy with the batches ahead, and hands them over in order, a window at a time.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use futures::future::RemoteHandle;
use tokio::sync::Semaphore;
use trommel_read::{Batch, Event};

use crate::inputs::Inputs;
use crate::pipeline::{BatchResult, BatchRunner, Window, spawn};

/// A window is closed once it is this big: enough to see drift in, and little to run again.
const WINDOW_INPUTS: usize = 512;
const WINDOW_BYTES: usize = 8 << 20;
/// Batches that are read beyond those running, so that no core waits for a commit.
const SPARE_BATCHES: usize = 2;

pub(crate) struct Scheduler {
    pub(crate) inputs: Inputs,
    runner: BatchRunner,
    cores: Arc<Semaphore>,
    capacity: usize,
    queue: VecDeque<Slot>,
    is_drained: bool,
}

enum Slot {
    Running(Arc<Batch>, RemoteHandle<BatchResult>),
    Other(Event),
}

#[derive(Default)]
pub(crate) struct Delivery {
    pub(crate) window: Window,
    /// Warnings and ended sources that came with it.
    pub(crate) news: Vec<Event>,
    /// Nothing more may come for a long time.
    pub(crate) pauses: bool,
}

impl Scheduler {
    pub(crate) fn new(inputs: Inputs, runner: &BatchRunner, jobs: usize) -> Self {
        let (cores, capacity) = (Arc::new(Semaphore::new(jobs)), jobs + SPARE_BATCHES);
        Self {
            inputs,
            runner: runner.clone(),
            cores,
            capacity,
            queue: VecDeque::new(),
            is_drained: false,
        }
    }

    /// The next window, all of it run by `runner`. `None` after the last.
    pub(crate) async fn next(&mut self, runner: &BatchRunner) -> Result<Option<Delivery>> {
        if !self.runner.is(runner) {
            self.restart_with(runner);
        }
        let mut delivery = Delivery::default();
        while delivery.window.len() < WINDOW_INPUTS && delivery.window.bytes() < WINDOW_BYTES {
            self.fill().await?;
            match self.queue.pop_front() {
                Some(Slot::Running(_, batch_result)) => delivery.window.0.push(batch_result.await),
                Some(Slot::Other(Event::Idle)) => {
                    delivery.pauses = true;
                    break;
                }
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
                Some(Event::Batch(batch)) => self.queue.push_back(self.start(Arc::from(batch))),
                Some(event) => self.queue.push_back(Slot::Other(event)),
                None => self.is_drained = true,
            }
        }
        Ok(())
    }

    fn start(&self, batch: Arc<Batch>) -> Slot {
        let (cores, runner, inputs) = (self.cores.clone(), self.runner.clone(), batch.clone());
        let task = spawn(async move {
            let _core = cores.acquire().await;
            runner.run_batch(inputs).await
        });
        Slot::Running(batch, task)
    }

    /// What was started with an extractor that has since been healed is started again.
    fn restart_with(&mut self, runner: &BatchRunner) {
        self.runner = runner.clone();
        let slots = std::mem::take(&mut self.queue).into_iter().map(|slot| match slot {
            Slot::Running(batch, _) => self.start(batch),
            other => other,
        });
        self.queue = slots.collect();
    }
}
