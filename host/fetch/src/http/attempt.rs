//! One try at one address, and its body to disk.

use std::io::{self, Write};

use anyhow::Error;
use trommel_error::hinted;
use trommel_net::header::CONTENT_TYPE;
use trommel_net::{HeaderMap, Redirects, Response, Retry, Retryable, StatusCode, Url};

use super::cache::{CachedResponse, Download, Draft};
use super::{Http, SILENCE_TIMEOUT, link_header};
use crate::fetch::Expected;

/// One response, which is kept on disk.
const DOWNLOAD_BYTES: usize = 1 << 30;
/// One page. No larger one is read, so an endless one need not fill the disk first.
pub(crate) const PAGE_BYTES: usize = 64 << 20;

/// A fetch, as far as redirects have led it.
pub(super) struct Request<'a> {
    pub asked: &'a Url,
    /// What the cache knows it by.
    pub key: &'a Url,
    pub expected: Expected,
    pub variant: String,
    pub redirects: Redirects,
}

pub(super) enum Answer {
    Body(Download),
    Redirect(StatusCode, HeaderMap),
}

pub(super) enum Failure {
    Net(trommel_net::Error),
    Disk(io::Error),
}

impl Http {
    pub(super) async fn attempt(&self, request: &Request<'_>) -> Result<Answer, Failure> {
        let Request { asked, key, expected, variant, redirects } = request;
        let copy = self.cache.as_ref().filter(|_| asked == key).and_then(|cache| cache.find(key));
        let copy = copy.filter(|copy| copy.answers(variant, asked, redirects.url()));
        let conditions = copy.iter().flat_map(CachedResponse::conditions).collect();
        let response = redirects.request(&self.client, conditions, SILENCE_TIMEOUT).await?;
        let status = response.status;
        if response.is_redirect() {
            return Ok(Answer::Redirect(status, response.headers));
        }
        if status == StatusCode::NOT_MODIFIED {
            let copy = copy.ok_or(trommel_net::Error::Status { status, retry: Retry::Never })?;
            let download = copy.into_download(Some(&response.url), asked);
            // A last page gains a next one without changing.
            let next = link_header::next(&response.headers).or(download.next);
            return Ok(Answer::Body(Download { next, ..download }));
        }
        let cache = self.cache.as_ref().filter(|cache| cache.admits(key, &response));
        let mut draft =
            Draft::new(cache, asked, &response.url, &response.headers, variant.clone())?;
        save(response, &mut draft, *expected).await?;
        Ok(Answer::Body(draft.finish(cache, key)?))
    }
}

async fn save(
    mut response: Response,
    draft: &mut Draft,
    expected: Expected,
) -> Result<(), Failure> {
    let content_type = response.headers.get(CONTENT_TYPE);
    let is_html = content_type.is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
    let (mut size, mut limit) = (0, DOWNLOAD_BYTES);
    while let Some(chunk) = response.chunk().await? {
        // Many servers say that of whatever they send.
        let is_markup = expected == Expected::Unknown && chunk.trim_ascii_start().starts_with(b"<");
        if size == 0 && is_html && (expected.is_page() || is_markup) {
            limit = PAGE_BYTES;
        }
        size += chunk.len();
        if size > limit {
            return Err(trommel_net::Error::TooLarge { limit: limit as u64 }.into());
        }
        // It only reaches the page cache, which takes less time than handing it to another thread.
        draft.write_all(&chunk)?;
    }
    Ok(())
}

impl Failure {
    pub(super) fn into_error(self) -> Error {
        use trommel_net::Error::{Status, UnknownAuthority};
        match self {
            Self::Net(
                error @ Status { status: StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, .. },
            ) => hinted(
                error.into(),
                "if it needs a login, pass it with `--header 'NAME: VALUE'` or `--cookies FILE`",
            ),
            Self::Net(error @ UnknownAuthority) => hinted(
                error.into(),
                "if that is your company's, set `SSL_CERT_FILE` to its certificate",
            ),
            Self::Net(error) => error.into(),
            Self::Disk(error) => Error::new(error).context("cannot write the download to disk"),
        }
    }
}

impl Retryable for Failure {
    fn retry(&self) -> Retry {
        match self {
            Self::Net(error) => error.retry(),
            Self::Disk(_) => Retry::Never,
        }
    }
}

impl From<trommel_net::Error> for Failure {
    fn from(error: trommel_net::Error) -> Self {
        Self::Net(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Disk(error)
    }
}
