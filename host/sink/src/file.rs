//! A text file. It is added to in place, and any other change goes through a draft.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Result, anyhow};
use futures::future::BoxFuture;
use trommel_error::Hint;

use crate::checkpoint::{Checkpoint, Resumed, unique_name};
use crate::draft::Draft;
use crate::encode::{BUFFER, Encoder};
use crate::identity::filled_fields;
use crate::lock::{Claim, Lock};
use crate::options::{Column, Options, Syntax};
use crate::rewrite::{Rewrite, Rows};
use crate::sink::{Changes, Sink, Visit};

/// A file is known by this many bytes at each end; hashing it all would make a run cost as much as
/// all the runs before it.
const SAMPLE: u64 = 16 * 1024;

pub(crate) struct TextFile {
    /// The draft if there is one, and else the output itself.
    file: File,
    draft: Option<Draft>,
    length: u64,
    /// What is yet to be added to `file`.
    pending: Vec<u8>,
    encoder: Encoder,
    columns: Vec<Column>,
    rewrite: Rewrite,
    /// The old rows go when the run ends.
    replaces: bool,
    writer: String,
    changes: Changes,
    lock: Lock,
}

impl TextFile {
    pub(crate) fn open(lock: Lock, syntax: Syntax, options: &Options) -> Result<Self> {
        let (draft, mut file) = match options.incremental {
            true => (None, open_in_place(&lock)?),
            false => Draft::create(&lock, None).map(|(draft, file)| (Some(draft), file))?,
        };
        let replaces = options.replaces();
        if draft.is_some() && !replaces && lock.target().exists() {
            io::copy(&mut File::open(lock.target())?, &mut file)?;
        }
        let mut sink = Self {
            length: file.metadata()?.len(),
            file,
            draft,
            pending: Vec::new(),
            encoder: Encoder::new(syntax, &options.columns),
            columns: options.columns.clone(),
            rewrite: Rewrite::new(lock.target(), options.key.clone()),
            replaces,
            writer: String::new(),
            changes: Changes::default(),
            lock,
        };
        if !options.incremental {
            sink.cut_back(None)?;
            sink.lead_in()?;
        }
        Ok(sink)
    }

    /// Drops what a killed run of this job wrote after `done`. Of another's, only a torn write goes.
    fn cut_back(&mut self, done: Option<&Checkpoint>) -> io::Result<()> {
        let Some(Claim { writer, bytes }) = self.lock.claimed() else { return Ok(()) };
        let kept = match done {
            Some(done) if done.writer == writer && self.length <= bytes.end => done.position,
            _ if bytes.contains(&self.length) && !writer.is_empty() => bytes.start,
            _ => self.length,
        };
        self.length = self.length.min(kept);
        self.file.set_len(self.length)
    }

    /// Starts with what must precede the first new record: a header, or the end of an open line.
    fn lead_in(&mut self) -> Result<()> {
        if self.length == 0 {
            return self.encoder.open(&mut self.pending);
        }
        if let Encoder::Csv(csv) = &mut self.encoder {
            self.file.rewind()?;
            csv.adopt_header(&self.file)?;
        }
        if self.read(self.length - 1..self.length)? != b"\n" {
            self.pending.push(b'\n');
        }
        Ok(())
    }

    /// Whether what follows `position` is whole records, such as another folder's job adds.
    fn has_records_after(&mut self, position: u64) -> Result<bool> {
        let is_ended = self.read(self.length - 1..self.length)? == b"\n";
        let mut rows = Rows::new(&self.file, position, &self.encoder)?;
        while rows.advance()? {
            let record = rows.record(&self.encoder);
            let fields = filled_fields(&record);
            let is_ours = self.columns.iter().any(|it| fields.contains(&it.name.as_str().into()));
            if !is_ours
                && (!record.starts_with('{') || !(fields.is_empty() || self.columns.is_empty()))
            {
                return Ok(false);
            }
        }
        Ok(is_ended)
    }

    fn starts_with(&mut self, checkpoint: &Checkpoint) -> io::Result<bool> {
        let inode = inode(&self.file.metadata()?);
        Ok(checkpoint.position <= self.length
            && checkpoint.inode.is_none_or(|it| Some(it) == inode)
            && self.identity(checkpoint.position)? == checkpoint.identity)
    }

