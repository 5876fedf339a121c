//! What was fetched, a file for each URL: a checksum, a line of JSON about the response, then its body.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use trommel_error::without_credentials;
use trommel_net::header::{
    CACHE_CONTROL, CONTENT_TYPE, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED,
};
use trommel_net::{HeaderMap, HeaderName, HeaderValue, Response, Url};

use crate::source_ref::{public, url_id};

/// Each format has a folder of its own, so no version of trommel meets another's files.
const FORMAT: &str = "v2";
const CAPACITY: u64 = 2 << 30;
/// The folder is measured whenever this share of its capacity has been written.
const TRIMS_PER_CAPACITY: u64 = 32;
/// Keeps the place of the checksum. It comes first, so that the body ends with the file.
const CHECKSUM: [u8; blake3::OUT_LEN] = [0; _];
const HEAD_BYTES: u64 = 64 * 1024;

pub(super) struct Cache {
    folder: PathBuf,
    capacity: u64,
    written: AtomicU64,
}

#[derive(Serialize, Deserialize)]
struct Head {
    /// Where a redirect led, without credentials.
    moved_to: Option<Url>,
    /// Tells that from any other address. Older entries have none.
    moved_to_id: Option<String>,
    content_type: Option<String>,
    etag: Option<String>,
    last_modified: Option<String>,
    variant: String,
    /// Its `Link` to a next page.
    next: Option<String>,
}

/// A response's body, from the file's cursor on.
pub(crate) struct Download {
    pub body: File,
    pub url: Url,
    pub content_type: Option<String>,
    pub modified: Option<SystemTime>,
    pub next: Option<String>,
    /// Whether the cache has it.
    pub is_kept: bool,
}

/// A response from the cache.
pub(super) struct CachedResponse {
    head: Head,
    body: File,
}

/// A response on its way to disk. It leaves nothing behind unless it is finished.
pub(super) struct Draft {
    head: Head,
    file: BufWriter<NamedTempFile>,
    url: Url,
    body_start: u64,
    checksum: blake3::Hasher,
}

/// Tells apart requests for one URL that may be answered differently, without keeping a secret.
pub(super) fn variant(url: &Url, headers: &HeaderMap) -> String {
    let mut hasher = blake3::Hasher::new();
    hasher.update(url.as_str().as_bytes());
    for (name, value) in headers {
        hasher.update(b"\n").update(name.as_ref()).update(b":").update(value.as_bytes());
    }
    hasher.finalize().to_hex().to_string()
}

impl Cache {
    pub(super) fn new(folder: &Path) -> Self {
        Self { folder: folder.join(FORMAT), capacity: CAPACITY, written: AtomicU64::new(0) }
    }

    /// A damaged file is as good as none.
    pub(super) fn find(&self, url: &Url) -> Option<CachedResponse> {
        let mut body = File::open(self.path(url)).ok()?;
        let (mut checksum, mut line) = ([0; CHECKSUM.len()], String::new());
        body.read_exact(&mut checksum).ok()?;
        if checksum != *checksum_of(&body).ok()?.as_bytes() {
            return None;
        }
        body.seek(SeekFrom::Start(CHECKSUM.len() as u64)).ok()?;
        BufReader::new((&body).take(HEAD_BYTES)).read_line(&mut line).ok()?;
        body.seek(SeekFrom::Start((CHECKSUM.len() + line.len()) as u64)).ok()?;
        Some(CachedResponse { head: serde_json::from_str(&line).ok()?, body })
    }

    /// Whether `response` to `url` may be kept. If not, what it replaces goes too.
    pub(super) fn admits(&self, url: &Url, response: &Response) -> bool {
        let values = response.headers.get_all(CACHE_CONTROL).iter().map(HeaderValue::as_bytes);
        let mut directives = values.flat_map(|value| value.split(|byte| *byte == b','));
        let is_forbidden = directives.any(|it| it.trim_ascii().eq_ignore_ascii_case(b"no-store"));
        if is_forbidden {
            // There may be none.
            let _ = fs::remove_file(self.path(url));
        }
        !is_forbidden
    }

    fn path(&self, url: &Url) -> PathBuf {
        self.folder.join(&blake3::hash(url_id(url).as_bytes()).to_hex()[..32])
    }

    fn keep(&self, file: NamedTempFile, url: &Url) -> io::Result<File> {
        let file = file.persist(self.path(url))?;
        let (size, step) = (file.metadata()?.len(), self.capacity / TRIMS_PER_CAPACITY);
        let before = self.written.fetch_add(size, Ordering::Relaxed);
        if before == 0 || before / step != (before + size) / step {
            self.trim()?;
        }
        Ok(file)
    }

