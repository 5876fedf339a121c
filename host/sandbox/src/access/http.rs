//! `wasi:http` requests, sent through the guarded client.
//!
//! No redirect is followed here. A guest follows them itself, so every hop is checked.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use bytesize::ByteSize;
use futures::StreamExt;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use trommel_net::Client;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpHooks};

use super::{Denial, Denials};
use crate::Limits;

/// For one call, redirects included.
const MAX_REQUESTS: u32 = 100;

type Finished = Box<dyn Future<Output = Result<(), Error>> + Send>;

/// The requests of one instance.
#[derive(Clone)]
pub(crate) struct Outbound {
    client: Client,
    denials: Denials,
    timeout: Duration,
    requests: u32,
    /// The bytes of bodies so far, in both directions.
    traffic: Arc<AtomicU64>,
    max_traffic: u64,
}

impl Outbound {
    pub(super) fn new(client: Client, limits: &Limits, denials: Denials) -> Self {
        let (timeout, max_traffic) = (limits.timeout, limits.memory / 4);
        Self { client, denials, timeout, requests: 0, traffic: Arc::default(), max_traffic }
    }

    async fn send(
        self,
        request: http::Request<WasiBody>,
        options: RequestOptions,
    ) -> Result<http::Response<WasiBody>, Error> {
        if self.requests > MAX_REQUESTS {
            return Err(readable(format!("exceeded the limit of {MAX_REQUESTS} requests a call")));
        }
        let (head, mut upload) = request.into_parts();
        let mut body = Vec::new();
        while let Some(frame) = upload.frame().await {
            body.extend(self.count(frame?.into_data().unwrap_or_default())?);
        }
        let patience = options.first_byte_timeout.or(options.between_bytes_timeout);
        // The call's own timeout, whose message names its flag, is to come first.
        let patience = patience.unwrap_or(self.timeout.saturating_mul(2));
        let sent = self.client.send(http::Request::from_parts(head, body.into()), patience).await;
        let mut received = sent.map_err(|error| self.translate(error))?;

        let (status, headers) = (received.status, std::mem::take(&mut received.headers));
        let download = received.into_stream().map(move |chunk| {
            self.count(chunk.map_err(|error| self.translate(error))?).map(Frame::data)
        });
        let mut response = http::Response::new(StreamBody::new(download).boxed_unsync());
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        Ok(response)
    }

    fn count(&self, chunk: Bytes) -> Result<Bytes, Error> {
        let bytes = chunk.len() as u64;
        if self.traffic.fetch_add(bytes, Relaxed) + bytes > self.max_traffic {
            let limit = ByteSize(self.max_traffic);
            return Err(readable(format!("transferred over {limit} (a quarter of `--memory`)")));
        }
        Ok(chunk)
    }

    fn translate(&self, error: trommel_net::Error) -> Error {
        match error {
            trommel_net::Error::Denied(denied) => {
                self.denials.record(Denial::Http(denied));
                Error::HttpRequestDenied
            }
            trommel_net::Error::Timeout(_) => Error::HttpResponseTimeout,
            error => readable(error.to_string()),
        }
    }
}

/// The only error of `wasi:http` that carries a sentence.
fn readable(message: String) -> Error {
    Error::InternalError(Some(message))
}

impl WasiHttpHooks for Outbound {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Finished,
    ) -> Box<dyn Future<Output = Result<(http::Response<WasiBody>, Finished), Error>> + Send> {
        self.requests = self.requests.saturating_add(1);
        let response = self.clone().send(request, options.unwrap_or_default());
        Box::new(async { Ok((response.await?, Box::new(async { Ok(()) }) as Finished)) })
    }

    fn set_host_header(&mut self) -> bool {
        false
    }
}
