//! The pace at which one site is asked.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{OnceCell, Semaphore};
use tokio::time::Instant;

use super::robots::Rules;

/// Requests to one site at a time. Browsers allow themselves six.
const CONNECTIONS: usize = 4;
/// The longest that a site can make every request wait.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub(crate) struct Site {
    pub(super) connections: Semaphore,
    pub(super) rules: OnceCell<Rules>,
    is_trusted: AtomicBool,
    /// Held while waiting, which keeps requests in the order they were made.
    queue: tokio::sync::Mutex<()>,
    pace: Mutex<Pace>,
}

struct Pace {
    delay: Duration,
    is_announced: bool,
    last_request: Option<Instant>,
    paused_until: Instant,
}

impl Site {
    pub(super) fn new(delay: Duration) -> Self {
        let pace =
            Pace { delay, is_announced: true, last_request: None, paused_until: Instant::now() };
        Self {
            connections: Semaphore::new(CONNECTIONS),
            rules: OnceCell::new(),
            is_trusted: AtomicBool::new(false),
            queue: tokio::sync::Mutex::new(()),
            pace: Mutex::new(pace),
        }
    }

    pub(crate) fn trust(&self) {
        self.is_trusted.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_trusted(&self) -> bool {
        self.is_trusted.load(Ordering::Relaxed)
    }

    pub(crate) async fn wait_turn(&self) {
        let _first_in_line = self.queue.lock().await;
        while let Some(wait) = self.take_turn() {
            tokio::time::sleep(wait).await;
        }
    }

    /// Takes the turn, or says how long until it comes.
    fn take_turn(&self) -> Option<Duration> {
        let (mut pace, now) = (self.pace(), Instant::now());
        let since_last = pace.last_request.map_or(Duration::MAX, |last| now - last);
        let wait = pace.delay.saturating_sub(since_last).max(pace.paused_until - now);
        if wait.is_zero() {
            pace.last_request = Some(now);
        }
        (!wait.is_zero()).then_some(wait)
    }

    /// `Retry-After` is meant for every request, not only the one that it answered.
    pub(super) fn pause(&self, pause: Duration) {
        if pause <= LONGEST_WAIT {
            let mut pace = self.pace();
            pace.paused_until = pace.paused_until.max(Instant::now() + pause);
        }
    }

    pub(super) fn slow_to(&self, delay: Duration) {
        let (mut pace, delay) = (self.pace(), delay.min(LONGEST_WAIT));
        if delay > pace.delay {
            (pace.delay, pace.is_announced) = (delay, false);
        }
    }

    /// The delay that the site asked for, once.
    pub(super) fn unannounced_delay(&self) -> Option<Duration> {
        let mut pace = self.pace();
        (!std::mem::replace(&mut pace.is_announced, true)).then_some(pace.delay)
    }

    fn pace(&self) -> MutexGuard<'_, Pace> {
        self.pace.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
