//! Recognises a log by its content, and finds the place where the last run stopped.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use anyhow::Result;
use encoding_rs::{Encoding, UTF_8};

use crate::batch::Provenance;
use crate::bookmark::{Bookmark, Fingerprint, Resume, WINDOW, short_hash};
use crate::sender::BatchSender;
use crate::stream::{Flow, Stream};

/// How many logs that were just read a copy is compared with.
const RECENT_LOGS: usize = 4;

/// Every log that a job knows, as of this moment of the run.
pub(super) struct Logs {
    /// By the hash of their first line, and then by name.
    bookmarks: HashMap<Option<u64>, BTreeMap<String, Bookmark>>,
    /// The files that logs were in when the run began.
    sources: HashSet<String>,
    /// The logs that this run has opened, and the last few that it has read.
    opened: HashSet<String>,
    recent: VecDeque<Log>,
    rereads: bool,
}

/// A log that is read a piece at a time, run after run.
pub(super) struct Log {
    /// Where earlier runs stopped.
    earlier: Bookmark,
    /// Reading starts at the top, and not at `earlier`.
    is_reread: bool,
    fingerprint: Fingerprint,
    /// What `earlier` was before this file was recognised.
    found: Option<Bookmark>,
}

impl Logs {
    pub(super) fn new(resume: &Resume) -> Self {
        let sources = resume.bookmarks.iter().map(|it| it.source.clone()).collect();
        let (bookmarks, opened, recent) = Default::default();
        let mut logs = Self { bookmarks, sources, opened, recent, rereads: resume.rereads };
        resume.bookmarks.iter().for_each(|bookmark| logs.keep(bookmark.clone()));
        logs
    }

    pub(super) fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    /// Decodes `stream`, and moves it to what is new in it.
    pub(super) fn open(
        &mut self,
        stream: &mut Stream<'_>,
        encoding: &'static Encoding,
        provenance: &Provenance,
        sender: &BatchSender,
    ) -> Result<Log> {
        let raw = &stream.buffer()[..stream.buffer().len().min(WINDOW)];
        let head = Some(short_hash(raw.split(|byte| b"\r\n".contains(byte)).next().unwrap_or(raw)));
        let (source, name) = (&provenance.key, &provenance.origin);
        stream.decode(encoding);
        let (found, mut fingerprint) = self.recognise(stream, encoding, head, source)?;
        let mut earlier = found.clone().unwrap_or_else(|| {
            if self.sources.contains(source) {
                sender.warn(format!(
                    "`{name}` was rotated or rewritten, so it is read from its start"
                ));
            }
            let log = format!("{source}@{:08x}", fastrand::u32(..));
            let (source, fingerprint) = Default::default();
            Bookmark {
                log,
                source,
                offset: 0,
                line: 0,
                fingerprint,
                head,
                encoding: None,
                is_mid_line: false,
                is_copy: false,
            }
        });
        if earlier.offset > 0 && earlier.source != *source {
            log::debug!("`{name}` is the log that was read from `{}`", earlier.source);
        }

        let was_decoded_otherwise =
            earlier.encoding.as_ref().is_some_and(|it| it != encoding.name());
        let is_read_in_this_run = !self.opened.insert(earlier.log.clone());
        let is_reread = earlier.offset > 0
            && !earlier.is_copy
            && (was_decoded_otherwise || (self.rereads && !is_read_in_this_run));
        let start = if is_reread { 0 } else { earlier.offset };
        if fingerprint.offset != start || was_decoded_otherwise {
            stream.restart(encoding)?;
            fingerprint = Fingerprint::default();
            let start = if earlier.is_copy { u64::MAX } else { start };
            skip(stream, &mut fingerprint, start)?;
        }
        (earlier.source, earlier.head) = (source.clone(), head);
        earlier.encoding = Some(encoding.name().into());
        Ok(Log { earlier, is_reread, fingerprint, found })
    }

    /// Notes how far `log` was read, for other files of the run that hold it too.
    pub(super) fn close(&mut self, log: Log, line: u64) {
        if let Some(found) = &log.found {
            self.bookmarks.entry(found.head).or_default().remove(&found.name());
            self.keep(Bookmark { is_copy: true, ..found.clone() });
        }
        log.bookmark(line).or_else(|| log.found.clone()).into_iter().for_each(|it| self.keep(it));
        self.recent.truncate(RECENT_LOGS - 1);
        self.recent.push_front(log);
    }

    fn keep(&mut self, bookmark: Bookmark) {
        self.bookmarks.entry(bookmark.head).or_default().insert(bookmark.name(), bookmark);
    }

