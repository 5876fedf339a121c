//! When two addresses are of one site, and when they are one page.

use std::fmt::{self, Display};

use url::Url;

/// Parameters that say who came from where, and not which page.
const TRACKING: &[&str] = &[
    "fbclid",
    "gclid",
    "msclkid",
    "mc_cid",
    "mc_eid",
    "_ga",
    "phpsessid",
    "jsessionid",
    "sessionid",
];
const INDEX_FILES: &[&str] = &["/index.html", "/index.htm", "/index.php", "/default.aspx"];

/// A page that was to be on a site leads away from it.
#[derive(Debug)]
pub struct OffSite;

impl Display for OffSite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it leads to another site")
    }
}

impl std::error::Error for OffSite {}

fn site(url: &Url) -> (&str, Option<u16>) {
    let host = url.host_str().unwrap_or_default();
    (host.strip_prefix("www.").unwrap_or(host), url.port())
}

/// The fragment of `url`, if it is one by which a page's scripts choose what to show.
pub(crate) fn route(url: &Url) -> Option<&str> {
    url.fragment().filter(|it| it.len() > 1 && it.starts_with(['/', '!']))
}

/// Whether they differ at most in `www.` and in http or https.
pub fn is_same_site(a: &Url, b: &Url) -> bool {
    site(a) == site(b)
}

/// What all spellings of a page's address have in common.
pub fn page_key(url: &Url) -> String {
    let (host, port) = site(url);
    let path = url.path().split(";jsessionid=").next().unwrap_or_default();
    let path = INDEX_FILES.iter().find_map(|file| path.strip_suffix(file)).unwrap_or(path);
    let path = normal_escapes(path.trim_end_matches('/').as_bytes());
    let mut key = format!("{host}:{}{}", port.unwrap_or(0), String::from_utf8_lossy(&path));
    let mut pairs: Vec<_> = url
        .query()
        .unwrap_or_default()
        .split('&')
        .filter(|pair| {
            let name = pair.split('=').next().unwrap_or_default().to_ascii_lowercase();
            !pair.is_empty() && !name.starts_with("utm_") && !TRACKING.contains(&&*name)
        })
        .collect();
    pairs.sort_unstable();
    for pair in pairs {
        key.push('?');
        key += &String::from_utf8_lossy(&normal_escapes(pair.replace('+', "%20").as_bytes()));
    }
    key
}

/// What the cache knows a request for `url` by, that differs from a plain one in `what`.
pub(crate) fn variant_url(url: &Url, what: &str, value: &str) -> Url {
    let mut url = url.clone();
    url.query_pairs_mut().append_pair(&format!("trommel {what}"), value);
    url
}

/// With each escape in capitals, and those of unreserved characters undone.
pub(crate) fn normal_escapes(path: &[u8]) -> Vec<u8> {
    let mut pieces = path.split(|byte| *byte == b'%');
    let mut normal = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let digits = piece.get(..2).filter(|digits| digits.iter().all(u8::is_ascii_hexdigit));
        let byte = digits.and_then(|it| u8::from_str_radix(str::from_utf8(it).ok()?, 16).ok());
        match byte {
            Some(byte) if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => {
                normal.push(byte)
            }
            Some(byte) => normal.extend(format!("%{byte:02X}").bytes()),
            None => normal.push(b'%'),
        }
        normal.extend(&piece[if byte.is_some() { 2 } else { 0 }..]);
    }
    normal
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_known_in_its_other_spellings() {
        let key = |url: &str| page_key(&url.parse().unwrap());
        for spelling in [
            "https://WWW.a.test:443/~x/caf%c3%a9/index.html?b=2+3&a=1#top",
            "http://a.test/%7Ex/./café/?a=1&utm_source=mail&b=2%203&",
            "http://a.test/~x/café;jsessionid=7?PHPSESSID=8&a=%31&b=2%203",
        ] {
            assert_eq!(key(spelling), key("http://a.test/~x/café?a=1&b=2%203"), "{spelling}");
        }
        for other in
            ["http://a.test/X", "http://a.test:81/x", "http://b.a.test/x", "http://a.test/x?y"]
        {
            assert_ne!(key(other), key("http://a.test/x"));
        }
    }
}
