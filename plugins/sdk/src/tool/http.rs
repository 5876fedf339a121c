//! Requests to the hosts that `--allow-http` grants.

use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use trommel_text::{Declares, Labels};
use url::{Position, Url};
use wasip2::clocks::monotonic_clock;
use wasip2::http::outgoing_handler;
use wasip2::http::types::{
    ErrorCode, Fields, IncomingResponse, Method, OutgoingBody, OutgoingRequest, Scheme,
};
use wasip2::io::poll::{Pollable, poll};
use wasip2::io::streams::StreamError;

use crate::error::blame_caller;
use crate::{Context as _, Error, Result, bail, ensure};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_REDIRECTS: usize = 10;
const READ_CHUNK: u64 = 1 << 16;

/// Fetches `url`. A status of 400 or more is an error.
#[track_caller]
pub fn get(url: &str) -> Result<Response> {
    Request::new("GET", url).send()?.error_for_status()
}

/// A request with more to it than [`get`] allows.
#[derive(Clone, Debug)]
pub struct Request {
    method: String,
    url: String,
    headers: Vec<(String, Vec<u8>)>,
    body: Vec<u8>,
    timeout: Duration,
}

impl Request {
    /// A request without headers or body, which times out after 20 seconds.
    pub fn new(method: &str, url: &str) -> Self {
        let (method, url) = (method.to_ascii_uppercase(), url.to_owned());
        Self { method, url, headers: Vec::new(), body: Vec::new(), timeout: DEFAULT_TIMEOUT }
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_ascii_lowercase(), value.into()));
        self
    }

    /// Sets the body.
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    /// Sets the body to `value` as JSON.
    #[track_caller]
    pub fn json(self, value: &impl Serialize) -> Self {
        let body = crate::json::to_value(value).to_string();
        self.header("content-type", "application/json").body(body)
    }

    /// Limits the whole exchange, with its redirects and the response's body.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sends the request and follows redirects. Any status is a response.
    #[track_caller]
    pub fn send(self) -> Result<Response> {
        blame_caller(self.follow_redirects())
    }

    fn follow_redirects(mut self) -> Result<Response> {
        let mut url =
            Url::parse(&self.url).with_context(|| format!("`{}` is not a URL", self.url))?;
        let deadline = Deadline::after(self.timeout);
        for _ in 0..=MAX_REDIRECTS {
            let response = self
                .exchange(&url, &deadline)
                .with_context(|| format!("the request to `{url}` failed"))?;
            let (301..=303 | 307 | 308, Some(location)) =
                (response.status, response.header("location"))
            else {
                return Ok(response);
            };
            let target = url.join(location).context("the server redirects to an invalid URL")?;
            if response.status <= 303 && self.method != "HEAD" {
                (self.method, self.body) = ("GET".to_owned(), Vec::new());
            }
            // Any header may hold a credential that was meant for the first host.
            if target.origin() != url.origin() {
                self.headers.retain(|(name, _)| name == "accept" || name == "content-type");
            }
            url = target;
        }
        bail!("`{}` redirects more than {MAX_REDIRECTS} times", self.url)
    }

    fn exchange(&self, url: &Url, deadline: &Deadline) -> Result<Response> {
        let request = self.head(url)?;
        let body = request.body().ok().context("the body is in use")?;
        let pending = outgoing_handler::handle(request, None).map_err(explain)?;
        let sent = send_body(body, &self.body, deadline);
        deadline.wait_for(pending.subscribe())?;
        let response = pending.get().and_then(Result::ok).context("there is no response")?;
        // A refusal explains a body that could not be sent better than the stream's error does.
        let response = response.map_err(explain)?;
        if response.status() < 300 {
            sent?;
        }
        let text =
            |(name, value): (String, Vec<u8>)| (name, String::from_utf8_lossy(&value).into());
        Ok(Response {
            url: url.to_string(),
            status: response.status(),
            headers: response.headers().entries().into_iter().map(text).collect(),
            body: receive_body(&response, deadline)?,
        })
    }

    fn head(&self, url: &Url) -> Result<OutgoingRequest> {
        let scheme = match url.scheme() {
            "http" => Scheme::Http,
            "https" => Scheme::Https,
            _ => bail!("the URL must start with `http://` or `https://`"),
        };
        let headers = Fields::from_list(&self.headers).context("a header is not allowed")?;
        if !self.body.is_empty() {
            headers.set("content-length", &[self.body.len().to_string().into()])?;
        }
        let request = OutgoingRequest::new(headers);
        let method = Method::Other(self.method.clone());
        request.set_method(&method).ok().context("the method is invalid")?;
        request
            .set_scheme(Some(&scheme))
            .and(request.set_authority(Some(&url[Position::BeforeHost..Position::AfterPort])))
            .and(
                request.set_path_with_query(Some(&url[Position::BeforePath..Position::AfterQuery])),
            )
            .ok()
            .context("the URL is invalid")?;
        Ok(request)
    }
}

