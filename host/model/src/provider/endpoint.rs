//! Where a provider is, and how to get a stream of events from it.

use std::time::Duration;

use futures::{Stream, StreamExt, TryStreamExt, future};
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use serde_json::Value;
use sse_stream::SseByteStream;
use trommel_net::{Client, HeaderValue, Response, StatusCode, Url};

use super::{Failure, MAX_REPLY_BYTES};
use crate::environment::{ANTHROPIC_KEYS, OLLAMA_KEYS, OPENAI_KEYS, first_set};
use crate::{Error, Settings};

/// A shorter key is a placeholder for a local server, and may well be an ordinary word.
const SHORTEST_REAL_KEY: usize = 8;

const MAX_ERROR_BYTES: u64 = 1 << 20;

pub(crate) struct Endpoint {
    client: Client,
    /// To which the path of a call is added.
    base: Option<Url>,
    url_variable: &'static str,
    key: Option<String>,
    key_variable: String,
    /// Only a provider's own address is known to want a key.
    needs_key: bool,
    patience: Duration,
}

impl Endpoint {
    pub(super) fn anthropic(settings: &Settings) -> Self {
        Self::new(settings, "ANTHROPIC_BASE_URL", ANTHROPIC_KEYS, |base| {
            versioned(base.unwrap_or("https://api.anthropic.com").parse().ok()?)
        })
    }

    pub(super) fn openai(settings: &Settings) -> Self {
        Self::new(settings, "OPENAI_BASE_URL", OPENAI_KEYS, |base| {
            base.unwrap_or("https://api.openai.com/v1").parse().ok()
        })
    }

    pub(super) fn ollama(settings: &Settings) -> Self {
        Self { needs_key: false, ..Self::new(settings, "OLLAMA_HOST", OLLAMA_KEYS, ollama_url) }
    }

    fn new(
        settings: &Settings,
        url_variable: &'static str,
        key_variables: &[&str],
        url: impl FnOnce(Option<&str>) -> Option<Url>,
    ) -> Self {
        let base = first_set(&[url_variable]).or_else(|| settings.base_url.clone());
        let chosen = settings.key_variable.as_deref().map(|name| [name]);
        let key_variables = chosen.as_ref().map_or(key_variables, |names| names);
        Self {
            client: Client::open(),
            base: url(base.as_deref()),
            url_variable,
            key: first_set(key_variables),
            key_variable: key_variables[0].to_owned(),
            needs_key: base.is_none(),
            patience: Duration::from_secs(settings.timeout_seconds.get()),
        }
    }

    pub(super) fn redact(&self, text: &str) -> String {
        match &self.key {
            Some(key) if key.len() >= SHORTEST_REAL_KEY => text.replace(key, "***"),
            _ => text.to_owned(),
        }
    }

    /// Posts `body` to `path` below its address, and gives the JSON of each event that comes back.
    pub(super) async fn post(
        &self,
        path: &str,
        headers: &[(&str, &str)],
        body: &Value,
    ) -> Result<impl Stream<Item = Result<Value, Failure>> + Unpin + use<>, Failure> {
        let url = self
            .base
            .clone()
            .map(|base| below(base, path))
            .filter(|url| self.client.check(url).is_ok());
        let url = url.ok_or_else(|| {
            self.misplaced(Failure::permanent("the provider's address is not an http or https URL"))
        })?;
        let mut request =
            http::Request::post(url.as_str()).header(CONTENT_TYPE, "application/json");
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        if let Some(authorization) = self.authorization()? {
            request = request.header(AUTHORIZATION, authorization);
        }
        let request = request.body(body.to_string().into());
        let request = request.map_err(|error| Failure::permanent(error.to_string()))?;
        let origin = url.origin().ascii_serialization();
        let response = self.client.send(request, self.patience).await.map_err(|error| {
            self.misplaced(Failure::passing(format!("no answer from `{origin}`: {error}")))
        })?;
        if !response.status.is_success() {
            return Err(self.rejection(response).await);
        }
        let kind = response.headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        if let Some(kind) = kind.filter(|kind| kind.contains("html") || kind.contains("/json")) {
            let problem = format!("`{origin}` answered with `{kind}`, not a stream of events");
            return Err(self.misplaced(Failure::permanent(problem)));
        }
        Ok(events(response))
    }

