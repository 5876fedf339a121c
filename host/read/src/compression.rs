//! gzip and zstd, and the bound on how far anything may expand.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::read::MultiGzDecoder;

use crate::limits::{EXPANSION_GRACE_BYTES, EXPANSION_RATIO};

/// One source's size against all that it expands to, through any depth of archives.
#[derive(Clone, Default)]
pub(crate) struct Expansion {
    stored: Arc<AtomicU64>,
    expanded: Arc<AtomicU64>,
}

impl Expansion {
    pub(crate) fn add_stored(&self, bytes: u64) {
        self.stored.fetch_add(bytes, Ordering::Relaxed);
    }

    /// Refuses a compression bomb.
    pub(crate) fn check(&self) -> io::Result<()> {
        let most = self.stored.load(Ordering::Relaxed).saturating_mul(EXPANSION_RATIO);
        if self.expanded.load(Ordering::Relaxed) > most.max(EXPANSION_GRACE_BYTES) {
            let refusal = format!("it expands more than {EXPANSION_RATIO} times, the limit");
            return Err(io::Error::other(refusal));
        }
        Ok(())
    }

    /// `bytes` as they are stored, which are counted in `progress` too.
    pub(crate) fn stored<R: Read>(&self, bytes: R, progress: &Arc<AtomicU64>) -> Counted<R> {
        Counted { bytes, expansion: self.clone(), progress: Some(Arc::clone(progress)) }
    }

    pub(crate) fn expanded<R: Read>(&self, bytes: R) -> Counted<R> {
        Counted { bytes, expansion: self.clone(), progress: None }
    }
}

pub(crate) struct Counted<R> {
    bytes: R,
    expansion: Expansion,
    progress: Option<Arc<AtomicU64>>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.expansion.check()?;
        let count = self.bytes.read(buffer)?;
        if self.progress.is_some() {
            self.expansion.add_stored(count as u64);
        }
        let counter = self.progress.as_ref().unwrap_or(&self.expansion.expanded);
        counter.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

type Whole<R> = io::Chain<Cursor<Vec<u8>>, R>;

/// Bytes, less any compression that their first ones announce.
pub(crate) enum Decompressed<R: Read> {
    Plain(Whole<R>),
    Gzip(Box<Counted<MultiGzDecoder<Whole<R>>>>),
    Zstd(Counted<zstd::Decoder<'static, io::BufReader<Whole<R>>>>),
}

impl<R: Read> Decompressed<R> {
    pub(crate) fn new(mut raw: R, expansion: &Expansion) -> io::Result<Self> {
        // A pipe may be slow to send more than a short line.
        let mut magic = Vec::new();
        (&mut raw).take(2).read_to_end(&mut magic)?;
        if matches!(magic[..], [0x28, 0xb5] | [0x50, 0x2a]) {
            (&mut raw).take(2).read_to_end(&mut magic)?;
        }
        let whole = Cursor::new(magic.clone()).chain(raw);
        Ok(match magic[..] {
            [0x1f, 0x8b] => Self::Gzip(expansion.expanded(MultiGzDecoder::new(whole)).into()),
            // The second is a frame to skip, which parallel compressors start with.
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50, 0x2a, 0x4d, 0x18] => {
                Self::Zstd(expansion.expanded(zstd::Decoder::new(whole)?))
            }
            _ => Self::Plain(whole),
        })
    }

    pub(crate) fn is_compressed(&self) -> bool {
        !matches!(self, Self::Plain(_))
    }
}

impl<R: Read> Read for Decompressed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (read, format, expansion) = match self {
            Self::Plain(bytes) => return bytes.read(buffer),
            Self::Gzip(bytes) => (bytes.read(buffer), "gzip", &bytes.expansion),
            Self::Zstd(bytes) => (bytes.read(buffer), "zstd", &bytes.expansion),
        };
        read.or_else(|error| {
            if error.raw_os_error().is_some() {
                return Err(error);
            }
            expansion.check()?;
            Err(io::Error::other(format!("its {format} data is damaged or cut short: {error}")))
        })
    }
}