fn send_body(body: OutgoingBody, mut bytes: &[u8], deadline: &Deadline) -> Result<()> {
    let stream = body.write().ok().context("the body is in use")?;
    while !bytes.is_empty() {
        deadline.wait_for(stream.subscribe())?;
        let (chunk, rest) = bytes.split_at(bytes.len().min(stream.check_write()? as usize));
        stream.write(chunk)?;
        bytes = rest;
    }
    drop(stream);
    OutgoingBody::finish(body, None).map_err(explain)
}

fn receive_body(response: &IncomingResponse, deadline: &Deadline) -> Result<Vec<u8>> {
    let body = response.consume().ok().context("the body is in use")?;
    let stream = body.stream().ok().context("the body is in use")?;
    let mut bytes = Vec::new();
    loop {
        deadline.wait_for(stream.subscribe())?;
        match stream.read(READ_CHUNK) {
            Ok(chunk) => bytes.extend(chunk),
            Err(StreamError::Closed) => return Ok(bytes),
            Err(StreamError::LastOperationFailed(error)) => {
                let code = wasip2::http::types::http_error_code(&error);
                return Err(code.map_or_else(|| Error::msg(error.to_debug_string()), explain));
            }
        }
    }
}

struct Deadline {
    timeout: Duration,
    passed: Pollable,
}

impl Deadline {
    fn after(timeout: Duration) -> Self {
        let nanoseconds = timeout.as_nanos().try_into().unwrap_or(u64::MAX);
        Self { timeout, passed: monotonic_clock::subscribe_duration(nanoseconds) }
    }

    fn wait_for(&self, event: Pollable) -> Result<()> {
        let ready = poll(&[&self.passed, &event]);
        ensure!(!ready.contains(&0), "timed out after {:?}", self.timeout);
        Ok(())
    }
}

fn explain(code: ErrorCode) -> Error {
    Error::msg(match code {
        ErrorCode::InternalError(Some(text)) => text,
        ErrorCode::HttpRequestDenied => "it was denied".to_owned(),
        ErrorCode::ConnectionRefused => "the connection was refused".to_owned(),
        ErrorCode::DnsError(_) => "the host was not found".to_owned(),
        ErrorCode::HttpResponseBodySize(_) => "the response is too large".to_owned(),
        ErrorCode::DnsTimeout
        | ErrorCode::ConnectionTimeout
        | ErrorCode::ConnectionReadTimeout
        | ErrorCode::HttpResponseTimeout => "timed out".to_owned(),
        other => other.to_string().replace("ErrorCode::", ""),
    })
}

/// A response that has been read to its end.
#[derive(Clone, Debug)]
pub struct Response {
    url: String,
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

impl Response {
    /// Where it came from, after redirects.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The status code.
    pub fn status(&self) -> u16 {
        self.status
    }

    /// The first header called `name`.
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// The body.
    pub fn bytes(&self) -> &[u8] {
        &self.body
    }

    /// The body as text, in the encoding that it or `Content-Type` names, or else UTF-8.
    pub fn text(&self) -> String {
        let content_type = self.header("content-type");
        let is_page = content_type.is_none_or(|it| it.to_ascii_lowercase().contains("html"));
        let declares = if is_page { Declares::AsPage } else { Declares::AtStart };
        Labels { stated: None, content_type }.decode(&self.body, declares).text.into_owned()
    }

    /// The body as JSON.
    #[track_caller]
    pub fn json(&self) -> Result<Value> {
        serde_json::from_str(&self.text()).context("the response is not JSON")
    }

    /// Turns a status of 400 or more into an error.
    #[track_caller]
    pub fn error_for_status(self) -> Result<Self> {
        ensure!(self.status < 400, "`{}` answered with HTTP status {}", self.url, self.status);
        Ok(self)
    }
}
