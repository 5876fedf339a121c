//! The bytes of one file, download, pipe or member: decompressed, buffered and, on request, made UTF-8.

use std::fs::File;
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use encoding_rs::{Decoder, Encoding, UTF_8};
use trommel_error::hinted;
use trommel_text::{Declares, Labels};

use crate::compression::{Decompressed, Expansion};
use crate::limits::{DOCUMENT_BYTES, MB};

/// Small enough to stay in a core's cache while it is cut.
const CHUNK: usize = 256 * 1024;
/// The longest that a pipe's bytes wait for more to join them.
const PAUSE: Duration = Duration::from_millis(200);
/// After this much silence, an entry of several lines is taken to be complete.
const STALL: Duration = Duration::from_secs(1);

/// Whether more bytes may follow those in the buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    Running,
    Paused,
    Stalled,
    Ended,
}

enum Supply<'a> {
    /// Shares its cursor with `bytes`.
    File { file: File, start: u64, bytes: Box<dyn Read>, progress: Arc<AtomicU64> },
    /// Read by a thread of its own, so that a pause can be noticed.
    Pipe(Receiver<io::Result<Vec<u8>>>),
    /// A part of another document, which can be read once.
    Member(Box<dyn Read + 'a>),
}

pub struct Stream<'a> {
    supply: Supply<'a>,
    compressed: bool,
    expansion: Expansion,
    decoder: Option<Decoder>,
    buffer: Vec<u8>,
    flow: Flow,
    /// Held back until the bytes that came before it were used.
    error: Option<io::Error>,
}

impl<'a> Stream<'a> {
    /// Reads `file` from its cursor on, and counts the bytes in `progress`.
    pub fn of_file(mut file: File, progress: &Arc<AtomicU64>) -> io::Result<Self> {
        if !file.metadata()?.is_file() {
            return Self::of_pipe(file, progress);
        }
        let (start, expansion) = (file.stream_position()?, Expansion::default());
        let bytes = Decompressed::new(expansion.stored(file.try_clone()?, progress), &expansion)?;
        let (compressed, progress) = (bytes.is_compressed(), Arc::clone(progress));
        Ok(Self::new(
            Supply::File { file, start, bytes: Box::new(bytes), progress },
            compressed,
            expansion,
        ))
    }

    /// Reads a part of the source that `expansion` is about.
    pub(crate) fn of_member(member: impl Read + 'a, expansion: &Expansion) -> Result<Self> {
        let bytes = Decompressed::new(expansion.expanded(member), expansion)?;
        Ok(Self::new(Supply::Member(Box::new(bytes)), true, expansion.clone()))
    }

    pub fn of_pipe(
        pipe: impl Read + Send + 'static,
        progress: &Arc<AtomicU64>,
    ) -> io::Result<Self> {
        let expansion = Expansion::default();
        let mut bytes = Decompressed::new(expansion.stored(pipe, progress), &expansion)?;
        let compressed = bytes.is_compressed();
        let (sender, receiver) = mpsc::sync_channel(8);
        std::thread::Builder::new().name("pipe".into()).spawn(move || {
            let mut chunk = vec![0; CHUNK];
            loop {
                let read = match bytes.read(&mut chunk) {
                    Ok(0) => return,
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    read => read.map(|count| chunk[..count].to_vec()),
                };
                let failed = read.is_err();
                if sender.send(read).is_err() || failed {
                    return;
                }
            }
        })?;
        Ok(Self::new(Supply::Pipe(receiver), compressed, expansion))
    }

    fn new(supply: Supply<'a>, compressed: bool, expansion: Expansion) -> Self {
        let flow = Flow::Running;
        Self { supply, compressed, expansion, decoder: None, buffer: Vec::new(), flow, error: None }
    }

    pub(crate) fn expansion(&self) -> &Expansion {
        &self.expansion
    }

