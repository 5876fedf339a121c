use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Error, Result, anyhow};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use trommel_error::render;

use super::outlet::Outlet;
use super::walk::Walker;
use super::{Access, Batch, Kind, Options};

/// How many events may wait for the pipeline. This bounds memory.
const READ_AHEAD: usize = 4;

/// What a [`Reader`] yields.
#[derive(Debug)]
pub enum Event {
    /// Never empty. Pages, documents and feed entries of several sources may share one.
    Batch(Batch),
    /// A stream has paused: what was read so far should be written out now.
    Idle,
    /// Something to tell the user. It names its source.
    Warning(String),
    /// Follows the last batch that holds any of the source's inputs.
    Finished(Finished),
}

/// How a source ended.
#[derive(Debug)]
pub struct Finished {
    /// The path or URL as given.
    pub source: String,
    /// How many inputs it gave. A source may give some and then fail.
    pub inputs: u64,
    pub status: Status,
}

#[derive(Debug)]
pub enum Status {
    Ok,
    /// It holds no inputs. The sentence names the source, and is to be said aloud.
    Empty(String),
    /// The error names the source.
    Failed(Error),
}

/// What is known of a run once its first source is open.
#[derive(Clone, Debug)]
pub(crate) struct Outline {
    pub kind: Kind,
    pub host: Option<String>,
    pub total_bytes: Option<u64>,
}

#[derive(Debug)]
pub(crate) enum Message {
    Outline(Outline),
    Event(Event),
    /// Everything was read. A channel that closes without this lost its thread.
    End,
}

/// The inputs of some sources, read ahead on a thread that stops when this is dropped.
pub struct Reader {
    outline: Outline,
    early: VecDeque<Event>,
    messages: Option<mpsc::Receiver<Message>>,
    bytes_read: Arc<AtomicU64>,
}

/// Starts reading `sources`, and returns once one of them has opened. Fails if none does.
pub async fn open(sources: &[String], options: Options, access: Access) -> Result<Reader> {
    if let Some(kind) = options.stated_kind() {
        options.check(kind)?;
    }
    let (sender, mut messages) = mpsc::channel(READ_AHEAD);
    let bytes_read = Arc::<AtomicU64>::default();
    let outlet = Outlet::new(sender);
    let walker =
        Walker::new(options.clone(), access, Handle::current(), outlet, Arc::clone(&bytes_read))?;
    let sources = sources.to_vec();
    // Not a task of the runtime, whose shutdown would wait for a read of stdin.
    std::thread::Builder::new().name("sources".into()).spawn(move || walker.run(&sources))?;

    let mut early = VecDeque::new();
    loop {
        match messages.recv().await.context("reading the sources stopped unexpectedly")? {
            Message::Event(event) => early.push_back(event),
            Message::End => return Err(nothing_opened(early)),
            Message::Outline(outline) => {
                options.check(outline.kind)?;
                return Ok(Reader { outline, early, messages: Some(messages), bytes_read });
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
    if errors.len() == 1 {
        return errors.remove(0);
    }
    let causes: String = errors.iter().map(|error| format!("\n{}", render(error))).collect();
    anyhow!("no source could be read{causes}")
}

impl Reader {
    pub fn kind(&self) -> Kind {
        self.outline.kind
    }

    /// The host of the first page, if these are pages by URL.
    pub fn host(&self) -> Option<&str> {
        self.outline.host.as_deref()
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
