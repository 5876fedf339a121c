use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use http::{HeaderMap, HeaderName, HeaderValue};
use url::{Url, form_urlencoded};

use crate::Grant;

/// A header that is added to requests for one host, and masked in every response.
#[derive(Clone, Debug)]
pub struct Secret {
    host: Grant,
    header: HeaderName,
    value: HeaderValue,
}

impl Secret {
    /// `value` is the whole header value. It travels over plain http only if `host` names a port.
    pub fn new(host: Grant, header: &str, value: &str) -> Result<Self> {
        let header =
            header.parse().ok().with_context(|| format!("`{header}` is not a header name"))?;
        ensure!(!value.trim().is_empty(), "the secret is empty");
        let mut value = HeaderValue::from_str(value.trim())
            .ok()
            .context("the secret has characters that a header cannot carry")?;
        value.set_sensitive(true);
        Ok(Self { host, header, value })
    }

    pub fn attach(&self, url: &Url, headers: &mut HeaderMap) {
        if self.host.covers(url) && (url.scheme() == "https" || self.host.port.is_some()) {
            headers.insert(&self.header, self.value.clone());
        }
    }

    /// How a server might echo the credential: as it is, in JSON, or in a URL.
    fn spellings(&self) -> [String; 3] {
        let value = String::from_utf8_lossy(self.value.as_bytes());
        let credential = ["Bearer ", "Basic ", "Token ", "token "]
            .iter()
            .find_map(|scheme| value.strip_prefix(scheme))
            .unwrap_or(&value);
        [
            credential.to_owned(),
            credential.replace('\\', r"\\").replace('"', "\\\"").replace('/', r"\/"),
            form_urlencoded::byte_serialize(credential.as_bytes()).collect(),
        ]
    }
}

/// Overwrites secrets with as many `*`, so that lengths stay true.
#[derive(Clone, Default)]
pub(crate) struct Mask(Arc<[String]>);

impl Mask {
    pub(crate) fn new(secrets: &[Secret]) -> Self {
        let mut spellings: Vec<_> = secrets.iter().flat_map(Secret::spellings).collect();
        // Longest first, or a secret inside another would leave the rest of that one showing.
        spellings.sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));
        spellings.dedup();
        Self(spellings.into())
    }

    /// How many bytes at the end of a chunk could begin a secret; `None` if there are no secrets.
    pub(crate) fn overlap(&self) -> Option<usize> {
        self.0.first().map(|longest| longest.len() - 1)
    }

    pub(crate) fn apply(&self, bytes: &mut [u8]) {
        for secret in self.0.iter() {
            let starts: Vec<_> = memchr::memmem::find_iter(bytes, secret).collect();
            for start in starts {
                bytes[start..start + secret.len()].fill(b'*');
            }
        }
    }

    pub(crate) fn apply_to_headers(&self, headers: &mut HeaderMap) {
        for value in headers.values_mut() {
            let mut bytes = value.as_bytes().to_vec();
            self.apply(&mut bytes);
            *value = HeaderValue::from_bytes(&bytes).unwrap_or(HeaderValue::from_static("*"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_goes_to_its_host_and_not_in_the_clear() {
        let sent = |host: &str, url: &str| {
            let mut headers = HeaderMap::new();
            let secret = Secret::new(host.parse().unwrap(), "x-key", "abc").unwrap();
            secret.attach(&url.parse().unwrap(), &mut headers);
            headers.contains_key("x-key")
        };
        assert!(sent("a.test", "https://a.test"));
        assert!(sent("a.test:81", "http://a.test:81"));
        assert!(!sent("a.test", "http://a.test"));
        assert!(!sent("a.test", "https://b.test"));
        assert!(!sent("a.test:81", "http://a.test:82"));
    }

    #[test]
    fn echoes_are_masked_however_they_are_spelt() {
        let secret = Secret::new("a.test".parse().unwrap(), "authorization", "Bearer a/b").unwrap();
        let mut text = br"Bearer a/b, a\/b, a%2Fb".to_vec();
        Mask::new(&[secret]).apply(&mut text);
        assert_eq!(text, b"Bearer ***, ****, *****");
    }
}
