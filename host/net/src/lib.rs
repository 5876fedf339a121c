//! The one HTTP client.
//!
//! A [`Client`] is either the operator's own, which may reach anything, or guarded: it reaches only
//! what a [`Grant`] names, fails with [`Denied`] otherwise, and adds each [`Secret`] to requests
//! for its host while masking it in whatever comes back.
//!
//! [`Client::send`] makes a single hop. [`Redirects`] leads from hop to hop. [`Client::stream`] adds
//! those and [`retry`], and [`Client::get`] also reads the body, up to a cap.

mod address;
mod client;
mod cookies;
mod error;
mod fetch;
mod grant;
mod guard;
mod redirect;
mod response;
mod retry;
mod secret;

pub use address::is_loopback;
pub use client::{Client, prepare_tls};
pub use cookies::{Cookies, share_cookies};
pub use error::Error;
pub use fetch::{Fetched, Options};
pub use grant::Grant;
pub use guard::Denied;
pub use http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
pub use redirect::Redirects;
pub use response::Response;
pub use retry::{Retry, Retryable, retry};
pub use secret::Secret;
pub use url::Url;