    /// What was read and not yet consumed.
    pub(crate) fn buffer(&self) -> &[u8] {
        &self.buffer
    }

    pub(crate) fn consume(&mut self, count: usize) {
        self.buffer.drain(..count);
    }

    pub(crate) fn flow(&self) -> Flow {
        self.flow
    }

    pub(crate) fn is_pipe(&self) -> bool {
        matches!(self.supply, Supply::Pipe(_))
    }

    pub(crate) fn can_restart(&self) -> bool {
        matches!(self.supply, Supply::File { .. })
    }

    /// Whether a program may still be adding to it, if it has just changed.
    pub(crate) fn may_grow(&self) -> bool {
        !self.compressed
    }

    /// Whether nothing is left.
    pub(crate) fn is_spent(&mut self) -> Result<bool> {
        while self.buffer.is_empty() && self.flow != Flow::Ended {
            self.fill()?;
        }
        Ok(self.buffer.is_empty())
    }

    /// Adds to the buffer. It at least doubles, so scanning it afresh each time stays linear.
    pub(crate) fn fill(&mut self) -> Result<()> {
        if let Some(error) = self.error.take() {
            return Err(error.into());
        }
        let before = self.buffer.len();
        let wanted = CHUNK.max(before);
        let read = match &mut self.supply {
            Supply::File { bytes, .. } => read_on(bytes, &mut self.buffer, wanted),
            Supply::Member(bytes) => read_on(bytes, &mut self.buffer, wanted),
            Supply::Pipe(pipe) => receive(pipe, &mut self.buffer, wanted, self.flow),
        };
        (self.flow, self.error) = match read {
            Ok(flow) => (flow, None),
            Err(error) => (Flow::Running, Some(error)),
        };
        self.transcode(before);
        Ok(())
    }

    /// Fills the buffer to `length`, or as far as that goes without an error.
    pub(crate) fn fill_to(&mut self, length: usize) {
        while self.buffer.len() < length && self.flow != Flow::Ended && self.error.is_none() {
            // Only an error that was held back is returned.
            let _ = self.fill();
        }
    }

    /// A file that ends in all of its bytes, of which none was consumed.
    pub(crate) fn into_file(self) -> Result<File> {
        if let Supply::File { file, .. } = &self.supply
            && !self.compressed
        {
            self.expansion.add_stored(file.metadata()?.len());
            return Ok(file.try_clone()?);
        }
        let mut file = tempfile::tempfile()?;
        io::copy(&mut StreamReader::new(self), &mut file)?;
        Ok(file)
    }

    /// Everything that is left, undecoded.
    pub(crate) fn into_document(mut self) -> Result<Vec<u8>> {
        while self.flow != Flow::Ended && self.buffer.len() <= DOCUMENT_BYTES {
            self.fill()?;
        }
        if self.buffer.len() > DOCUMENT_BYTES {
            let limit = DOCUMENT_BYTES / MB;
            let error = anyhow!("it is larger than {limit} MB, the limit for what is read whole");
            let hint =
                "`--items NAME` streams the elements of XML; lines, tables and JSON stream too";
            return Err(hinted(error, hint));
        }
        Ok(self.buffer)
    }

    /// From now on, buffers UTF-8.
    pub(crate) fn decode(&mut self, stated: &'static Encoding) {
        let labels = Labels { stated: Some(stated), content_type: None };
        let encoding = labels.encoding(&self.buffer, Declares::AtStart);
        self.consume(Encoding::for_bom(&self.buffer).map_or(0, |(_, mark)| mark));
        self.decoder = (encoding != UTF_8).then(|| encoding.new_decoder_without_bom_handling());
        self.transcode(0);
    }

