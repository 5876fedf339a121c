use std::fmt::{self, Display};
use std::net::IpAddr;
use std::str::FromStr;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use url::{Host, Url};

/// Leave to reach one host, written `HOST[:PORT]`. Without a port it covers 80 and 443.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Grant {
    pub(crate) host: Host,
    pub(crate) port: Option<u16>,
}

const WEB_PORTS: [u16; 2] = [80, 443];

impl Grant {
    /// The grant that a request for `url` needs, if it is an http or https URL.
    pub fn for_url(url: &Url) -> Option<Self> {
        let (host, port) = endpoint(url)?;
        Some(Self::needed(host, port))
    }

    /// Whether this lets a request for `url` through.
    pub fn covers(&self, url: &Url) -> bool {
        endpoint(url).is_some_and(|(host, port)| self.allows(&host, port))
    }

    pub(crate) fn needed(host: Host, port: u16) -> Self {
        Self { host, port: Some(port).filter(|port| !WEB_PORTS.contains(port)) }
    }

    pub(crate) fn allows(&self, host: &Host, port: u16) -> bool {
        self.host == *host && self.port.map_or(WEB_PORTS.contains(&port), |own| own == port)
    }
}

/// Where a request for `url` goes, if it is an http or https URL.
pub(crate) fn endpoint(url: &Url) -> Option<(Host, u16)> {
    matches!(url.scheme(), "http" | "https").then_some(())?;
    Some((url.host()?.to_owned(), url.port_or_known_default()?))
}

pub(crate) fn host_of(address: IpAddr) -> Host {
    match address {
        IpAddr::V4(address) => Host::Ipv4(address),
        IpAddr::V6(address) => Host::Ipv6(address),
    }
}

impl FromStr for Grant {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        if let Some(grant) = Url::parse(text).ok().as_ref().and_then(Self::for_url) {
            anyhow::bail!("`{text}` is a URL, but a grant is for a whole host: write `{grant}`");
        }
        ensure!(!text.contains('*'), "`{text}` has a wildcard, but a grant names one host");
        let malformed = || format!("`{text}` is not of the form HOST[:PORT]");
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !text.ends_with(']') => {
                (host, Some(port.parse().ok().with_context(malformed)?))
            }
            _ => (text, None),
        };
        ensure!(!host.contains(','), malformed());
        Ok(Self { host: Host::parse(host).ok().with_context(malformed)?, port })
    }
}

impl Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            Some(port) => write!(f, "{}:{port}", self.host),
            None => write!(f, "{}", self.host),
        }
    }
}

impl TryFrom<String> for Grant {
    type Error = anyhow::Error;

    fn try_from(text: String) -> anyhow::Result<Self> {
        text.parse()
    }
}

impl From<Grant> for String {
    fn from(grant: Grant) -> Self {
        grant.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(grant: &str, url: &str) -> bool {
        grant.parse::<Grant>().unwrap().covers(&url.parse().unwrap())
    }

    #[test]
    fn a_grant_covers_its_host_and_port_alone() {
        assert!(covers("Example.test", "https://EXAMPLE.test/a"));
        assert!(covers("example.test", "http://example.test"));
        assert!(covers("bücher.test", "https://xn--bcher-kva.test"));
        assert!(covers("[::1]:8080", "http://[0::1]:8080"));
        assert!(!covers("example.test", "http://example.test:8080"));
        assert!(!covers("example.test:443", "http://example.test"));
        assert!(!covers("example.test", "https://www.example.test"));
        assert!(!covers("example.test", "https://example.test@other.test"));
        assert!(!covers("example.test", "ftp://example.test:80"));
    }

    #[test]
    fn anything_but_a_host_is_refused() {
        for text in ["", "*", "*.a.test", "a.test/x", "a.test:x", "a.test:99999", "a,b", "::1"] {
            assert!(text.parse::<Grant>().is_err(), "{text}");
        }
        let error = "https://a.test:8443/feed".parse::<Grant>().unwrap_err();
        assert!(error.to_string().ends_with("write `a.test:8443`"), "{error}");
    }
}
