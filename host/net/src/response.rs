use std::time::Duration;

use bytes::{Bytes, BytesMut};
use futures::Stream;
use http::{HeaderMap, StatusCode};
use url::Url;

use crate::Error;
use crate::error::within;
use crate::secret::Mask;

/// A response whose body is still to come, decompressed and with secrets masked.
pub struct Response {
    /// The URL that answered, after any redirects.
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    body: reqwest::Response,
    patience: Duration,
    mask: Mask,
    /// Bytes kept back because the next chunk could complete a secret.
    held: BytesMut,
}

impl Response {
    pub(crate) fn new(mut body: reqwest::Response, patience: Duration, mask: Mask) -> Self {
        let mut headers = std::mem::take(body.headers_mut());
        mask.apply_to_headers(&mut headers);
        let (url, status) = (body.url().clone(), body.status());
        Self { url, status, headers, body, patience, mask, held: BytesMut::new() }
    }

    /// The next piece of the body, or `None` at its end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        loop {
            let chunk = within(self.patience, async { Ok(self.body.chunk().await?) }).await?;
            let Some(overlap) = self.mask.overlap() else { return Ok(chunk) };
            let Some(chunk) = chunk else {
                return Ok(Some(self.held.split().freeze()).filter(|rest| !rest.is_empty()));
            };
            self.held.extend_from_slice(&chunk);
            self.mask.apply(&mut self.held);
            if self.held.len() > overlap {
                return Ok(Some(self.held.split_to(self.held.len() - overlap).freeze()));
            }
        }
    }

    /// The whole body, unless it comes to more than `limit` bytes once decompressed.
    pub async fn bytes(&mut self, limit: u64) -> Result<Bytes, Error> {
        // A declared length is reason to refuse early, but never to stop counting.
        if self.body.content_length().is_some_and(|declared| declared > limit) {
            return Err(Error::TooLarge { limit });
        }
        let mut body = BytesMut::new();
        while let Some(chunk) = self.chunk().await? {
            if (body.len() + chunk.len()) as u64 > limit {
                return Err(Error::TooLarge { limit });
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body.freeze())
    }

    /// The body, piece by piece.
    pub fn into_stream(self) -> impl Stream<Item = Result<Bytes, Error>> + Send + Unpin + 'static {
        Box::pin(futures::stream::try_unfold(self, |mut response| async move {
            Ok(response.chunk().await?.map(|chunk| (chunk, response)))
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Secret;

    fn response(body: &str, chunk_size: usize) -> Response {
        let chunks: Vec<_> = (body.as_bytes().chunks(chunk_size))
            .map(|chunk| Ok::<_, std::io::Error>(chunk.to_vec()))
            .collect();
        let body = reqwest::Body::wrap_stream(futures::stream::iter(chunks));
        let response = http::Response::builder().header("x-echo", "is sesame").body(body).unwrap();
        let secret = Secret::new("a.test".parse().unwrap(), "x-key", "sesame").unwrap();
        Response::new(response.into(), Duration::from_secs(60), Mask::new(&[secret]))
    }

    #[tokio::test]
    async fn a_secret_is_masked_wherever_the_chunks_break() {
        for chunk_size in 1..20 {
            let mut response = response("open sesame, sesam", chunk_size);
            assert_eq!(response.headers["x-echo"], "is ******");
            assert_eq!(response.bytes(100).await.unwrap(), "open ******, sesam");
        }
    }

    #[tokio::test]
    async fn a_body_of_unknown_length_is_capped() {
        assert!(response("0123456789", 3).bytes(10).await.is_ok());
        assert!(matches!(response("0123456789", 3).bytes(9).await, Err(Error::TooLarge { .. })));
    }
}
