use std::time::Duration;

use bytesize::ByteSize;
use http::StatusCode;

use crate::{Denied, Retry, Retryable};

/// Why a request failed. The messages leave it to the caller to name the URL.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the request was not allowed")]
    Denied(#[from] Denied),
    #[error("`{0}` is not an http or https URL")]
    NotHttp(String),
    #[error("the server answered {status}")]
    Status { status: StatusCode, retry: Retry },
    #[error("the response is larger than {}", ByteSize(*limit))]
    TooLarge { limit: u64 },
    #[error("timed out after {}", humantime::format_duration(*.0))]
    Timeout(Duration),
    #[error("gave up after {0} redirects")]
    TooManyRedirects(usize),
    #[error("its certificate is signed by an authority that this system does not know")]
    UnknownAuthority,
    #[error("its certificate is not valid: {0}")]
    Certificate(String),
    #[error("could not connect: {0}")]
    Connect(String),
    #[error("the transfer failed: {0}")]
    Transfer(String),
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        // The outer layers repeat the URL, which may hold a password, and add nothing.
        let mut cause: &(dyn std::error::Error + 'static) = &error;
        while let Some(source) = cause.source() {
            cause = source;
        }
        // rustls's error is inside an `io::Error`, which does not give it as a source.
        if let Some((_, fault)) = cause.to_string().split_once("invalid peer certificate: ") {
            return if fault.contains("UnknownIssuer") {
                Self::UnknownAuthority
            } else {
                Self::Certificate(fault.into())
            };
        }
        match cause.downcast_ref::<Denied>() {
            Some(denied) => Self::Denied(denied.clone()),
            None if error.is_connect() || error.is_builder() => Self::Connect(cause.to_string()),
            None => Self::Transfer(cause.to_string()),
        }
    }
}

impl Retryable for Error {
    fn retry(&self) -> Retry {
        match self {
            Self::Status { retry, .. } => *retry,
            Self::Timeout(_) | Self::Connect(_) | Self::Transfer(_) => Retry::Soon,
            Self::Denied(_)
            | Self::UnknownAuthority
            | Self::Certificate(_)
            | Self::NotHttp(_)
            | Self::TooLarge { .. }
            | Self::TooManyRedirects(_) => Retry::Never,
        }
    }
}

/// Fails with [`Error::Timeout`] unless `work` ends within `limit`.
pub(crate) async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    tokio::time::timeout(limit, work).await.unwrap_or(Err(Error::Timeout(limit)))
}
