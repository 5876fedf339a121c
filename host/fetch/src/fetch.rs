use std::fs::File;
use std::io::Read;
use std::time::SystemTime;

use anyhow::Result;
use url::Url;

use crate::source_ref::Location;

/// Gets the bytes at one kind of location.
///
/// `start` is called in source order and ahead of the reader, so it must not block, and must hold
/// nothing scarce until the result is waited for. Dropping the result abandons the work. A fetcher
/// enforces its own part of the run's access, and leaves it to the caller to name the source in
/// an error.
pub trait Fetch: Send + Sync {
    /// `None` if `location` is of another kind.
    fn start(&self, location: &Location, expected: Expected) -> Option<Pending>;
}

/// A fetch under way. Calling it blocks until the first bytes can be read.
pub type Pending = Box<dyn FnOnce() -> Result<Fetched> + Send>;

/// What a location is expected to hold, as robots.txt binds crawlers of pages but not feed readers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expected {
    Page,
    /// One that may not redirect to another site.
    SitePage,
    /// It is left alone if robots.txt forbids it, but fetched if robots.txt cannot be read.
    Unknown,
    Data,
}

impl Expected {
    pub(crate) fn is_page(self) -> bool {
        matches!(self, Self::Page | Self::SitePage)
    }
}

pub struct Fetched {
    pub body: Body,
    /// After redirects, and without a user or password.
    pub url: Option<Url>,
    pub content_type: Option<String>,
    /// When its bytes last changed, if that is known.
    pub modified: Option<SystemTime>,
    /// The link to a next page that came beside it.
    pub next: Option<String>,
    /// Sentences about what it may lack, and about what else happened.
    pub missing: Vec<String>,
    pub warnings: Vec<String>,
}

pub enum Body {
    /// From its cursor on.
    File(File),
    Pipe(Box<dyn Read + Send>),
}

impl From<Body> for Fetched {
    fn from(body: Body) -> Self {
        let (missing, warnings) = Default::default();
        Self { body, url: None, content_type: None, modified: None, next: None, missing, warnings }
    }
}
