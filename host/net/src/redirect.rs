//! One request on its way through redirects.

use std::time::Duration;

use bytes::Bytes;
use cookie_store::CookieStore;
use http::header::{ACCEPT, ACCEPT_LANGUAGE, COOKIE, LOCATION, SET_COOKIE, USER_AGENT};
use http::{HeaderMap, HeaderName, Method, StatusCode};
use percent_encoding::{CONTROLS, percent_encode};
use url::Url;

use crate::{Client, Error, Response, Retry};

const MAX_REDIRECTS: usize = 10;

/// The headers that follow a redirect to another origin. Any other could be a credential.
const HARMLESS: [HeaderName; 3] = [ACCEPT, ACCEPT_LANGUAGE, USER_AGENT];

/// A GET, and where redirects have led it so far.
pub struct Redirects {
    first: Url,
    url: Url,
    headers: HeaderMap,
    /// Those that the redirects have set.
    cookies: CookieStore,
    count: usize,
}

impl Redirects {
    pub fn new(url: &Url, headers: HeaderMap) -> Self {
        Self {
            first: url.clone(),
            url: url.clone(),
            headers,
            cookies: CookieStore::default(),
            count: 0,
        }
    }

    /// What is to be requested next.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Requests that, with `more` headers. A status other than 2xx or 304 is an error, unless it is
    /// a redirect.
    pub async fn request(
        &self,
        client: &Client,
        more: HeaderMap,
        patience: Duration,
    ) -> Result<Response, Error> {
        let mut headers = self.headers();
        headers.extend(more);
        let response =
            client.hop(Method::GET, self.url.clone(), headers, Bytes::new(), patience).await?;
        let status = response.status;
        if status.is_success() || status == StatusCode::NOT_MODIFIED || response.is_redirect() {
            return Ok(response);
        }
        Err(Error::Status { status, retry: Retry::of(status, &response.headers) })
    }

    /// Moves on to where the headers of a redirect lead.
    pub fn follow(&mut self, redirect: &HeaderMap) -> Result<(), Error> {
        self.count += 1;
        if self.count > MAX_REDIRECTS {
            return Err(Error::TooManyRedirects(MAX_REDIRECTS));
        }
        for cookie in redirect.get_all(SET_COOKIE) {
            // A browser ignores a bad one too.
            let _ = self.cookies.parse(&String::from_utf8_lossy(cookie.as_bytes()), &self.url);
        }
        // Its bytes go back as they came, whatever their encoding.
        let location = redirect.get(LOCATION).map_or(&[][..], |location| location.as_bytes());
        let location = percent_encode(location, CONTROLS).to_string();
        self.url = self.url.join(&location).map_err(|_| Error::NotHttp(location))?;
        Ok(())
    }

    fn headers(&self) -> HeaderMap {
        let is_trusted = same_party(&self.first, &self.url);
        let sent = self.headers.iter().filter(|(name, _)| is_trusted || HARMLESS.contains(name));
        let mut headers: HeaderMap =
            sent.map(|(name, value)| (name.clone(), value.clone())).collect();
        let set: Vec<_> = self.cookies.get_request_values(&self.url).collect();
        let given = headers.get_all(COOKIE).iter().filter_map(|cookies| cookies.to_str().ok());
        let given = given.flat_map(|it| it.split(';')).filter_map(|it| it.trim().split_once('='));
        let kept = given.filter(|(name, _)| set.iter().all(|(newer, _)| newer != name));
        let all: Vec<_> = kept
            .chain(set.iter().copied())
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        if !set.is_empty()
            && let Ok(cookies) = all.join("; ").parse()
        {
            headers.insert(COOKIE, cookies);
        }
        headers
    }
}

impl Response {
    pub fn is_redirect(&self) -> bool {
        let is_move = self.status.is_redirection() && self.status != StatusCode::NOT_MODIFIED;
        is_move && self.headers.contains_key(LOCATION)
    }
}

/// Whether `next` has the origin of `first`, or is its upgrade to https.
fn same_party(first: &Url, next: &Url) -> bool {
    let upgraded = next.scheme() == "https" && first.port().or(next.port()).is_none();
    first.origin() == next.origin() || (upgraded && first.host() == next.host())
}
