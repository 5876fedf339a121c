//! Starts downloads before their turn, and hands them over in order.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use url::Url;

use super::{Download, Expected, Fetcher};

/// How many downloads may be running or waiting to be read.
const WINDOW: u64 = 32;

/// A download under way. Dropping it cancels it.
pub(crate) struct Pending {
    task: JoinHandle<Result<Download>>,
    runtime: Handle,
}

impl Pending {
    pub(crate) fn start(
        fetcher: &Arc<Fetcher>,
        runtime: &Handle,
        url: &Url,
        expected: Expected,
    ) -> Self {
        let (fetcher, url) = (Arc::clone(fetcher), url.clone());
        let task = runtime.spawn(async move { fetcher.fetch(&url, expected).await });
        Self { task, runtime: runtime.clone() }
    }

    pub(crate) fn wait(mut self) -> Result<Download> {
        self.runtime.block_on(&mut self.task)?
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Items in their order, each with its download if it has one.
pub(crate) struct Ahead<I: Iterator> {
    waiting: I,
    started: VecDeque<(I::Item, Option<Pending>)>,
}

impl<I: Iterator> Ahead<I> {
    pub(crate) fn new(items: impl IntoIterator<IntoIter = I>) -> Self {
        Self { waiting: items.into_iter(), started: VecDeque::new() }
    }

    /// The next item. No more than `wanted` are started, counting that one.
    pub(crate) fn next(
        &mut self,
        wanted: u64,
        start: impl Fn(&I::Item) -> Option<Pending>,
    ) -> Option<(I::Item, Option<Pending>)> {
        let room = (wanted.min(WINDOW) as usize).saturating_sub(self.started.len());
        self.started.extend(self.waiting.by_ref().take(room).map(|item| {
            let pending = start(&item);
            (item, pending)
        }));
        self.started.pop_front()
    }
}
