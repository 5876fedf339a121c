//! Fuel and time, input by input.
//!
//! Fuel is the only instrumentation in guest code. A busy guest yields each time it has burnt a
//! little, and that is when the clock is read.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::Poll;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::failure::Breach;

/// How many inputs of the current call the guest has begun.
#[derive(Clone, Default)]
pub(crate) struct Progress(Arc<AtomicUsize>);

impl Progress {
    pub(crate) fn begun(&self) -> usize {
        self.0.load(Relaxed)
    }

    /// The input that the guest is working on, or is about to begin.
    pub(crate) fn current(&self) -> usize {
        self.begun().saturating_sub(1)
    }
}

/// The host's side of `trommel:plugin/meter`.
#[derive(Default)]
pub(crate) struct Meter {
    /// The fuel for each input of the current call.
    fuel: Vec<u64>,
    pub(crate) progress: Progress,
}

impl Meter {
    /// Starts a call.
    pub(crate) fn reset(&mut self, fuel: Vec<u64>) {
        self.fuel = fuel;
        self.progress.0.store(0, Relaxed);
    }

    /// The fuel that the current input was given.
    pub(crate) fn fuel(&self) -> u64 {
        self.fuel.get(self.progress.current()).copied().unwrap_or(0)
    }

    /// The fuel for input `index`. Each input gets its share once, and in order.
    #[inline]
    pub(crate) fn begin(&mut self, index: u32) -> Result<u64, Breach> {
        let index = index as usize;
        match self.fuel.get(index) {
            Some(&fuel) if index == self.progress.begun() => {
                self.progress.0.store(index + 1, Relaxed);
                Ok(fuel)
            }
            _ => Err(Breach::Contract("`meter.begin` was called out of order")),
        }
    }
}

/// Runs `call`, giving up when it stays on one input for longer than `timeout`.
pub(crate) async fn within<T>(
    timeout: Duration,
    progress: &Progress,
    call: impl Future<Output = wasmtime::Result<T>>,
) -> wasmtime::Result<T> {
    let mut call = pin!(call);
    let mut alarm = pin!(sleep(timeout));
    let mut timed = progress.current();
    poll_fn(|cx| {
        if let Poll::Ready(result) = call.as_mut().poll(cx) {
            return Poll::Ready(result);
        }
        if timed != progress.current() {
            timed = progress.current();
            alarm.set(sleep(timeout));
        }
        // A runtime whose threads are all busy with guests is slow to fire timers.
        if alarm.deadline() <= Instant::now() || alarm.as_mut().poll(cx).is_ready() {
            return Poll::Ready(Err(Breach::Time.into()));
        }
        Poll::Pending
    })
    .await
}
