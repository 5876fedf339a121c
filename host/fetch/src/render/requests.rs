//! Makes the requests of a page's scripts, as far as they are allowed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tokio::time::Instant;
use trommel_error::{cause, without_credentials};
use trommel_net::header::{ACCEPT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HOST, USER_AGENT};
use trommel_net::{Client, Denied, HeaderMap, HeaderName, StatusCode, Url};

use crate::address::is_same_site;
use crate::http::{Http, PAGE_BYTES, SILENCE_TIMEOUT};

/// What gives a page no text.
const UNWANTED: &[&str] =
    &["Image", "Media", "Font", "Ping", "Prefetch", "Manifest", "CSPViolationReport"];
/// How much of a run's scripts and styles is kept for its next pages.
const KEPT_BYTES: usize = 64 << 20;
const MOST_REQUESTS: usize = 5000;

/// What the pages of a run share.
pub(super) struct Resources {
    /// For the hosts that the user did not name.
    public: Client,
    kept: Mutex<(usize, HashMap<Url, Arc<Reply>>)>,
}

struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    /// In Base64.
    body: String,
}

/// Those of one page.
pub(super) struct Requests<'a> {
    http: &'a Http,
    resources: &'a Resources,
    page: &'a Url,
    /// The user named the page's site, or one that redirects to it.
    is_named: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The content type and bytes of the page, until the browser asks for them.
    document: Option<(String, Vec<u8>)>,
    count: usize,
    /// When each that is under way began, and whether it is for the site's own data.
    open: HashMap<usize, (Instant, bool)>,
    missing: Option<String>,
    warning: Option<String>,
}

impl Resources {
    pub(super) fn new(client: &Client) -> Self {
        Self { public: client.public_only(), kept: Mutex::default() }
    }

    fn kept(&self) -> MutexGuard<'_, (usize, HashMap<Url, Arc<Reply>>)> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'a> Requests<'a> {
    pub(super) fn new(
        http: &'a Http,
        resources: &'a Resources,
        page: &'a Url,
        is_named: bool,
        document: (String, Vec<u8>),
    ) -> Self {
        let state = Mutex::new(State { document: Some(document), ..State::default() });
        Self { http, resources, page, is_named, state }
    }

    pub(super) fn cookies_for_scripts(&self) -> Vec<[String; 3]> {
        self.http.options.cookies.for_scripts(self.page)
    }

    pub(super) fn is_busy(&self) -> bool {
        !self.state().open.is_empty()
    }

    /// Whether the site's own data has been under way for longer than `patience`.
    pub(super) fn is_overdue(&self, patience: Duration) -> bool {
        self.state().open.values().any(|(began, is_data)| *is_data && began.elapsed() > patience)
    }

    pub(super) fn warn(&self, warning: String) {
        self.state().warning.get_or_insert(warning);
    }

    /// A failed request, to end a sentence with.
    pub(super) fn last_refusal(&self) -> String {
        let state = self.state();
        state
            .missing
            .as_ref()
            .or(state.warning.as_ref())
            .map(|it| format!("; {it}"))
            .unwrap_or_default()
    }

    /// What the page may lack, and what else there is to say.
    pub(super) fn into_remarks(self) -> (Vec<String>, Vec<String>) {
        let is_unanswered = self.is_overdue(Duration::from_secs(20));
        let State { missing, warning, .. } = std::mem::take(&mut *self.state());
        let unanswered =
            is_unanswered.then(|| "a request of its scripts was never answered".into());
        (missing.or(unanswered).into_iter().collect(), warning.into_iter().collect())
    }

    /// The method and parameters that answer a `Fetch.requestPaused`.
    pub(super) async fn answer(&self, paused: Value) -> (&'static str, Value) {
        let (id, kind) =
            (&paused["requestId"], paused["resourceType"].as_str().unwrap_or_default());
        let url = paused["request"]["url"].as_str().and_then(|url| Url::parse(url).ok());
        let reply = match url.filter(|_| !UNWANTED.contains(&kind)) {
            Some(url) => self.reply(&url, kind, &paused["request"]).await,
            None => None,
        };
        let Some(Reply { status, headers, body }) = reply.as_deref() else {
            return (
                "Fetch.failRequest",
                json!({ "requestId": id, "errorReason": "BlockedByClient" }),
            );
        };
        let headers = headers.iter().map(|(name, value)| {
            json!({ "name": name.as_str(), "value": String::from_utf8_lossy(value.as_bytes()) })
        });
        let (code, headers) = (status.as_u16(), headers.collect::<Value>());
        let phrase = status.canonical_reason().unwrap_or("Unknown");
        (
            "Fetch.fulfillRequest",
            json!({ "requestId": id, "responseCode": code, "responsePhrase": phrase, "responseHeaders": headers, "body": body }),
        )
    }

