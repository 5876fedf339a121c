//! Downloads to disk: politely, conditionally, and ahead of the reader.

mod attempt;
mod cache;
mod link_header;
mod resume;
mod robots;
mod site;

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tokio::runtime::Handle;
use tokio::task::JoinSet;
use trommel_error::{cause, hinted};
use trommel_net::header::{ACCEPT_LANGUAGE, CONTENT_TYPE, USER_AGENT};
use trommel_net::{Client, Cookies, HeaderMap, HeaderValue, Redirects, Retry, Retryable, Url};

pub(crate) use self::attempt::PAGE_BYTES;
use self::attempt::{Answer, Failure, Request};
pub(crate) use self::cache::Download;
use self::cache::{Cache, Draft};
use self::resume::CrawlMark;
pub use self::robots::Disallowed;
use self::robots::Rules;
pub(crate) use self::site::Site;
use crate::access::Access;
use crate::address::{OffSite, is_same_site, variant_url};
use crate::fetch::{Body, Expected, Fetch, Fetched, Pending};
use crate::render::Render;
use crate::source_ref::Location;

const RETRIES: usize = 2;
/// How long a server may stay silent.
pub(crate) const SILENCE_TIMEOUT: Duration = Duration::from_secs(30);
/// How long one download may take in all, however steadily it trickles.
const DEADLINE: Duration = Duration::from_secs(30 * 60);

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Sent to the sites that the user named.
    pub headers: HeaderMap,
    /// Those that a run starts with.
    pub cookies: Cookies,
    /// The least time between two requests to one host.
    pub delay: Duration,
    /// Answers every request from the cache.
    pub offline: bool,
    /// Pages are as a browser shows them.
    pub render: Option<Render>,
    /// Tells a crawl from any other, so that it can be resumed.
    pub crawl: Option<String>,
}

pub(crate) struct Http {
    pub client: Client,
    pub options: Options,
    pub runtime: Handle,
    cache: Option<Cache>,
    mark: Option<CrawlMark>,
    sites: Mutex<HashMap<url::Origin, Arc<Site>>>,
}

impl Fetch for Arc<Http> {
    fn start(&self, location: &Location, expected: Expected) -> Option<Pending> {
        let (http, url, body) = (self.clone(), location.url()?.clone(), location.body().cloned());
        Some(self.spawn(async move { Ok(http.fetch(&url, body, expected).await?.into()) }))
    }
}

impl From<Download> for Fetched {
    fn from(Download { body, url, content_type, modified, next, .. }: Download) -> Self {
        Self { url: Some(url), content_type, modified, next, ..Body::File(body).into() }
    }
}

impl Http {
    pub(crate) fn new(options: Options, access: &Access, runtime: Handle) -> Self {
        let options = Options { cookies: options.cookies.copy(), ..options };
        let (client, cache) = (access.client.clone(), access.cache().map(Cache::new));
        let crawl = access.cache().zip(options.crawl.as_deref()).filter(|_| !options.offline);
        let mark = crawl.and_then(|(cache, crawl)| CrawlMark::place(cache, crawl).ok());
        Self { client, cache, mark, options, runtime, sites: Mutex::default() }
    }

    pub(crate) fn spawn(
        &self,
        fetch: impl Future<Output = Result<Fetched>> + Send + 'static,
    ) -> Pending {
        // A set, because dropping one cancels its tasks.
        let (mut task, runtime) = (JoinSet::new(), self.runtime.clone());
        task.spawn_on(fetch, &runtime);
        Box::new(move || runtime.block_on(task.join_next()).context("the download is gone")??)
    }

    pub(crate) fn is_resuming(&self) -> bool {
        self.mark.as_ref().is_some_and(|mark| mark.resumes.is_some())
    }

    /// The crawl has ended, and the next one starts afresh.
    pub(crate) fn forget_crawl(&self) {
        self.mark.iter().for_each(CrawlMark::remove);
    }

