use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Error, Result, anyhow};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use trommel_error::{render, usage};
use trommel_fetch::Fetcher;
use trommel_read::{BatchSender, Event, Finished, Kind, Message, Outline, Plugin, Status};

use crate::opener::Opener;
use crate::options::Sources;
use crate::traversal::Traversal;

/// How many events may wait for the pipeline. This bounds memory.
const READ_AHEAD: usize = 4;
const TRIAL_FETCHES: u64 = 200;

/// The inputs of some sources, read ahead on a thread that stops when this is dropped.
pub struct InputStream {
    outline: Outline,
    early: VecDeque<Event>,
    messages: Option<mpsc::Receiver<Message>>,
    bytes_read: Arc<AtomicU64>,
}

/// Starts reading `sources`, and returns once one of them has opened. Fails if none does.
pub async fn open(sources: Sources) -> Result<InputStream> {
    let Sources { names, mut options, mut access, plugins } = sources;
    let links = options.reach.links()?;
    options.fetch.render = options.reach.rendering();
    options.fetch.crawl = (options.reach.is_crawl() && !options.is_trial).then(|| {
        let (root, reach, matching) = (&access.root, &options.reach, &options.matching);
        format!(
            "{:?}",
            (root.join(".").canonicalize().ok(), &names, reach, matching, &options.written)
        )
    });
    options.read.is_kind_stated = options.kind.is_some();
    if let Some(Plugin { name, format, .. }) = plugins.named().map(Arc::as_ref) {
        if let Some(kind) = options.stated_kind().filter(|kind| *kind != format.kind) {
            let (made, run) = (format.kind.described(), kind.described());
            return Err(usage(anyhow!(
                "the reader `{name}` gives {made}, while the run reads {run}"
            )));
        }
        options.expected_kind = Some(format.kind);
    }
    if let Some(kind) = options.stated_kind() {
        options.check(kind)?;
    }
    let (channel, mut messages) = mpsc::channel(READ_AHEAD);
    let bytes_read = Arc::<AtomicU64>::default();
    access.has_routes = options.fetch.render.is_some();
    let opener = Opener {
        fetcher: Fetcher::new(options.fetch.clone(), &access, Handle::current()),
        access,
        encoding: options.read.encoding,
        bytes_read: Arc::clone(&bytes_read),
        warnings: BatchSender::new(channel.clone()),
        fetches_left: (if options.is_trial { TRIAL_FETCHES } else { u64::MAX }).into(),
    };
    let mut sender = BatchSender::new(channel);
    sender.is_incremental = options.read.resume.is_some();
    sender.grep = options.read.grep.clone();
    let traversal = Traversal::new(options.clone(), links, opener, plugins, sender);
    // Not a task of the runtime, whose shutdown would wait for a read of stdin.
    std::thread::Builder::new().name("sources".into()).spawn(move || traversal.run(&names))?;

    let mut early = VecDeque::new();
    loop {
        match messages.recv().await.context("reading the sources stopped unexpectedly")? {
            Message::Event(event) => early.push_back(event),
            Message::End => return Err(nothing_opened(early)),
            Message::Outline(outline) => {
                options.check(outline.kind)?;
                return Ok(InputStream { outline, early, messages: Some(messages), bytes_read });
            }
        }
    }
}

fn nothing_opened(events: VecDeque<Event>) -> Error {
    let mut errors: Vec<Error> = events
        .into_iter()
        .filter_map(|event| match event {
            Event::Finished(Finished { status: Status::Failed(error), .. }) => Some(error),
            _ => None,
        })
        .collect();
    match errors.len() {
        0 => return anyhow!("the sources lead only back to themselves"),
        1 => return errors.remove(0),
        _ => {}
    }
    let causes: String = errors.iter().map(|error| format!("\n{}", render(error))).collect();
    anyhow!("no source could be read{causes}")
}

impl InputStream {
    pub fn kind(&self) -> Kind {
        self.outline.kind
    }

    /// The hosts of pages by URL, that of the first page first.
    pub fn hosts(&self) -> Vec<String> {
        let Outline { host: Some(first), hosts, .. } = &self.outline else { return Vec::new() };
        [first].into_iter().chain(hosts.iter().filter(|it| *it != first)).cloned().collect()
    }

    /// A doubt about the kind, to be said before anything is spent on it.
    pub fn doubt(&self) -> Option<&str> {
        self.outline.doubt.as_deref().filter(|_| self.kind() == Kind::Lines)
    }

    /// What [`bytes_read`](Self::bytes_read) will reach, if the sources are all files.
    pub fn total_bytes(&self) -> Option<u64> {
        self.outline.total_bytes
    }

    /// How far reading has got, which is a little ahead of what was yielded.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }

    /// The next event, or `None` after the last. Safe to cancel.
    pub async fn next(&mut self) -> Option<Event> {
        if let Some(event) = self.early.pop_front() {
            return Some(event);
        }
        let message = self.messages.as_mut()?.recv().await;
        if let Some(Message::Event(event)) = message {
            return Some(event);
        }
        self.messages = None;
        message.is_none().then(|| {
            let status = Status::Failed(anyhow!("reading the sources stopped unexpectedly"));
            Event::Finished(Finished { source: "the remaining sources".into(), inputs: 0, status })
        })
    }
}
