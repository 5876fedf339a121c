//! Pages as the installed Chromium shows them.
//!
//! The [`browser`] has no network of its own. A page is fetched as any other is, and handed to a
//! [`tab`], whose [`requests`] trommel then makes or refuses.

mod browser;
mod connection;
mod requests;
mod steps;
mod tab;

use std::io::Read;
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::{Mutex, Semaphore};
use trommel_net::Url;

use self::browser::Browser;
pub use self::browser::find_browser;
use self::requests::{Requests, Resources};
use self::tab::Tab;
use crate::address::{OffSite, is_same_site, variant_url};
use crate::fetch::{Expected, Fetch, Fetched, Pending};
use crate::http::Http;
use crate::source_ref::Location;

const TABS: usize = 4;

/// What to do in a page before it is taken.
#[derive(Clone, Debug, Default)]
pub struct Render {
    /// A CSS selector for what must be there.
    pub wait: Option<String>,
    /// One for what to click until nothing new comes.
    pub click: Option<String>,
    /// Whether to scroll down until nothing new comes.
    pub scroll: bool,
}

pub(crate) struct Renderer {
    http: Arc<Http>,
    render: Render,
    /// Started for the first page that is not in the cache, and again if it has crashed.
    browser: Mutex<Option<Arc<Browser>>>,
    tabs: Semaphore,
    resources: Resources,
}

impl Fetch for Arc<Renderer> {
    fn start(&self, location: &Location, expected: Expected) -> Option<Pending> {
        let url = location.url().filter(|_| expected != Expected::Data)?.clone();
        let (renderer, body) = (self.clone(), location.body().cloned());
        Some(self.http.spawn(async move { renderer.fetch(&url, body, expected).await }))
    }
}

impl Renderer {
    pub(crate) fn new(http: Arc<Http>, render: Render) -> Self {
        let resources = Resources::new(&http.client);
        Self { http, render, browser: Mutex::default(), tabs: Semaphore::new(TABS), resources }
    }

    async fn fetch(&self, url: &Url, body: Option<String>, expected: Expected) -> Result<Fetched> {
        self.http.client.check(url)?;
        let Render { wait, click, scroll } = &self.render;
        let variant = serde_json::json!([wait, click, scroll, body, url.fragment()]);
        let key = variant_url(url, "render", &variant.to_string());
        if let Some(download) = self.http.kept(url, &key) {
            return Ok(download.into());
        }
        let mut download = self.http.fetch(url, body, expected).await?;
        let Some(content_type) = download.content_type.take_if(|it| it.contains("html")) else {
            return Ok(download.into());
        };
        if self.http.options.offline {
            let error =
                anyhow::anyhow!("it is not in the cache as a browser shows it with these flags");
            return Err(trommel_error::hinted(error, "run once without `--offline`"));
        }

        let _tab = self.tabs.acquire().await?;
        let mut html = Vec::new();
        download.body.read_to_end(&mut html)?;
        let (browser, warning) = self.browser().await?;
        let page = (content_type, html);
        let is_named = self.http.site(url).is_trusted() && is_same_site(url, &download.url);
        let requests = Requests::new(&self.http, &self.resources, &download.url, is_named, page);
        let mut address = download.url.clone();
        address.set_fragment(download.url.fragment().or(url.fragment()));
        let shown = Tab::open(&browser).await?.show(&address, &self.render, &requests).await?;
        if expected == Expected::SitePage && !is_same_site(url, &shown.url) {
            return Err(OffSite.into());
        }
        let (mut missing, mut warnings) = requests.into_remarks();
        missing.extend(shown.missing);
        warnings.extend(warning);
        // One that lacks something must not pass for whole when it is read again.
        let may_be_kept = download.is_kept && missing.is_empty();
        let rendered = self.http.keep([url, &key, &shown.url], &shown.html, may_be_kept)?;
        Ok(Fetched { next: download.next, missing, warnings, ..rendered.into() })
    }

    /// With a warning if it has just started, and without its own sandbox.
    async fn browser(&self) -> Result<(Arc<Browser>, Option<String>)> {
        let mut running = self.browser.lock().await;
        if let Some(browser) = running.as_ref().filter(|it| it.connection.is_open()) {
            return Ok((browser.clone(), None));
        }
        let (browser, warning) = Browser::start().await?;
        Ok((running.insert(browser.into()).clone(), warning))
    }

    /// Blocks until the browser is gone.
    pub(crate) fn close(&self) {
        self.tabs.close();
        self.http.runtime.block_on(async {
            if let Some(browser) = self.browser.lock().await.take() {
                browser.close().await;
            }
        });
    }
}
