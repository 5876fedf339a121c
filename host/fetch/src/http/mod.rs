//! Downloads to disk: politely, conditionally, and ahead of the reader.

mod cache;
mod robots;
mod site;

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow};
use tokio::io::AsyncWriteExt;
use tokio::runtime::Handle;
use tokio::task::JoinSet;
use trommel_error::hinted;
use trommel_net::header::{ACCEPT_LANGUAGE, CONTENT_TYPE, USER_AGENT};
use trommel_net::{Client, HeaderMap, Redirects, Response, Retry, Retryable, StatusCode, Url};

use self::cache::{Cache, CachedResponse, Download, Draft};
pub use self::robots::Disallowed;
use self::robots::Rules;
use self::site::Site;
use crate::access::Access;
use crate::fetch::{Body, Expected, Fetch, Fetched, Pending};
use crate::source_ref::Location;

/// One response, which is kept on disk.
const DOWNLOAD_BYTES: usize = 1 << 30;
/// One page. No larger one is read, so an endless one need not fill the disk first.
const PAGE_BYTES: usize = 64 << 20;
const RETRIES: usize = 2;
/// How long a server may stay silent.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(30);
/// How long one download may take in all, however steadily it trickles.
const DEADLINE: Duration = Duration::from_secs(30 * 60);

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Sent to the sites that the user named.
    pub headers: HeaderMap,
    /// The least time between two requests to one host.
    pub delay: Duration,
    /// Answers every request from the cache.
    pub offline: bool,
}

pub(crate) struct Http {
    client: Client,
    cache: Option<Cache>,
    options: Options,
    runtime: Handle,
    sites: Mutex<HashMap<url::Origin, Arc<Site>>>,
}

/// A fetch, as far as redirects have led it.
struct Request<'a> {
    asked: &'a Url,
    expected: Expected,
    variant: String,
    redirects: Redirects,
}

enum Answer {
    Body(Download),
    Redirect(HeaderMap),
}

impl Fetch for Arc<Http> {
    fn start(&self, location: &Location, expected: Expected) -> Option<Pending> {
        let Location::Url(url) = location else { return None };
        let (http, url, runtime) = (self.clone(), url.clone(), self.runtime.clone());
        // A set, because dropping one cancels its tasks.
        let mut task = JoinSet::new();
        task.spawn_on(async move { http.fetch(&url, expected).await }, &runtime);
        Some(Box::new(move || {
            let ended = runtime.block_on(task.join_next()).context("the download is gone")?;
            let Download { body, url, content_type, modified } = ended??;
            Ok(Fetched { body: Body::File(body), url: Some(url), content_type, modified })
        }))
    }
}

impl Http {
    pub(crate) fn new(options: Options, access: &Access, runtime: Handle) -> Self {
        let (client, cache) = (access.client.clone(), access.cache().map(Cache::new));
        Self { client, cache, options, runtime, sites: Mutex::default() }
    }

    pub(crate) fn trust(&self, url: &Url) {
        self.site(url).trust();
    }

    async fn fetch(&self, url: &Url, expected: Expected) -> Result<Download> {
        self.client.check(url)?;
        if self.options.offline {
            let copy = self.cache.as_ref().and_then(|cache| cache.find(url));
            let missing =
                || hinted(anyhow!("it is not in the cache"), "run once without `--offline`");
            return copy.map(|copy| copy.into_download(None, url)).ok_or_else(missing);
        }
        let mut request = self.request(url, expected);
        loop {
            if expected != Expected::Data
                && let Err(error) = self.ask_robots(request.redirects.url()).await
                && (expected == Expected::Page
                    || trommel_error::cause::<Disallowed>(&error).is_some())
            {
                return Err(error);
            }
            if let Some(download) = self.step(&mut request).await? {
                return Ok(download);
            }
            self.client.check(request.redirects.url())?;
        }
    }