    /// What the cache has under `key`, if it is to be used without asking the server.
    pub(crate) fn kept(&self, url: &Url, key: &Url) -> Option<Download> {
        let cache = self.cache.as_ref()?;
        let copy = match self.options.offline {
            true => cache.find(key)?,
            false => {
                let since = self.mark.as_ref().inspect(|mark| mark.touch())?.resumes?;
                cache.find(key).filter(|copy| copy.was_used_since(since))?
            }
        };
        Some(copy.into_download(None, url))
    }

    /// Keeps `html`, which the page `asked` has become at `url`, under `key` if it `may_be_kept`.
    pub(crate) fn keep(
        &self,
        [asked, key, url]: [&Url; 3],
        html: &str,
        may_be_kept: bool,
    ) -> Result<Download> {
        let cache = self.cache.as_ref().filter(|_| may_be_kept);
        let headers = [(CONTENT_TYPE, HeaderValue::from_static("text/html"))].into_iter().collect();
        let mut draft = Draft::new(cache, asked, url, &headers, String::new())?;
        // The mark overrules whatever encoding the page once had.
        write!(draft, "\u{feff}{html}")?;
        Ok(draft.finish(cache, key)?)
    }

    /// With a `body`, it is a POST.
    pub(crate) async fn fetch(
        &self,
        url: &Url,
        body: Option<String>,
        expected: Expected,
    ) -> Result<Download> {
        self.client.check(url)?;
        let key = body.as_ref().map_or(url.clone(), |body| variant_url(url, "post", body));
        if let Some(download) = self.kept(url, &key) {
            return Ok(download);
        }
        if self.options.offline {
            return Err(hinted(anyhow!("it is not in the cache"), "run once without `--offline`"));
        }
        let mut request = self.request(url, &key, body, expected);
        loop {
            if expected != Expected::Data
                && let Err(error) = self.ask_robots(request.redirects.url()).await
                && (expected.is_page() || cause::<Disallowed>(&error).is_some())
            {
                return Err(error);
            }
            if let Some(download) = self.step(&mut request).await? {
                return Ok(download);
            }
            if expected == Expected::SitePage && !is_same_site(url, request.redirects.url()) {
                return Err(OffSite.into());
            }
            self.client.check(request.redirects.url())?;
        }
    }

    fn request<'a>(
        &self,
        asked: &'a Url,
        key: &'a Url,
        body: Option<String>,
        expected: Expected,
    ) -> Request<'a> {
        let headers = self.headers_for(self.site(asked).is_trusted());
        let variant = cache::variant(asked, &headers);
        let redirects = Redirects::new(asked, headers, self.options.cookies.clone(), body);
        Request { asked, key, expected, variant, redirects }
    }

    pub(crate) fn permit(&self, url: &Url) -> Result<Option<Duration>> {
        if self.options.offline {
            return Ok(None);
        }
        self.runtime.block_on(self.ask_robots(url))?;
        Ok(self.site(url).unannounced_delay())
    }

    pub(crate) async fn ask_robots(&self, url: &Url) -> Result<()> {
        let site = self.site(url);
        let rules = site.rules.get_or_init(|| async {
            let rules = Rules::new(self.download_rules(url).await);
            site.slow_to(rules.delay());
            rules
        });
        rules.await.check(url)
    }

    async fn download_rules(&self, page: &Url) -> Result<Download> {
        let url = page.join("/robots.txt")?;
        let mut request = self.request(&url, &url, None, Expected::Data);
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
            Answer::Redirect(status, headers) => {
                Ok(request.redirects.follow(status, &headers).map(|()| None)?)
            }
        }
    }

    pub(crate) fn headers_for(&self, is_trusted: bool) -> HeaderMap {
        let is_harmless = |name| [USER_AGENT, ACCEPT_LANGUAGE].contains(name);
        let sent = self.options.headers.iter().filter(|(name, _)| is_trusted || is_harmless(*name));
        sent.map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    pub(crate) fn site(&self, url: &Url) -> Arc<Site> {
        let mut sites = self.sites.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(
            sites.entry(url.origin()).or_insert_with(|| Arc::new(Site::new(self.options.delay))),
        )
    }
}
