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
use trommel_net::header::{ACCEPT_LANGUAGE, USER_AGENT};
use trommel_net::{Client, HeaderMap, Response, Retry, Retryable, StatusCode, Url};

use self::cache::{Cache, CachedResponse, Download, Draft};
pub use self::robots::Disallowed;
use self::robots::Rules;
use self::site::Site;
use crate::access::Access;
use crate::fetch::{Body, Expected, Fetch, Fetched, Pending};
use crate::source_ref::Location;

/// One response, which is kept on disk.
const DOWNLOAD_BYTES: usize = 1 << 30;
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
        if expected != Expected::Data
            && let Err(error) = self.ask_robots(url).await
            && (expected == Expected::Page || trommel_error::cause::<Disallowed>(&error).is_some())
        {
            return Err(error);
        }
        self.download(url).await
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
            let rules = Rules::new(self.download(&address).await);
            site.slow_to(rules.delay());
            rules
        });
        rules.await.check(url)
    }

    async fn download(&self, url: &Url) -> Result<Download> {
        let site = self.site(url);
        let _connection = site.connections.acquire().await?;
        let attempts = trommel_net::retry(RETRIES, || async {
            site.wait_turn().await;
            let result = self.attempt(url, &site).await;
            if let Err(Retry::After(pause)) = result.as_ref().map_err(Failure::retry) {
                site.pause(pause);
            }
            result
        });
        match tokio::time::timeout(DEADLINE, attempts).await {
            Ok(result) => result.map_err(Failure::into_error),
            Err(_) => Err(trommel_net::Error::Timeout(DEADLINE).into()),
        }
    }

    async fn attempt(&self, url: &Url, site: &Site) -> Result<Download, Failure> {
        let mut headers = self.headers_for(site);
        let variant = cache::variant(url, &headers);
        let copy = self.cache.as_ref().and_then(|cache| cache.find(url));
        let copy = copy.filter(|copy| copy.is_variant(&variant));
        headers.extend(copy.iter().flat_map(CachedResponse::conditions));

        let options = trommel_net::Options {
            headers,
            timeout: SILENCE_TIMEOUT,
            retries: 0,
            ..Default::default()
        };
        let response = self.client.stream(url, &options).await?;
        if response.status == StatusCode::NOT_MODIFIED {
            let unasked =
                trommel_net::Error::Status { status: response.status, retry: Retry::Never };
            return copy
                .map(|copy| copy.into_download(Some(&response.url), url))
                .ok_or(unasked.into());
        }
        let draft = Draft::new(self.cache.as_ref(), url, &response, variant)?;
        save(response, draft.file()?).await?;
        Ok(draft.finish(self.cache.as_ref(), url)?)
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

async fn save(mut response: Response, file: File) -> Result<(), Failure> {
    let mut file = tokio::fs::File::from_std(file);
    let mut size = 0;
    while let Some(chunk) = response.chunk().await? {
        size += chunk.len();
        if size > DOWNLOAD_BYTES {
            return Err(trommel_net::Error::TooLarge { limit: DOWNLOAD_BYTES as u64 }.into());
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
