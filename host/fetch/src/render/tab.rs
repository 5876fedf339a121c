//! One page in the browser, from its address to its HTML.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};
use trommel_error::{clip, hinted};
use trommel_net::Url;

use super::Render;
use super::browser::Browser;
use super::requests::Requests;
use super::steps::Steps;
use crate::http::PAGE_BYTES;

const SCRIPT: &str = include_str!("page.js");
pub(super) const POLL: Duration = Duration::from_millis(100);
/// A page has settled when it has neither changed nor waited for a request for this long.
const QUIET: Duration = Duration::from_millis(400);
/// The same for one that shows next to nothing, or nothing new, as a timer may be about to fill it.
const QUIET_IF_EMPTY: Duration = Duration::from_millis(2000);
/// A page that is still changing after this long has a clock or a ticker.
const RESTLESS: Duration = Duration::from_secs(10);
/// For loading, for what is awaited to appear, and for each question.
const TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Tab<'a> {
    browser: &'a Browser,
    target: Value,
    session: String,
}

pub(super) struct Shown {
    pub url: Url,
    pub html: String,
    /// What it may lack.
    pub missing: Vec<String>,
}

#[derive(Default, Deserialize, PartialEq)]
pub(super) struct Look {
    is_loaded: bool,
    is_awaited: bool,
    pub elements: usize,
    pub lines: Vec<i32>,
}

impl<'a> Tab<'a> {
    pub(super) async fn open(browser: &'a Browser) -> Result<Self> {
        let call = async |method, parameters| {
            timeout(TIMEOUT, browser.connection.call(None, method, parameters)).await?
        };
        let created =
            call("Target.createTarget", json!({ "url": "about:blank", "newWindow": true }));
        let mut tab =
            Self { browser, target: created.await?["targetId"].take(), session: String::new() };
        let attached =
            call("Target.attachToTarget", json!({ "targetId": tab.target, "flatten": true }))
                .await?;
        tab.session = attached["sessionId"].as_str().context("the browser gave no session")?.into();
        Ok(tab)
    }

    async fn call(&self, method: &'static str, parameters: Value) -> Result<Value> {
        let answer =
            timeout(TIMEOUT, self.browser.connection.call(Some(&self.session), method, parameters));
        answer.await.map_err(|_| Stuck)?
    }

    /// Calls a function of `page.js`.
    pub(super) async fn ask<T: DeserializeOwned>(
        &self,
        function: &str,
        argument: Value,
    ) -> Result<T> {
        let expression =
            format!("{}.{function}({argument})", SCRIPT.trim_end().trim_end_matches(';'));
        let mut answer = self
            .call("Runtime.evaluate", json!({ "expression": expression, "returnByValue": true }))
            .await?;
        if let Some(thrown) = answer["exceptionDetails"]["exception"]["description"].as_str() {
            return Err(Thrown(clip(thrown.lines().next().unwrap_or_default(), 300).into()).into());
        }
        Ok(serde_json::from_value(answer["result"]["value"].take())?)
    }

    pub(super) async fn show(
        &self,
        url: &Url,
        render: &Render,
        requests: &Requests<'_>,
    ) -> Result<Shown> {
        let mut events = self.browser.connection.listen(&self.session);
        let serve = async {
            let mut answers = FuturesUnordered::new();
            loop {
                tokio::select! {
                    Some((method, answer)) = answers.next() => {
                        drop(self.browser.connection.call(Some(&self.session), method, answer));
                    }
                    event = events.recv() => {
                        let Some(mut event) = event else { break anyhow!("the browser has stopped") };
                        let parameters = event["params"].take();
                        match event["method"].as_str() {
                            Some("Fetch.requestPaused") => answers.push(requests.answer(parameters)),
                            Some("Page.javascriptDialogOpening") => {
                                let dismiss = json!({ "accept": false });
                                drop(self.browser.connection.call(Some(&self.session), "Page.handleJavaScriptDialog", dismiss));
                            }
                            Some("Inspector.targetCrashed") => break anyhow!("it crashed its tab"),
                            _ => {}
                        }
                    }
                }
            }
        };
        tokio::select! {
            shown = self.visit(url, render, requests) => shown,
            error = serve => Err(error),
        }
    }

    async fn visit(&self, url: &Url, render: &Render, requests: &Requests<'_>) -> Result<Shown> {
        for method in ["Page.enable", "Inspector.enable", "Fetch.enable"] {
            self.call(method, json!({})).await?;
        }
        for [name, value, path] in requests.cookies_for_scripts() {
            // It may not like one that the server takes.
            let _ = self
                .call(
                    "Network.setCookie",
                    json!({ "url": url, "name": name, "value": value, "path": path }),
                )
                .await;
        }
        self.call("Page.navigate", json!({ "url": url })).await?;
        let wait = render.wait.as_deref();
        let look = self.settle(wait, requests, |it| quiet(wait.is_none() && it.lines.len() < 3));
        let look = look.await?;
        let Steps { earlier, last, missing } = self.take_steps(look, render, requests).await?;
        let (url, html): (Url, Option<String>) =
            self.ask("take", json!([earlier, last, PAGE_BYTES])).await?;
        if !matches!(url.scheme(), "http" | "https") {
            bail!("its scripts lead to a page that cannot be loaded{}", requests.last_refusal());
        }
        let html =
            html.with_context(|| format!("it grows past {} MB, the limit", PAGE_BYTES >> 20))?;
        Ok(Shown { url, html, missing })
    }

    /// Waits until the page has loaded, holds what is awaited, and has been still for its `patience`.
    pub(super) async fn settle(
        &self,
        wait: Option<&str>,
        requests: &Requests<'_>,
        patience: impl Fn(&Look) -> Duration,
    ) -> Result<Look> {
        let (started, mut changed, mut last) = (Instant::now(), Instant::now(), Look::default());
        loop {
            let look = match self.ask("look", json!(wait)).await {
                Ok(look) => look,
                Err(error) if error.is::<Stuck>() || error.is::<Thrown>() => return Err(error),
                // It is between two documents.
                Err(_) => Look::default(),
            };
            if look != last || requests.is_busy() {
                changed = Instant::now();
            }
            let is_restless = started.elapsed() > RESTLESS && !requests.is_overdue(RESTLESS / 2);
            let is_late = started.elapsed() > TIMEOUT;
            if look.is_loaded
                && look.is_awaited
                && (changed.elapsed() >= patience(&look) || is_restless || is_late)
            {
                return Ok(look);
            }
            match wait.filter(|_| look.is_loaded) {
                _ if !is_late => {}
                Some(wait) => {
                    let error = anyhow!(
                        "nothing that `--wait {wait}` selects came in {TIMEOUT:?}{}",
                        requests.last_refusal()
                    );
                    return Err(hinted(error, "check the selector against the page in a browser"));
                }
                None => bail!("it did not load in {TIMEOUT:?}"),
            }
            last = look;
            sleep(POLL).await;
        }
    }
}

pub(super) fn quiet(is_empty: bool) -> Duration {
    if is_empty { QUIET_IF_EMPTY } else { QUIET }
}

impl Drop for Tab<'_> {
    fn drop(&mut self) {
        drop(self.browser.connection.call(
            None,
            "Target.closeTarget",
            json!({ "targetId": self.target }),
        ));
    }
}

#[derive(Debug, thiserror::Error)]
#[error("its scripts kept the browser busy for {TIMEOUT:?}")]
struct Stuck;

#[derive(Debug, thiserror::Error)]
#[error("the browser says: {0}")]
struct Thrown(String);