    fn transcode(&mut self, from: usize) {
        let Some(decoder) = &mut self.decoder else { return };
        let raw = &self.buffer[from..];
        let room = decoder.max_utf8_buffer_length(raw.len()).expect("a buffer is far below 4 GB");
        let mut text = String::with_capacity(room);
        // What is malformed becomes U+FFFD, by which the cutters know it.
        let _ = decoder.decode_to_string(raw, &mut text, self.flow == Flow::Ended);
        self.buffer.truncate(from);
        self.buffer.extend_from_slice(text.as_bytes());
    }

    /// After an empty buffer, jumps to `margin` bytes before the end of the next `count`, or of the
    /// file, if that needs no reading. Says how far.
    pub(crate) fn jump(&mut self, count: u64, margin: u64) -> io::Result<u64> {
        match &mut self.supply {
            Supply::File { file, progress, .. } if !self.compressed && self.decoder.is_none() => {
                let left = file.metadata()?.len().saturating_sub(file.stream_position()?);
                let count = count.min(left).saturating_sub(margin);
                file.seek(SeekFrom::Current(i64::try_from(count).map_err(io::Error::other)?))?;
                progress.fetch_add(count, Ordering::Relaxed);
                Ok(count)
            }
            _ => Ok(0),
        }
    }

    /// Goes back to the start of the file, and decodes it anew.
    pub(crate) fn restart(&mut self, stated: &'static Encoding) -> Result<()> {
        let Supply::File { file, start, progress, .. } = &mut self.supply else {
            return Err(anyhow!("only a file can be read twice"));
        };
        progress.fetch_sub(file.stream_position()? - *start, Ordering::Relaxed);
        file.seek(SeekFrom::Start(*start))?;
        *self = Self::of_file(file.try_clone()?, &Arc::clone(progress))?;
        self.fill()?;
        self.decode(stated);
        Ok(())
    }
}

fn read_on(bytes: &mut dyn Read, buffer: &mut Vec<u8>, wanted: usize) -> io::Result<Flow> {
    buffer.reserve(wanted);
    let count = bytes.take(wanted as u64).read_to_end(buffer)?;
    Ok(if count < wanted { Flow::Ended } else { Flow::Running })
}

fn receive(
    pipe: &Receiver<io::Result<Vec<u8>>>,
    buffer: &mut Vec<u8>,
    wanted: usize,
    previous: Flow,
) -> io::Result<Flow> {
    let goal = buffer.len() + wanted;
    let (timeout, if_silent) = match previous {
        Flow::Running | Flow::Ended => (PAUSE, Flow::Paused),
        Flow::Paused => (STALL, Flow::Stalled),
        Flow::Stalled => (Duration::MAX, Flow::Stalled),
    };
    let mut received = pipe.recv_timeout(timeout);
    if matches!(received, Err(RecvTimeoutError::Timeout)) {
        return Ok(if_silent);
    }
    let deadline = Instant::now() + PAUSE;
    loop {
        match received {
            Ok(chunk) => buffer.extend(chunk?),
            Err(RecvTimeoutError::Timeout) => return Ok(Flow::Paused),
            Err(RecvTimeoutError::Disconnected) => return Ok(Flow::Ended),
        }
        if buffer.len() >= goal {
            return Ok(Flow::Running);
        }
        received = pipe.recv_timeout(deadline.saturating_duration_since(Instant::now()));
    }
}

/// What is left of a stream, for code that expects a reader.
pub(crate) struct StreamReader<'a> {
    stream: Stream<'a>,
    used: usize,
}

impl<'a> StreamReader<'a> {
    pub(crate) fn new(stream: Stream<'a>) -> Self {
        Self { stream, used: 0 }
    }
}

impl BufRead for StreamReader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.used == self.stream.buffer.len() {
            self.stream.consume(std::mem::take(&mut self.used));
            self.stream.is_spent().map_err(io::Error::other)?;
        }
        Ok(&self.stream.buffer[self.used..])
    }

    fn consume(&mut self, count: usize) {
        self.used += count;
    }
}

impl Read for StreamReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.used += count;
        Ok(count)
    }
}
