//! GET as a user means it: redirects are followed and passing failures retried.

use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use url::Url;

use crate::error::within;
use crate::{Client, Error, Redirects, Response, retry};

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
        let mut redirects =
            Redirects::new(first, options.headers.clone(), Default::default(), None);
        loop {
            let response = redirects.request(self, HeaderMap::new(), options.timeout).await?;
            if !response.is_redirect() {
                return Ok(response);
            }
            redirects.follow(response.status, &response.headers)?;
        }
    }
}
