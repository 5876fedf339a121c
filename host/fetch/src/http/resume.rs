//! A mark that stays behind when a crawl is stopped, so that the next takes its pages from the cache.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Less than a day, so that a nightly job sees each night's pages.
const RESUMABLE_FOR: Duration = Duration::from_secs(20 * 60 * 60);

/// It holds when the crawl began, and was modified when that last fetched something.
pub(super) struct CrawlMark {
    path: PathBuf,
    file: File,
    /// When the crawl that is being resumed began.
    pub resumes: Option<SystemTime>,
}

impl CrawlMark {
    /// Fails if the same crawl is running.
    pub(super) fn place(cache: &Path, crawl: &str) -> io::Result<Self> {
        let folder = cache.join("crawls");
        fs::create_dir_all(&folder)?;
        let path = folder.join(&blake3::hash(crawl.as_bytes()).to_hex()[..32]);
        let mut file =
            File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
        file.try_lock()?;
        let is_recent = file.metadata()?.modified()?.elapsed().is_ok_and(|age| age < RESUMABLE_FOR);
        let mut began = String::new();
        file.read_to_string(&mut began)?;
        let resumes = began
            .parse()
            .ok()
            .filter(|_| is_recent)
            .map(|it| UNIX_EPOCH + Duration::from_nanos(it));
        if resumes.is_none() {
            file.set_len(0)?;
            file.rewind()?;
            // By the file system's clock, which is coarser than ours.
            let now = file.metadata()?.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
            write!(file, "{}", now.as_nanos())?;
        }
        Ok(Self { path, file, resumes })
    }

    pub(super) fn touch(&self) {
        // At worst, pages are fetched again.
        let _ = self.file.set_modified(SystemTime::now());
    }

    pub(super) fn remove(&self) {
        let _ = fs::remove_file(&self.path);
    }
}