    /// Removes what was used longest ago, until the rest fits.
    fn trim(&self) -> io::Result<()> {
        let mut files: Vec<_> = fs::read_dir(&self.folder)?
            .filter_map(|entry| {
                let entry = entry.ok()?;
                let metadata = entry.metadata().ok()?;
                Some((metadata.modified().ok()?, metadata.len(), entry.path()))
            })
            .collect();
        files.sort_unstable();
        let mut total = 0;
        for (_, size, path) in files.into_iter().rev() {
            total += size;
            if total > self.capacity {
                // Another run may have removed it first.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

impl CachedResponse {
    /// Whether it came from `target`, for the same request. Its validators mean nothing elsewhere.
    pub(super) fn answers(&self, variant: &str, asked: &Url, target: &Url) -> bool {
        let Head { moved_to, moved_to_id, .. } = &self.head;
        let source =
            moved_to_id.clone().unwrap_or_else(|| url_id(moved_to.as_ref().unwrap_or(asked)));
        self.head.variant == variant && source == url_id(target)
    }

    pub(super) fn was_used_since(&self, time: SystemTime) -> bool {
        self.body.metadata().and_then(|it| it.modified()).is_ok_and(|used| used >= time)
    }

    /// The headers that ask a server to answer only if it has something newer.
    pub(super) fn conditions(&self) -> impl Iterator<Item = (HeaderName, HeaderValue)> {
        [(IF_NONE_MATCH, &self.head.etag), (IF_MODIFIED_SINCE, &self.head.last_modified)]
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_ref()?.parse().ok()?)))
    }

    /// `answered` is the address that has just confirmed it. Offline, it is the one asked for.
    pub(super) fn into_download(self, answered: Option<&Url>, asked: &Url) -> Download {
        // This marks it as used, and a cache that cannot be written to still serves.
        let _ = self.body.set_modified(SystemTime::now());
        let url = public(answered.or(self.head.moved_to.as_ref()).unwrap_or(asked));
        self.head.download(self.body, url)
    }
}

impl Head {
    fn download(self, body: File, url: Url) -> Download {
        let modified = self.last_modified.and_then(|it| httpdate::parse_http_date(&it).ok());
        Download {
            body,
            url,
            content_type: self.content_type,
            modified,
            next: self.next,
            is_kept: true,
        }
    }
}

/// Of all that follows the checksum itself.
fn checksum_of(mut file: &File) -> io::Result<blake3::Hash> {
    file.seek(SeekFrom::Start(CHECKSUM.len() as u64))?;
    Ok(blake3::Hasher::new().update_reader(file)?.finalize())
}

impl Draft {
    pub(super) fn new(
        cache: Option<&Cache>,
        asked: &Url,
        answered: &Url,
        headers: &HeaderMap,
        variant: String,
    ) -> io::Result<Self> {
        let header = |name| Some(headers.get(name)?.to_str().ok()?.to_owned());
        let url = public(answered);
        let head = Head {
            moved_to: without_credentials(url.as_str())
                .parse()
                .ok()
                .filter(|_| url != public(asked)),
            moved_to_id: (url != public(asked)).then(|| url_id(&url)),
            content_type: header(CONTENT_TYPE),
            etag: header(ETAG),
            last_modified: header(LAST_MODIFIED),
            variant,
            next: super::link_header::next(headers),
        };
        // Only the owner can read such a file.
        let file = match cache {
            Some(Cache { folder, .. }) => NamedTempFile::new_in(folder).or_else(|_| {
                fs::create_dir_all(folder).and_then(|()| NamedTempFile::new_in(folder))
            })?,
            None => NamedTempFile::new()?,
        };
        let line = serde_json::to_string(&head)? + "\n";
        let (mut file, mut checksum) =
            (BufWriter::with_capacity(64 << 10, file), blake3::Hasher::new());
        file.write_all(&[&CHECKSUM, line.as_bytes()].concat())?;
        checksum.update(line.as_bytes());
        Ok(Self { head, file, url, body_start: (CHECKSUM.len() + line.len()) as u64, checksum })
    }

    pub(super) fn finish(self, cache: Option<&Cache>, url: &Url) -> io::Result<Download> {
        let mut file = self.file.into_inner()?;
        let mut body = match cache {
            Some(cache) => {
                file.rewind()?;
                file.write_all(self.checksum.finalize().as_bytes())?;
                cache.keep(file, url)?
            }
            None => file.into_file(),
        };
        body.seek(SeekFrom::Start(self.body_start))?;
        Ok(Download { is_kept: cache.is_some(), ..self.head.download(body, self.url) })
    }
}

/// Adds to the body.
impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect(|count| _ = self.checksum.update(&bytes[..*count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn what_was_used_longest_ago_makes_room() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().into(), capacity: 250, written: 0.into() };
        let url = |name: &str| Url::parse(&format!("http://site.test/{name}")).unwrap();
        for (name, age) in [("recent", 10), ("old", 20), ("new", 0)] {
            let mut file = NamedTempFile::new_in(&cache.folder).unwrap();
            file.write_all(&[b'x'; 100]).unwrap();
            file.as_file().set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
            cache.keep(file, &url(name)).unwrap();
        }
        let kept = ["recent", "old", "new"].map(|name| cache.path(&url(name)).exists());
        assert_eq!(kept, [true, false, true]);
    }
}