    /// The bookmark that fits `stream` best, and how far that was read to tell.
    fn recognise(
        &self,
        stream: &mut Stream<'_>,
        encoding: &'static Encoding,
        head: Option<u64>,
        source: &str,
    ) -> Result<(Option<Bookmark>, Fingerprint)> {
        let mut candidates: Vec<&Bookmark> = [head, None]
            .iter()
            .flat_map(|head| self.bookmarks.get(head))
            .flat_map(BTreeMap::values)
            .collect();
        candidates.sort_by_key(|it| it.offset);
        let mut encodings = vec![encoding];
        for candidate in &candidates {
            let label = candidate.encoding.as_deref().map(str::as_bytes);
            encodings.extend(
                Some(label.and_then(Encoding::for_label).unwrap_or(UTF_8))
                    .filter(|it| !encodings.contains(it)),
            );
        }

        let mut fingerprint = Fingerprint::default();
        for (nth, encoding) in encodings.iter().enumerate() {
            if nth > 0 {
                stream.restart(encoding)?;
                fingerprint = Fingerprint::default();
            }
            let mut fitting = Vec::new();
            let is_in_it =
                |it: &&&Bookmark| it.encoding.as_ref().is_none_or(|it| it == encoding.name());
            for &candidate in candidates.iter().filter(is_in_it) {
                skip(stream, &mut fingerprint, candidate.offset)?;
                let fits =
                    fingerprint.hash_at(candidate.offset).as_ref() == Some(&candidate.fingerprint);
                if fits
                    && (!candidate.is_copy
                        || (fingerprint.offset == candidate.offset && stream.is_spent()?))
                {
                    fitting.push(candidate.clone());
                }
            }
            if stream.is_spent()? {
                fitting.extend(self.copy_of_recent(&fingerprint, source));
            }
            // A log that has shrunk in its own file was truncated, and is not its own copy.
            fitting.retain(|copy| {
                !copy.is_copy
                    || !candidates
                        .iter()
                        .any(|it| !it.is_copy && it.log == copy.log && it.source == source)
            });
            let best =
                fitting.into_iter().max_by_key(|it| (it.source == source, it.offset, !it.is_copy));
            if let Some(best) = best {
                return Ok((
                    Some(Bookmark { encoding: Some(encoding.name().into()), ..best }),
                    fingerprint,
                ));
            }
        }
        if encodings.len() > 1 {
            stream.restart(encoding)?;
            fingerprint = Fingerprint::default();
        }
        Ok((None, fingerprint))
    }

    /// The end of a file, if it is a copy that was made while one of the last logs grew.
    fn copy_of_recent(&self, whole: &Fingerprint, source: &str) -> Option<Bookmark> {
        let (offset, fingerprint) = (whole.offset, whole.hash());
        let is_start = |log: &&Log| log.fingerprint.hash_at(offset).as_ref() == Some(&fingerprint);
        // `a.log` may begin as `a.log.1` did, but is no copy of it.
        let mut originals =
            self.recent.iter().filter(|log| !log.earlier.source.starts_with(source));
        let log = originals.find(is_start).filter(|_| offset > 0)?;
        Some(Bookmark { offset, fingerprint, is_copy: true, ..log.earlier.clone() })
    }
}

impl Log {
    /// What the keys of its lines start with.
    pub(super) fn key(&self) -> &str {
        &self.earlier.log
    }

    /// The last line that is read now though earlier runs have read it, or 0.
    pub(super) fn lines_read(&self) -> u64 {
        if self.is_reread { self.earlier.line + u64::from(self.earlier.is_mid_line) } else { 0 }
    }

    /// How many lines lie before the first that is read now.
    pub(super) fn lines_skipped(&self) -> u64 {
        if self.is_reread { 0 } else { self.earlier.line }
    }

    pub(super) fn last_byte(&self) -> Option<u8> {
        self.fingerprint.last_byte()
    }

    pub(super) fn pass(&mut self, bytes: &[u8]) {
        self.fingerprint.pass(bytes);
    }

    /// The bookmark after `line`, unless that would move it back.
    pub(super) fn bookmark(&self, line: u64) -> Option<Bookmark> {
        if self.earlier.is_copy {
            return Some(self.earlier.clone());
        }
        let (offset, fingerprint) = (self.fingerprint.offset, self.fingerprint.hash());
        let is_mid_line = !matches!(self.last_byte(), Some(b'\n' | b'\r'));
        (offset > 0 && line >= self.earlier.line).then(|| Bookmark {
            offset,
            line,
            fingerprint,
            is_mid_line,
            ..self.earlier.clone()
        })
    }
}

/// Moves `stream` on to `offset`, or to its end if that comes first.
fn skip(stream: &mut Stream<'_>, passed: &mut Fingerprint, offset: u64) -> Result<()> {
    loop {
        let count = offset.saturating_sub(passed.offset).min(stream.buffer().len() as u64) as usize;
        passed.pass(&stream.buffer()[..count]);
        stream.consume(count);
        if passed.offset >= offset || stream.flow() == Flow::Ended {
            return Ok(());
        }
        passed.jump(stream.jump(offset - passed.offset, WINDOW as u64)?);
        stream.fill()?;
    }
}