    fn authorization(&self) -> Result<Option<HeaderValue>, Failure> {
        let variable = &self.key_variable;
        let Some(key) = &self.key else {
            let missing = Failure::permanent("the provider needs an API key");
            return if self.needs_key {
                Err(missing.hint(format!("set `{variable}`")))
            } else {
                Ok(None)
            };
        };
        let mut value = HeaderValue::from_str(&format!("Bearer {key}")).map_err(|_| {
            Failure::permanent(format!("`{variable}` has characters that no key has"))
        })?;
        value.set_sensitive(true);
        Ok(Some(value))
    }

    async fn rejection(&self, mut response: Response) -> Failure {
        let body = response.bytes(MAX_ERROR_BYTES).await.unwrap_or_default();
        let body = String::from_utf8_lossy(&body);
        let failure = Failure::of_response(response.status, &response.headers, &body);
        match response.status {
            _ if matches!(failure.error, Error::Refused(_)) => failure,
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                failure.hint(format!("check the key in `{}`", self.key_variable))
            }
            StatusCode::NOT_FOUND => {
                failure.hint(format!("check the name in `--model`, and `{}`", self.url_variable))
            }
            status if status.is_redirection() => self.misplaced(failure),
            _ => failure,
        }
    }

    fn misplaced(&self, failure: Failure) -> Failure {
        failure.hint(format!(
            "check that the server is up, and its address in `{}` or `config.toml`",
            self.url_variable
        ))
    }
}

fn events(response: Response) -> impl Stream<Item = Result<Value, Failure>> + Unpin {
    let mut received = 0;
    let bytes = response.into_stream().map(move |chunk| {
        received += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
        let flood = trommel_net::Error::TooLarge { limit: MAX_REPLY_BYTES };
        if received > MAX_REPLY_BYTES { Err(flood) } else { chunk }
    });
    SseByteStream::new(bytes)
        .map_err(|error| Failure::passing(format!("the reply broke off: {error}")))
        .try_filter_map(|event| future::ok(event.data.filter(|data| !data.trim().is_empty())))
        .try_take_while(|data| future::ok(data.trim() != "[DONE]"))
        .and_then(|data| future::ready(parse_event(&data)))
}

fn parse_event(data: &str) -> Result<Value, Failure> {
    let event: Value = serde_json::from_str(data)
        .map_err(|error| Failure::passing(format!("the reply is garbled: {error}")))?;
    match &event["error"] {
        Value::Null => Ok(event),
        error => Err(Failure::of_event(error)),
    }
}

/// `base` with `path` added before its query. Azure's portal shows an address that has one already.
fn below(mut base: Url, path: &str) -> Url {
    let own = base.path().trim_end_matches('/');
    let own = own.trim_end_matches("/chat/completions").trim_end_matches("/responses");
    base.set_path(&format!("{own}/{path}"));
    base
}

fn versioned(base: Url) -> Option<Url> {
    Some(if base.path().trim_end_matches('/').ends_with("/v1") { base } else { below(base, "v1") })
}

/// `OLLAMA_HOST` may be a URL, or a host with or without a port and a path.
fn ollama_url(base: Option<&str>) -> Option<Url> {
    let base = base.unwrap_or("localhost");
    let (host, path) = base.split_at(base.find('/').unwrap_or(base.len()));
    let has_port = host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let url = match base {
        _ if base.contains("://") => base.to_owned(),
        _ if base.starts_with(':') => format!("http://localhost{base}"),
        _ if has_port => format!("http://{base}"),
        _ => format!("http://{host}:11434{path}"),
    };
    versioned(url.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ollama_is_found_however_its_host_is_written() {
        for (written, origin) in [
            (None, "http://localhost:11434"),
            (Some("box"), "http://box:11434"),
            (Some("[::1]"), "http://[::1]:11434"),
            (Some(":81"), "http://localhost:81"),
            (Some("box:81"), "http://box:81"),
            (Some("https://box/v1"), "https://box"),
            (Some("box/llm/"), "http://box:11434/llm"),
            (Some("box:81/llm"), "http://box:81/llm"),
        ] {
            assert_eq!(ollama_url(written).unwrap().as_str(), format!("{origin}/v1"));
        }
    }

    #[test]
    fn a_path_goes_before_the_query() {
        for base in [
            "https://a.test/gpt/?api-version=1",
            "https://a.test/gpt/chat/completions?api-version=1",
        ] {
            assert_eq!(
                below(base.parse().unwrap(), "responses").as_str(),
                "https://a.test/gpt/responses?api-version=1"
            );
        }
    }
}
