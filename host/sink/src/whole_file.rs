//! A file that can only be written from start to end: Parquet, or compressed JSON Lines.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};

use anyhow::Result;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use crate::checkpoint::{Checkpoint, Resumed};
use crate::draft::Draft;
use crate::lock::Lock;
use crate::options::{Container, Options};
use crate::parquet::Parquet;
use crate::sink::{Changes, Sink};

const PLAIN_RUNS_ONLY: &str = "the options of an incremental run refuse this format";

pub(crate) struct WholeFile {
    writer: Writer,
    draft: Option<Draft>,
    changes: Changes,
    lock: Lock,
}

enum Writer {
    Parquet(Box<Parquet>),
    Gzip(GzEncoder<File>),
    Zstd(zstd::Encoder<'static, File>),
}

impl WholeFile {
    pub(crate) fn open(lock: Lock, container: Container, options: &Options) -> Result<Self> {
        let (draft, file) = Draft::create(&lock, None)?;
        let writer = match container {
            Container::Parquet => Writer::Parquet(Parquet::new(file, &options.columns)?.into()),
            Container::Gzip => Writer::Gzip(GzEncoder::new(file, flate2::Compression::default())),
            Container::Zstd => Writer::Zstd(zstd::Encoder::new(file, 0)?),
        };
        Ok(Self { writer, draft: Some(draft), changes: Changes::default(), lock })
    }

    fn rows_in(&self, old: File) -> Result<u64> {
        let lines: Box<dyn Read> = match self.writer {
            Writer::Parquet(_) => return Parquet::rows_in(&old),
            Writer::Gzip(_) => Box::new(MultiGzDecoder::new(old)),
            Writer::Zstd(_) => Box::new(zstd::Decoder::new(old)?),
        };
        Ok(BufReader::new(lines).split(b'\n').map_while(Result::ok).count() as u64)
    }
}

impl Sink for WholeFile {
    fn add(&mut self, _input: &str, lines: &str) -> Result<()> {
        self.changes.added += memchr::memchr_iter(b'\n', lines.as_bytes()).count() as u64;
        match &mut self.writer {
            Writer::Parquet(parquet) => parquet.write(lines),
            Writer::Gzip(gzip) => Ok(gzip.write_all(lines.as_bytes())?),
            Writer::Zstd(zstd) => Ok(zstd.write_all(lines.as_bytes())?),
        }
    }

    fn supersede(&mut self, _: u64, _: &str, _: &str) -> Result<()> {
        unreachable!("{PLAIN_RUNS_ONLY}")
    }

    fn resume(&mut self, _: Option<&Checkpoint>, _: Option<&Checkpoint>) -> Result<Resumed> {
        unreachable!("{PLAIN_RUNS_ONLY}")
    }

    fn prepare(&mut self) -> Result<Checkpoint> {
        unreachable!("{PLAIN_RUNS_ONLY}")
    }

    fn changes(&self) -> Changes {
        self.changes
    }

    /// A file that cannot be read may hold any number of rows.
    fn would_shrink(&mut self) -> Result<Option<bool>> {
        let old = File::open(self.lock.target()).ok();
        Ok(old.map(|old| self.changes.added < self.rows_in(old).unwrap_or(u64::MAX)))
    }

    fn finish(&mut self) -> Result<()> {
        match &mut self.writer {
            Writer::Parquet(parquet) => parquet.finish()?,
            Writer::Gzip(gzip) => gzip.try_finish()?,
            Writer::Zstd(zstd) => zstd.do_finish()?,
        }
        Ok(self.draft.take().map_or(Ok(()), |draft| draft.publish(&self.lock))?)
    }
}
