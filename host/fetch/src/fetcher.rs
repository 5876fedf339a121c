use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::runtime::Handle;
use url::Url;

use crate::access::Access;
use crate::fetch::{Expected, Fetch, Pending};
use crate::http::{Http, Options};
use crate::local::{Files, Stdin};
use crate::render::Renderer;
use crate::source_ref::SourceRef;

/// Every [`Fetch`] of one run. It blocks, so it belongs on a thread outside the runtime.
pub struct Fetcher {
    kinds: Vec<Box<dyn Fetch>>,
    http: Arc<Http>,
    renderer: Option<Arc<Renderer>>,
}

impl Fetcher {
    pub fn new(options: Options, access: &Access, runtime: Handle) -> Self {
        let http = Arc::new(Http::new(options, access, runtime));
        let stdin = Stdin { is_granted: access.is_everything() };
        let renderer =
            http.options.render.clone().map(|it| Arc::new(Renderer::new(http.clone(), it)));
        let mut kinds: Vec<Box<dyn Fetch>> = vec![Box::new(Files(access.clone())), Box::new(stdin)];
        kinds.extend(renderer.clone().map(|renderer| Box::new(renderer) as _));
        kinds.push(Box::new(http.clone()));
        Self { kinds, http, renderer }
    }

    /// Whether pages that a stopped crawl has fetched are taken from the cache.
    pub fn is_resuming(&self) -> bool {
        self.http.is_resuming()
    }

    /// Ends any browser. Unless the run `is_whole`, the next one resumes its crawl.
    pub fn close(&self, is_whole: bool) {
        self.renderer.iter().for_each(|renderer| renderer.close());
        if is_whole {
            self.http.forget_crawl();
        }
    }

    pub fn start(&self, source: &SourceRef, expected: Expected) -> Pending {
        let started = self.kinds.iter().find_map(|kind| kind.start(&source.location, expected));
        started.expect("every kind of location has a fetcher")
    }

    /// Lets the user's headers, which may be credentials, go to the site of `url`.
    pub fn trust(&self, url: &Url) {
        self.http.site(url).trust();
    }

    /// Fails unless the site lets trommel read the page `url`. Gives a delay that the site asks
    /// for, the first time that it lengthens the user's.
    pub fn permit(&self, url: &Url) -> Result<Option<Duration>> {
        self.http.permit(url)
    }
}
