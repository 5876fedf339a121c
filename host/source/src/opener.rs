//! From a source's name to a document.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use anyhow::{Context, Result};
use encoding_rs::Encoding;
use trommel_error::{cause, hinted};
use trommel_fetch::{
    Access, Body, Disallowed, Expected, Fetched, Fetcher, Pending, Prefetch, Source, SourceRef,
};
use trommel_read::{
    BatchSender, Document, Gap, Kind, LinkedPages, Stream, by_extension, readable_page,
};
use url::{Position, Url};

use crate::link::Referrer;

const MOST_REFRESHES: usize = 5;

pub(crate) struct Opener {
    pub access: Access,
    pub fetcher: Fetcher,
    pub encoding: Option<&'static Encoding>,
    pub bytes_read: Arc<AtomicU64>,
    pub warnings: BatchSender,
    pub fetches_left: Cell<u64>,
}

#[derive(Debug, thiserror::Error)]
#[error("it redirects to a login page, `{0}`")]
pub(crate) struct SentToLogin(String);

impl Opener {
    /// Marks the sites of `sources` as named by the user.
    pub(crate) fn trust(&self, sources: &[Source]) {
        for url in sources.iter().filter_map(|source| source.source_ref()?.url()) {
            self.fetcher.trust(url);
        }
    }

    pub(crate) fn fetch(&self, source: &SourceRef, expected: Expected) -> Pending {
        self.fetches_left.update(|left| left.saturating_sub(1));
        self.fetcher.start(source, if source.is_confined { Expected::SitePage } else { expected })
    }

    /// Whether a trial has fetched all that it may.
    pub(crate) fn is_spent(&self) -> bool {
        self.fetches_left.get() == 0
    }

    /// Starts fetching `source` for a run of this `kind`, if that is known yet.
    pub(crate) fn start(&self, source: &Source, kind: Option<Kind>) -> Option<Pending> {
        match source {
            Source::Single(single) => Some(self.fetch(single, expected(single, kind))),
            Source::List(list) => Some(self.fetch(list, Expected::Data)),
            Source::Group(_) | Source::Broken { .. } => None,
        }
    }

    /// A page that only sends a browser on is followed as a redirect is.
    pub(crate) fn open(&self, source: &SourceRef, pending: Pending) -> Result<Document<'static>> {
        let mut document = self.document(source, pending()?, &self.bytes_read)?;
        for _ in 0..MOST_REFRESHES {
            let Some(url) = document.url.as_ref() else { break };
            let Some(target) = document.refresh().and_then(|link| link.resolve(Some(url))) else {
                break;
            };
            let from = Referrer { source, url: Some(url), confines: source.is_confined };
            let target = from.link("", Some(target))?;
            let fetched = self.fetch(&target, Expected::Unknown)();
            let fetched = fetched.with_context(|| format!("it redirects to `{}`", target.name))?;
            document = self.document(source, fetched, &self.bytes_read)?;
        }
        Ok(document)
    }

    /// Opens `source` only to see what it is, which is no progress.
    pub(crate) fn peek(&self, source: &SourceRef) -> Result<Document<'static>> {
        self.document(source, self.fetcher.start(source, Expected::Data)()?, &Arc::default())
    }

    /// Fetches again what was held back as a possible page, if the run has turned out to be about
    /// another `kind`.
    pub(crate) fn open_as(
        &self,
        source: &SourceRef,
        pending: Pending,
        kind: Option<Kind>,
    ) -> Result<Document<'static>> {
        match (self.open(source, pending), kind) {
            (Err(error), None) if cause::<Disallowed>(&error).is_some() => {
                Err(hinted(error, "if it is not a page, say what it is with `--as`"))
            }
            (Err(error), Some(kind))
                if !kind.is_page() && cause::<Disallowed>(&error).is_some() =>
            {
                self.open(source, self.fetcher.start(source, Expected::Data))
            }
            (document, _) => document,
        }
    }

    /// Checks robots.txt once more, as only now is it certain that this is a page, and whose.
    pub(crate) fn permit(&self, page: &Document<'_>) -> Result<()> {
        if let Some(url) = &page.url
            && let Some(delay) = self.fetcher.permit(url)?
        {
            let site = url.origin().ascii_serialization();
            self.warnings
                .warn(format!("the robots.txt of `{site}` asks for {delay:?} between pages"));
        }
        Ok(())
    }

    fn document(
        &self,
        source: &SourceRef,
        Fetched { body, url, content_type, modified, next, missing, warnings }: Fetched,
        bytes_read: &Arc<AtomicU64>,
    ) -> Result<Document<'static>> {
        if let Some((asked, login)) = source.url().zip(url.as_ref())
            && is_sent_to_login(asked, login)
        {
            let error = SentToLogin(login[..Position::AfterPath].into()).into();
            return Err(hinted(
                error,
                "pass a fresh login with `--header 'NAME: VALUE'` or `--cookies FILE`",
            ));
        }
        let name = &source.name;
        for warning in missing.iter().map(|it| format!("`{name}`: {it}")) {
            self.warnings.report_gap(Gap { warning, summary: "a page that may be incomplete" });
        }
        warnings.iter().for_each(|warning| self.warnings.warn(format!("`{name}`: {warning}")));
        let document = Document {
            name: source.name.clone(),
            id: self.access.id(source),
            extension: source.extension(),
            url,
            content_type,
            modified,
            encoding: self.encoding,
            is_converted: false,
            listing: source.listing.clone(),
            next,
            stream: match body {
                Body::File(file) => Stream::of_file(file, bytes_read)?,
                Body::Pipe(pipe) => Stream::of_pipe(pipe, bytes_read)?,
            },
        };
        document.read_head()
    }
}

