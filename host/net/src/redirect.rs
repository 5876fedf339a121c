//! One request on its way through redirects.

use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, ACCEPT_LANGUAGE, CONTENT_TYPE, LOCATION, USER_AGENT};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use percent_encoding::{CONTROLS, percent_encode};
use url::Url;

use crate::{Client, Cookies, Error, Response, Retry};

const MAX_REDIRECTS: usize = 10;

/// The headers that follow a redirect to another origin. Any other could be a credential.
const HARMLESS: [HeaderName; 3] = [ACCEPT, ACCEPT_LANGUAGE, USER_AGENT];

/// A GET or POST, and where redirects have led it so far.
pub struct Redirects {
    first: Url,
    url: Url,
    headers: HeaderMap,
    cookies: Cookies,
    body: Option<String>,
    count: usize,
}

impl Redirects {
    /// With a `body`, it is a POST.
    pub fn new(url: &Url, headers: HeaderMap, cookies: Cookies, body: Option<String>) -> Self {
        Self { first: url.clone(), url: url.clone(), headers, cookies, body, count: 0 }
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
        let method = if self.body.is_some() { Method::POST } else { Method::GET };
        let body = self.body.clone().map(Bytes::from).unwrap_or_default();
        let response = client.hop(method, self.url.clone(), headers, body, patience).await?;
        self.cookies.keep(&self.url, &response.headers);
        let status = response.status;
        if status.is_success() || status == StatusCode::NOT_MODIFIED || response.is_redirect() {
            return Ok(response);
        }
        Err(Error::Status { status, retry: Retry::of(status, &response.headers) })
    }

    /// Moves on to where the headers of a redirect lead.
    pub fn follow(&mut self, status: StatusCode, redirect: &HeaderMap) -> Result<(), Error> {
        self.count += 1;
        if self.count > MAX_REDIRECTS {
            return Err(Error::TooManyRedirects(MAX_REDIRECTS));
        }
        // Its bytes go back as they came, whatever their encoding.
        let location = redirect.get(LOCATION).map_or(&[][..], |location| location.as_bytes());
        let location = percent_encode(location, CONTROLS).to_string();
        self.url = self.url.join(&location).map_err(|_| Error::NotHttp(location))?;
        // A body may hold a password.
        let repeats = matches!(status.as_u16(), 307 | 308) && same_party(&self.first, &self.url);
        self.body.take_if(|_| !repeats);
        Ok(())
    }

    fn headers(&self) -> HeaderMap {
        let is_trusted = same_party(&self.first, &self.url);
        let sent = self.headers.iter().filter(|(name, _)| is_trusted || HARMLESS.contains(name));
        let mut headers: HeaderMap =
            sent.map(|(name, value)| (name.clone(), value.clone())).collect();
        self.cookies.attach(&self.url, &mut headers);
        if let Some(body) = &self.body {
            let is_json = body.trim_start().starts_with(['{', '[']);
            let usual =
                if is_json { "application/json" } else { "application/x-www-form-urlencoded" };
            headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static(usual));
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
