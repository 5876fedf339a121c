//! What was fetched, a file for each URL: a checksum, a line of JSON about the response, then its body.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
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
}

/// A response's body, from the file's cursor on.
pub(super) struct Download {
    pub body: File,
    pub url: Url,
    pub content_type: Option<String>,
    pub modified: Option<SystemTime>,
}

/// A response from the cache.
pub(super) struct CachedResponse {
    head: Head,
    body: File,
}

/// A response on its way to disk. It leaves nothing behind unless it is finished.
pub(super) struct Draft {
    head: Head,
    file: NamedTempFile,
    url: Url,
    body_start: u64,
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
        Download { body, url, content_type: self.content_type, modified }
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
        response: &Response,
        variant: String,
    ) -> io::Result<Self> {
        let header = |name| Some(response.headers.get(name)?.to_str().ok()?.to_owned());
        let url = public(&response.url);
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
        };
        // Only the owner can read such a file.
        let mut file = match cache {
            Some(Cache { folder, .. }) => {
                fs::create_dir_all(folder)?;
                NamedTempFile::new_in(folder)?
            }
            None => NamedTempFile::new()?,
        };
        let line = serde_json::to_string(&head)? + "\n";
        file.write_all(&CHECKSUM)?;
        file.write_all(line.as_bytes())?;
        Ok(Self { head, file, url, body_start: (CHECKSUM.len() + line.len()) as u64 })
    }

    /// Where the body goes.
    pub(super) fn file(&self) -> io::Result<File> {
        self.file.as_file().try_clone()
    }

    pub(super) fn finish(mut self, cache: Option<&Cache>, url: &Url) -> io::Result<Download> {
        let mut body = match cache {
            Some(cache) => {
                let checksum = checksum_of(self.file.as_file())?;
                self.file.rewind()?;
                self.file.write_all(checksum.as_bytes())?;
                cache.keep(self.file, url)?
            }
            None => self.file.into_file(),
        };
        body.seek(SeekFrom::Start(self.body_start))?;
        Ok(self.head.download(body, self.url))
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