impl LinkedPages for Opener {
    fn pages(&self, urls: Vec<String>) -> Box<dyn Iterator<Item = Result<String>> + '_> {
        let mut links = Prefetch::new(urls);
        let start = |url: String| {
            SourceRef::link(&url, None)
                .map(|link| (self.fetcher.start(&link, Expected::Page), link))
        };
        Box::new(std::iter::from_fn(move || links.next(u64::MAX, start)).map(|started| {
            let (pending, link) = started?;
            let page = self.open(&link, pending)?;
            page.shape(false)?;
            self.permit(&page)?;
            readable_page(page)
        }))
    }
}

/// Whether a request for `asked` that was answered from `reached` was sent to a login form.
fn is_sent_to_login(asked: &Url, reached: &Url) -> bool {
    const NAMES: &[&str] =
        &["login", "logon", "signin", "signon", "wplogin", "servicelogin", "sso", "anmelden"];
    const WAYS_BACK: &[&str] = &["next", "returnurl", "returnto", "redirectto", "continue"];
    let is_among =
        |word: &str, names: &[&str]| names.contains(&&*word.to_lowercase().replace(['-', '_'], ""));
    let is_login = |url: &Url| {
        let parts = url.domain().into_iter().chain(url.path().split('/'));
        parts.filter_map(|part| part.split(['.', ';']).next()).any(|word| is_among(word, NAMES))
    };
    let leads_back = |(name, value): (Cow<'_, str>, Cow<'_, str>)| {
        is_among(&name, WAYS_BACK) && value.contains(asked.path()) && asked.path() != reached.path()
    };
    !is_login(asked) && (is_login(reached) || reached.query_pairs().any(leads_back))
}

fn expected(source: &SourceRef, kind: Option<Kind>) -> Expected {
    let is_named_as_data = || {
        let path = source.url().map_or("", |url| url.path()).trim_end_matches('/');
        by_extension(&source.extension()).is_some_and(|kind| !kind.is_page())
            || ["/feed", "/rss", "/atom"].iter().any(|end| path.ends_with(end))
    };
    match kind {
        _ if source.listing.is_some() => Expected::Page,
        Some(kind) if kind.is_page() => Expected::Page,
        None if !is_named_as_data() => Expected::Unknown,
        _ => Expected::Data,
    }
}