    async fn reply(&self, url: &Url, kind: &str, request: &Value) -> Option<Arc<Reply>> {
        let is_data = matches!(kind, "XHR" | "Fetch") && is_same_site(url, self.page);
        let number = {
            let mut state = self.state();
            if let Some((content_type, html)) = state.document.take_if(|_| kind == "Document") {
                let headers = [(CONTENT_TYPE, content_type.parse().ok()?)].into_iter().collect();
                return Some(
                    Reply { status: StatusCode::OK, headers, body: BASE64_STANDARD.encode(html) }
                        .into(),
                );
            }
            state.count += 1;
            let number = state.count;
            state.open.insert(number, (Instant::now(), is_data));
            number
        };
        let reply = match number {
            ..=MOST_REQUESTS => self.send(url, kind, request).await,
            _ => {
                Err(anyhow::anyhow!("the page makes more than {MOST_REQUESTS} requests, the limit"))
            }
        };
        let mut state = self.state();
        state.open.remove(&number);
        let shown = without_credentials(&url[..url::Position::AfterPath]);
        let is_needed = is_data || (kind == "Script" && is_same_site(url, self.page));
        match &reply {
            Ok(reply)
                if is_needed
                    && (reply.status.is_server_error()
                        || reply.status == StatusCode::TOO_MANY_REQUESTS) =>
            {
                state
                    .missing
                    .get_or_insert(format!("its request for `{shown}` got {}", reply.status));
            }
            Err(error) if is_needed || cause::<Denied>(error).is_some() => {
                let remark = if is_needed { &mut state.missing } else { &mut state.warning };
                remark.get_or_insert(format!("its request for `{shown}` failed: {error:#}"));
            }
            _ => {}
        }
        reply.ok()
    }

    async fn send(&self, url: &Url, kind: &str, request: &Value) -> Result<Arc<Reply>> {
        let (site, is_own) = (self.http.site(url), is_same_site(url, self.page));
        // A stranger's page must not act on a site in the user's name, nor reach a private one.
        let is_trusted = self.is_named && (site.is_trusted() || is_own);
        let client = if is_trusted { &self.http.client } else { &self.resources.public };
        client.check(url)?;
        let is_static =
            matches!(kind, "Script" | "Stylesheet") && (is_own && is_trusted || !site.is_trusted());
        if let Some(reply) = self.resources.kept().1.get(url).filter(|_| is_static) {
            return Ok(reply.clone());
        }
        if kind == "Document" && is_own {
            self.http.ask_robots(url).await?;
        }

        let mut headers = HeaderMap::new();
        for (name, value) in request["headers"].as_object().into_iter().flatten() {
            let name: HeaderName = name.parse()?;
            if ![ACCEPT_ENCODING, CONTENT_LENGTH, HOST, USER_AGENT].contains(&name) {
                headers.append(name, value.as_str().unwrap_or_default().parse()?);
            }
        }
        headers.extend(self.http.headers_for(is_own && site.is_trusted()));
        let has_cookies = is_own || trommel_net::share_cookies(url, self.page);
        if has_cookies {
            self.http.options.cookies.attach(url, &mut headers);
        }
        let mut body = Vec::new();
        for entry in request["postDataEntries"].as_array().into_iter().flatten() {
            BASE64_STANDARD.decode_vec(entry["bytes"].as_str().unwrap_or_default(), &mut body)?;
        }
        let method = request["method"].as_str().context("it has no method")?;
        let mut outgoing =
            http::Request::builder().method(method).uri(url.as_str()).body(body.into())?;
        *outgoing.headers_mut() = headers;

        if is_own && !is_static {
            site.wait_turn().await;
        }
        let mut response = client.send(outgoing, SILENCE_TIMEOUT).await?;
        if has_cookies {
            self.http.options.cookies.keep(url, &response.headers);
        }
        let body = BASE64_STANDARD.encode(response.bytes(PAGE_BYTES as u64).await?);
        let reply = Arc::new(Reply { status: response.status, headers: response.headers, body });
        let mut kept = self.resources.kept();
        if is_static && reply.status.is_success() && kept.0 + reply.body.len() <= KEPT_BYTES {
            kept.0 += reply.body.len();
            kept.1.insert(url.clone(), reply.clone());
        }
        Ok(reply)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
