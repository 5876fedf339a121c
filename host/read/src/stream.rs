//! The bytes of one file, download or pipe: decompressed, buffered and, on request, made UTF-8.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use encoding_rs::{Decoder, Encoding, UTF_8};
use flate2::read::MultiGzDecoder;
use trommel_error::hinted;

use crate::limits::{DOCUMENT_BYTES, GZIP_GRACE_BYTES, GZIP_RATIO, MB};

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

type Bytes = Box<dyn Read + Send>;

enum Supply {
    /// Shares its cursor with `bytes`.
    File { file: File, start: u64, bytes: Bytes },
    /// Read by a thread of its own, so that a pause can be noticed.
    Pipe(Receiver<io::Result<Vec<u8>>>),
}

pub struct Stream {
    supply: Supply,
    compressed: bool,
    progress: Arc<AtomicU64>,
    decoder: Option<Decoder>,
    buffer: Vec<u8>,
    flow: Flow,
    /// Held back until the bytes that came before it were used.
    error: Option<io::Error>,
}

impl Stream {
    /// Reads `file` from its cursor on, and counts the bytes in `progress`.
    pub fn of_file(mut file: File, progress: &Arc<AtomicU64>) -> io::Result<Self> {
        if !file.metadata()?.is_file() {
            return Self::of_pipe(file, progress);
        }
        let start = file.stream_position()?;
        let (bytes, compressed) = decompress(file.try_clone()?, progress)?;
        Ok(Self::new(Supply::File { file, start, bytes }, compressed, progress))
    }

    pub fn of_pipe(
        pipe: impl Read + Send + 'static,
        progress: &Arc<AtomicU64>,
    ) -> io::Result<Self> {
        let (mut bytes, compressed) = decompress(pipe, progress)?;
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
        Ok(Self::new(Supply::Pipe(receiver), compressed, progress))
    }

    fn new(supply: Supply, compressed: bool, progress: &Arc<AtomicU64>) -> Self {
        let (progress, flow) = (Arc::clone(progress), Flow::Running);
        Self { supply, compressed, progress, decoder: None, buffer: Vec::new(), flow, error: None }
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
            return Err(self.explain(error));
        }
        let before = self.buffer.len();
        let wanted = CHUNK.max(before);
        let read = match &mut self.supply {
            Supply::File { bytes, .. } => {
                self.buffer.reserve(wanted);
                let count = bytes.take(wanted as u64).read_to_end(&mut self.buffer);
                count.map(|count| if count < wanted { Flow::Ended } else { Flow::Running })
            }
            Supply::Pipe(pipe) => receive(pipe, &mut self.buffer, wanted, self.flow),
        };
        (self.flow, self.error) = match read {
            Ok(flow) => (flow, None),
            Err(error) => (Flow::Running, Some(error)),
        };
        self.transcode(before);
        Ok(())
    }

    fn explain(&self, error: io::Error) -> anyhow::Error {
        let damaged = matches!(
            error.kind(),
            io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData
        );
        if self.compressed && damaged {
            return anyhow!(error).context("its gzip data is damaged or cut short");
        }
        error.into()
    }

    /// Everything that is left, undecoded.
    pub(crate) fn into_document(mut self) -> Result<Vec<u8>> {
        while self.flow != Flow::Ended && self.buffer.len() <= DOCUMENT_BYTES {
            self.fill()?;
        }
        if self.buffer.len() > DOCUMENT_BYTES {
            let limit = DOCUMENT_BYTES / MB;
            let error = anyhow!("it is larger than {limit} MB, the limit for what is read whole");
            let hint = "split it; lines, CSV, JSON Lines and JSON arrays may be of any size";
            return Err(hinted(error, hint));
        }
        Ok(self.buffer)
    }

    /// The encoding that [`Self::decode`] will use: the byte order mark's, or `stated`.
    pub(crate) fn encoding(&self, stated: Option<&'static Encoding>) -> &'static Encoding {
        Encoding::for_bom(&self.buffer).map_or(stated.unwrap_or(UTF_8), |(encoding, _)| encoding)
    }

    /// From now on, buffers UTF-8.
    pub(crate) fn decode(&mut self, stated: Option<&'static Encoding>) {
        let encoding = self.encoding(stated);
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
            Supply::File { file, .. } if !self.compressed && self.decoder.is_none() => {
                let left = file.metadata()?.len().saturating_sub(file.stream_position()?);
                let count = count.min(left).saturating_sub(margin);
                file.seek(SeekFrom::Current(i64::try_from(count).map_err(io::Error::other)?))?;
                self.progress.fetch_add(count, Ordering::Relaxed);
                Ok(count)
            }
            _ => Ok(0),
        }
    }

    /// Goes back to the start of the file, and decodes it anew.
    pub(crate) fn restart(&mut self, stated: Option<&'static Encoding>) -> Result<()> {
        let Supply::File { file, start, .. } = &mut self.supply else {
            return Err(anyhow!("a pipe cannot be read twice"));
        };
        self.progress.fetch_sub(file.stream_position()? - *start, Ordering::Relaxed);
        file.seek(SeekFrom::Start(*start))?;
        *self = Self::of_file(file.try_clone()?, &self.progress)?;
        self.fill()?;
        self.decode(stated);
        Ok(())
    }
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

/// `raw`, inflated if it is gzip, and whether it was.
fn decompress(
    raw: impl Read + Send + 'static,
    progress: &Arc<AtomicU64>,
) -> io::Result<(Bytes, bool)> {
    let mut raw = Counted { inner: raw, count: 0, progress: Arc::clone(progress) };
    let mut magic = Vec::new();
    (&mut raw).take(2).read_to_end(&mut magic)?;
    let compressed = magic == [0x1f, 0x8b];
    let raw = Cursor::new(magic).chain(raw);
    if !compressed {
        return Ok((Box::new(raw), false));
    }
    Ok((Box::new(Inflated { decoder: MultiGzDecoder::new(raw), count: 0 }), true))
}

struct Counted<R> {
    inner: R,
    count: u64,
    progress: Arc<AtomicU64>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.count += count as u64;
        self.progress.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

/// Refuses a compression bomb.
struct Inflated<R> {
    decoder: MultiGzDecoder<io::Chain<Cursor<Vec<u8>>, Counted<R>>>,
    count: u64,
}

impl<R: Read> Read for Inflated<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let compressed = self.decoder.get_ref().get_ref().1.count;
        if self.count > GZIP_GRACE_BYTES.max(compressed * GZIP_RATIO) {
            let refusal = format!("it expands more than {GZIP_RATIO} times, the limit for gzip");
            return Err(io::Error::other(refusal));
        }
        let count = self.decoder.read(buffer)?;
        self.count += count as u64;
        Ok(count)
    }
}