    fn request<'a>(&self, asked: &'a Url, expected: Expected) -> Request<'a> {
        let headers = self.headers_for(&self.site(asked));
        let variant = cache::variant(asked, &headers);
        Request { asked, expected, variant, redirects: Redirects::new(asked, headers) }
    }

    pub(crate) fn permit(&self, url: &Url) -> Result<Option<Duration>> {
        if self.options.offline {
            return Ok(None);
        }
        self.runtime.block_on(self.ask_robots(url))?;
        Ok(self.site(url).unannounced_delay())
    }

    async fn ask_robots(&self, url: &Url) -> Result<()> {
        let site = self.site(url);
        let address = url.join("/robots.txt")?;
        let rules = site.rules.get_or_init(|| async {
            let rules = Rules::new(self.download_rules(&address).await);
            site.slow_to(rules.delay());
            rules
        });
        rules.await.check(url)
    }

    async fn download_rules(&self, url: &Url) -> Result<Download> {
        let mut request = self.request(url, Expected::Data);
        loop {
            if let Some(download) = self.step(&mut request).await? {
                return Ok(download);
            }
        }
    }

    /// Downloads what `request` has come to, or moves it on to where that redirects.
    async fn step(&self, request: &mut Request<'_>) -> Result<Option<Download>> {
        let site = self.site(request.redirects.url());
        let _connection = site.connections.acquire().await?;
        let attempts = trommel_net::retry(RETRIES, || async {
            site.wait_turn().await;
            let result = self.attempt(request).await;
            if let Err(Retry::After(pause)) = result.as_ref().map_err(Failure::retry) {
                site.pause(pause);
            }
            result
        });
        let answer = tokio::time::timeout(DEADLINE, attempts).await;
        match answer.or(Err(trommel_net::Error::Timeout(DEADLINE)))?.map_err(Failure::into_error)? {
            Answer::Body(download) => Ok(Some(download)),
            Answer::Redirect(headers) => Ok(request.redirects.follow(&headers).map(|()| None)?),
        }
    }

    async fn attempt(&self, request: &Request<'_>) -> Result<Answer, Failure> {
        let Request { asked, expected, variant, redirects } = request;
        let copy = self.cache.as_ref().and_then(|cache| cache.find(asked));
        let copy = copy.filter(|copy| copy.answers(variant, asked, redirects.url()));
        let conditions = copy.iter().flat_map(CachedResponse::conditions).collect();
        let response = redirects.request(&self.client, conditions, SILENCE_TIMEOUT).await?;
        if response.is_redirect() {
            return Ok(Answer::Redirect(response.headers));
        }
        if response.status == StatusCode::NOT_MODIFIED {
            let unasked =
                trommel_net::Error::Status { status: response.status, retry: Retry::Never };
            let copy = copy.ok_or(unasked)?;
            return Ok(Answer::Body(copy.into_download(Some(&response.url), asked)));
        }
        let cache = self.cache.as_ref().filter(|cache| cache.admits(asked, &response));
        let draft = Draft::new(cache, asked, &response, variant.clone())?;
        save(response, draft.file()?, *expected).await?;
        Ok(Answer::Body(draft.finish(cache, asked)?))
    }

    fn headers_for(&self, site: &Site) -> HeaderMap {
        let is_harmless = |name| [USER_AGENT, ACCEPT_LANGUAGE].contains(name);
        let sent =
            self.options.headers.iter().filter(|(name, _)| site.is_trusted() || is_harmless(*name));
        sent.map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    fn site(&self, url: &Url) -> Arc<Site> {
        let mut sites = self.sites.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(
            sites.entry(url.origin()).or_insert_with(|| Arc::new(Site::new(self.options.delay))),
        )
    }
}

async fn save(mut response: Response, file: File, expected: Expected) -> Result<(), Failure> {
    let mut file = tokio::fs::File::from_std(file);
    let is_html = response
        .headers
        .get(CONTENT_TYPE)
        .is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
    let (mut size, mut limit) = (0, DOWNLOAD_BYTES);
    while let Some(chunk) = response.chunk().await? {
        // Many servers say that of whatever they send.
        let is_markup = expected == Expected::Unknown && chunk.trim_ascii_start().starts_with(b"<");
        if size == 0 && is_html && (expected == Expected::Page || is_markup) {
            limit = PAGE_BYTES;
        }
        size += chunk.len();
        if size > limit {
            return Err(trommel_net::Error::TooLarge { limit: limit as u64 }.into());
        }
        file.write_all(&chunk).await?;
    }
    Ok(file.flush().await?)
}

enum Failure {
    Net(trommel_net::Error),
    Disk(io::Error),
}

impl Failure {
    fn into_error(self) -> Error {
        match self {
            Self::Net(
                error @ trommel_net::Error::Status {
                    status: StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN,
                    ..
                },
            ) => hinted(error.into(), "if it needs a login, pass it with `--header 'NAME: VALUE'`"),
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
