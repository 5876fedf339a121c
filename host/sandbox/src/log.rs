//! What a guest prints, kept for each input and capped.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};

use bytes::Bytes;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamResult};

use crate::meter::Progress;

/// The bytes kept from each end of an input's log. A panic comes last, so the end matters.
const KEPT: usize = 2048;

/// The target of `diagnostics.log`, stdout and stderr.
#[derive(Clone)]
pub(crate) struct Log {
    progress: Progress,
    by_input: Arc<Mutex<BTreeMap<usize, Excerpt>>>,
}

impl Log {
    pub(crate) fn new(progress: Progress) -> Self {
        Self { progress, by_input: Arc::default() }
    }

    pub(crate) fn line(&self, message: &str) {
        let mut by_input = self.lock();
        let excerpt = by_input.entry(self.progress.current()).or_default();
        // Clipping keeps the start of a long panic message among the last bytes.
        let clipped = &message[..message.floor_char_boundary(KEPT / 2)];
        excerpt.push(clipped.as_bytes());
        if clipped.len() < message.len() {
            excerpt.push("…".as_bytes());
        }
        if !clipped.ends_with('\n') {
            excerpt.push(b"\n");
        }
    }

    /// Removes and returns what was printed for `input`.
    pub(crate) fn take(&self, input: usize) -> String {
        self.lock().remove(&input).map(Excerpt::into_text).unwrap_or_default()
    }

    pub(crate) fn clear(&self) {
        self.lock().clear();
    }

    fn push(&self, bytes: &[u8]) {
        self.lock().entry(self.progress.current()).or_default().push(bytes);
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<usize, Excerpt>> {
        self.by_input.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
struct Excerpt {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    omitted: usize,
}

impl Excerpt {
    fn push(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(KEPT - self.head.len()));
        let (skipped, tail) = rest.split_at(rest.len().saturating_sub(KEPT));
        let displaced = (self.tail.len() + tail.len()).saturating_sub(KEPT);
        self.head.extend(head);
        self.tail.drain(..displaced);
        self.tail.extend(tail);
        self.omitted += skipped.len() + displaced;
    }

    fn into_text(mut self) -> String {
        if self.omitted > 0 {
            self.head.extend(format!("\n[{} bytes omitted]\n", self.omitted).bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).trim_end().to_owned()
    }
}

impl IsTerminal for Log {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Log {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    // The default writes from another task, by when the guest may be on another input.
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

impl OutputStream for Log {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.push(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(64 << 10)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Log {
    async fn ready(&mut self) {}
}

impl AsyncWrite for Log {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.push(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