    fn identity(&mut self, position: u64) -> io::Result<String> {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&self.read(0..position.min(SAMPLE))?);
        hasher.update(&self.read(position.saturating_sub(SAMPLE)..position)?);
        Ok(hasher.finalize().to_string())
    }

    fn read(&mut self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.file.seek(SeekFrom::Start(range.start))?;
        self.file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn flush(&mut self) -> Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        if self.draft.is_none() {
            self.follow_rotation()?;
            let bytes = self.length..self.length + self.pending.len() as u64;
            self.lock.claim(Claim { writer: self.writer.clone(), bytes })?;
        }
        self.file.write_all(&self.pending)?;
        self.length += self.pending.len() as u64;
        self.pending.clear();
        Ok(())
    }

    /// Starts the output anew if it was moved away or emptied, as a log rotator does to it.
    fn follow_rotation(&mut self) -> Result<()> {
        let ours = self.file.metadata()?;
        match fs::metadata(self.lock.target()).ok() {
            Some(named) if inode(&named) == inode(&ours) && named.len() == self.length => {
                return Ok(());
            }
            Some(named) if named.len() > 0 => {
                return Err(anyhow!("another program changed it during the run"))
                    .hint("give trommel a file of its own");
            }
            _ => {}
        }
        let records = std::mem::take(&mut self.pending);
        if self.length > 0 {
            self.encoder.open(&mut self.pending)?;
        }
        self.pending.extend(records);
        (self.file, self.length, self.rewrite.keys) = (open_in_place(&self.lock)?, 0, None);
        Ok(())
    }

    /// Makes the edits that wait, in a draft.
    fn apply_edits(&mut self) -> Result<()> {
        self.flush()?;
        let is_outgrown = self.encoder.is_outgrown();
        if self.rewrite.is_empty() && !is_outgrown {
            return Ok(());
        }
        let (draft, file) = Draft::create(&self.lock, self.draft.as_ref())?;
        let Changes { updated, removed, .. } =
            self.rewrite.apply(&self.file, &file, &mut self.encoder)?;
        if updated + removed > 0 || is_outgrown {
            (self.length, self.file, self.draft) = (file.metadata()?.len(), file, Some(draft));
        }
        self.changes.updated += updated;
        self.changes.removed += removed;
        Ok(())
    }

    /// Follows an edit: a header must be ready for it, and few enough of them wait.
    fn expect(&mut self, record: &str) -> Result<()> {
        if let (Encoder::Csv(csv), false) = (&mut self.encoder, record.is_empty()) {
            csv.expect(record)?;
        }
        if self.rewrite.is_full() { self.apply_edits() } else { Ok(()) }
    }

    fn append(&mut self, lines: &str) -> Result<()> {
        self.encoder.write(lines, &mut self.pending)?;
        self.changes.added += memchr::memchr_iter(b'\n', lines.as_bytes()).count() as u64;
        if self.pending.len() >= BUFFER { self.flush() } else { Ok(()) }
    }
}

impl Sink for TextFile {
    fn add(&mut self, _input: &str, lines: &str) -> Result<()> {
        if !self.rewrite.is_keyed() {
            return self.append(lines);
        }
        for line in lines.split_inclusive('\n') {
            if self.rewrite.keys.is_none() {
                self.flush()?;
                self.rewrite.read_keys(&self.file, &self.encoder)?;
            }
            match self.rewrite.updates(line.trim_end())? {
                true => self.expect(line)?,
                false => self.append(line)?,
            }
        }
        Ok(())
    }

    fn supersede(&mut self, old: u64, _input: &str, record: &str) -> Result<()> {
        self.rewrite.supersede(old, record)?;
        self.expect(record)
    }

    fn scan(&mut self, position: u64, visit: Visit<'_>) -> Result<()> {
        self.flush()?;
        let mut rows = Rows::new(&self.file, position, &self.encoder)?;
        while rows.advance()? {
            visit(&rows.record(&self.encoder), None)?;
        }
        Ok(())
    }

    fn deliver(&mut self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async { self.flush() })
    }

    fn resume(
        &mut self,
        done: Option<&Checkpoint>,
        staged: Option<&Checkpoint>,
    ) -> Result<Resumed> {
        let is_staged_done = staged.map_or(Ok(false), |it| self.starts_with(it))?;
        let mut resumed = Resumed { is_staged_done, ..Resumed::default() };
        let last = if is_staged_done { staged } else { done };
        // An inode matters only until its commit is known to have happened, as files get copied.
        let mut last = last.map(|it| Checkpoint { inode: None, ..it.clone() });
        if !last.as_ref().map_or(Ok(true), |last| self.starts_with(last))? {
            // Records find their rows again by key, so there is nothing to refuse.
            if self.length > 0 && !self.rewrite.is_keyed() {
                return Err(anyhow!("it was replaced or edited since the last incremental run"))
                    .hint("put the old file back, or move this one away to start over");
            }
            (resumed.starts_over, last) = (true, None);
        }
        self.cut_back(last.as_ref())?;
        self.lead_in()?;
        let known = last.as_ref().map_or(0, |last| last.position);
        resumed.unaccounted = (self.length > known).then_some(known);
        if last.is_some() && self.length > known && !self.has_records_after(known)? {
            return Err(anyhow!("something was added to it since the last incremental run")).hint(
                format!(
                    "remove what follows its first {known} bytes, or move it away to start over"
                ),
            );
        }
        self.lock.drop_claim()?;
        let writer = last.map(|last| last.writer).filter(|writer| !writer.is_empty());
        self.writer = writer.unwrap_or_else(unique_name);
        Ok(resumed)
    }

    fn prepare(&mut self) -> Result<Checkpoint> {
        self.apply_edits()?;
        self.lock.sync()?;
        self.file.sync_data()?;
        let mut checkpoint = Checkpoint::new(self.length, self.identity(self.length)?);
        checkpoint.writer.clone_from(&self.writer);
        checkpoint.inode = inode(&self.file.metadata()?).filter(|_| self.draft.is_some());
        Ok(checkpoint)
    }

    fn commit(&mut self) -> Result<()> {
        self.lock.drop_claim()?;
        Ok(self.draft.take().map_or(Ok(()), |draft| draft.publish(&self.lock))?)
    }

    fn changes(&self) -> Changes {
        self.changes
    }

    fn would_shrink(&mut self) -> Result<Option<bool>> {
        let old = fs::metadata(self.lock.target()).ok().filter(|_| self.replaces);
        let length = self.length + (self.pending.len() + self.encoder.closing().len()) as u64;
        Ok(old.map(|old| length < old.len()))
    }

    fn finish(&mut self) -> Result<()> {
        self.pending.extend_from_slice(self.encoder.closing().as_bytes());
        self.apply_edits()?;
        self.commit()
    }
}

fn open_in_place(lock: &Lock) -> io::Result<File> {
    File::options().read(true).append(true).create(true).open(lock.target())
}

#[cfg(unix)]
fn inode(file: &Metadata) -> Option<u64> {
    Some(std::os::unix::fs::MetadataExt::ino(file))
}

#[cfg(not(unix))]
fn inode(_: &Metadata) -> Option<u64> {
    None
}
