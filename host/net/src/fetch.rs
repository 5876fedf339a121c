//! GET as a user means it: redirects are followed and passing failures retried.

use std::time::Duration;

use bytes::Bytes;
use http::header::{
    ACCEPT, ACCEPT_LANGUAGE, IF_MODIFIED_SINCE, IF_NONE_MATCH, LOCATION, USER_AGENT,
};
use http::{HeaderMap, HeaderName, Method, StatusCode};
use url::Url;

use crate::error::within;
use crate::{Client, Error, Response, Retry, retry};

const MAX_REDIRECTS: usize = 10;

/// The headers that follow a redirect to another origin. Any other could be a credential.
const HARMLESS: [HeaderName; 5] =
    [ACCEPT, ACCEPT_LANGUAGE, IF_MODIFIED_SINCE, IF_NONE_MATCH, USER_AGENT];

/// How to fetch.
#[derive(Clone, Debug)]
pub struct Options {
    pub headers: HeaderMap,
    /// For each try of [`Client::get`] as a whole; for each silence in [`Client::stream`].
    pub timeout: Duration,
    /// The most that [`Client::get`] reads, counted after decompression.
    pub max_bytes: u64,
    pub retries: usize,
}

impl Default for Options {
    fn default() -> Self {
        let timeout = Duration::from_secs(60);
        Self { headers: HeaderMap::new(), timeout, max_bytes: 64 << 20, retries: 2 }
    }
}

/// A whole response, with a status of 2xx or 304.
#[derive(Clone, Debug)]
pub struct Fetched {
    /// The URL that answered, after any redirects.
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Client {
    /// Fetches `url` whole. A status other than 2xx or 304 is an error.
    pub async fn get(&self, url: &Url, options: &Options) -> Result<Fetched, Error> {
        let attempt = || async {
            let mut response = self.follow(url, options).await?;
            let body = response.bytes(options.max_bytes).await?;
            Ok(Fetched {
                url: response.url,
                status: response.status,
                headers: response.headers,
                body,
            })
        };
        retry(options.retries, || within(options.timeout, attempt())).await
    }

    /// Like [`Client::get`], but leaves the body to be read: uncapped, and not retried if cut short.
    pub async fn stream(&self, url: &Url, options: &Options) -> Result<Response, Error> {
        retry(options.retries, || self.follow(url, options)).await
    }

    async fn follow(&self, first: &Url, options: &Options) -> Result<Response, Error> {
        let mut url = first.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut headers = options.headers.clone();
            if !same_party(first, &url) {
                headers = (options.headers.iter())
                    .filter(|(name, _)| HARMLESS.contains(name))
                    .map(|(name, value)| (name.clone(), value.clone()))
                    .collect();
            }
            let response =
                self.hop(Method::GET, url.clone(), headers, Bytes::new(), options.timeout).await?;
            let status = response.status;
            if status.is_success() || status == StatusCode::NOT_MODIFIED {
                return Ok(response);
            }
            let Some(location) = response.headers.get(LOCATION).filter(|_| status.is_redirection())
            else {
                return Err(Error::Status { status, retry: Retry::of(status, &response.headers) });
            };
            let location = String::from_utf8_lossy(location.as_bytes());
            url = url.join(&location).map_err(|_| Error::NotHttp(location.into_owned()))?;
        }
        Err(Error::TooManyRedirects(MAX_REDIRECTS))
    }
}

/// Whether `next` has the origin of `first`, or is its upgrade to https.
fn same_party(first: &Url, next: &Url) -> bool {
    let upgraded = next.scheme() == "https" && first.port().or(next.port()).is_none();
    first.origin() == next.origin() || (upgraded && first.host() == next.host())
}
