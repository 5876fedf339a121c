//! The cookies of one run. They are never written anywhere.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use cookie_store::{CookieStore, RawCookie};
use http::header::{COOKIE, SET_COOKIE};
use http::{HeaderMap, HeaderValue};
use url::Url;

/// Clones share their cookies.
#[derive(Clone, Default)]
pub struct Cookies(Arc<Mutex<CookieStore>>);

impl Cookies {
    /// Those of a Netscape cookie file, and how many more have expired. No error quotes a line.
    pub fn parse(file: &str) -> Result<(Self, usize)> {
        let (cookies, mut expired) = (Self::default(), 0);
        for (line, number) in
            file.trim_start_matches('\u{feff}').replace("\r\n", "\n").split(['\r', '\n']).zip(1..)
        {
            let (line, is_http_only) =
                line.strip_prefix("#HttpOnly_").map_or((line, false), |it| (it, true));
            if line.trim().is_empty() || line.starts_with('#') {
                continue;
            }
            let is_kept = cookies.add_line(line, is_http_only).with_context(|| {
                format!(
                    "line {number} is not a cookie in the Netscape format, as `curl -c` writes it"
                )
            })?;
            expired += usize::from(!is_kept);
        }
        Ok((cookies, expired))
    }

    fn add_line(&self, line: &str, is_http_only: bool) -> Option<bool> {
        // Editors turn the tabs into spaces.
        let fields: Vec<_> = if line.contains('\t') {
            line.split('\t').collect()
        } else {
            line.split_whitespace().collect()
        };
        let [domain, has_subdomains, path, is_secure, expiry, name, value @ ..] = &fields[..]
        else {
            return None;
        };
        // Python writes none for a session's cookie.
        let expiry = if expiry.is_empty() { "0" } else { expiry };
        let expiry = Duration::try_from_secs_f64(expiry.parse::<f64>().ok()?.max(0.0)).ok()?;
        if !expiry.is_zero() && SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| expiry < now) {
            return Some(false);
        }
        let url = Url::parse(&format!("https://{}", domain.trim_start_matches('.'))).ok()?;
        let mut cookie = RawCookie::new(*name, value.join(" ").trim().to_owned());
        cookie.set_path(*path);
        cookie.set_secure(is_secure.eq_ignore_ascii_case("true"));
        cookie.set_http_only(is_http_only);
        if let Some(domain) = url.domain().filter(|_| has_subdomains.eq_ignore_ascii_case("true")) {
            cookie.set_domain(domain);
        }
        self.store().insert_raw(&cookie, &url).ok().map(|_| true)
    }

    /// Takes those that a response from `url` sets. Like a browser, it ignores a bad one.
    pub fn keep(&self, url: &Url, response: &HeaderMap) {
        for header in response.get_all(SET_COOKIE) {
            let text = String::from_utf8_lossy(header.as_bytes());
            let Ok(mut cookie) = RawCookie::parse(&*text) else { continue };
            // Or one site could set a cookie for all under `co.uk`.
            if cookie
                .domain()
                .is_some_and(|it| psl::domain(it.to_ascii_lowercase().as_bytes()).is_none())
            {
                cookie.unset_domain();
            }
            let _ = self.store().insert_raw(&cookie, url);
        }
    }

    /// Adds those for `url` to a request, in the place of any with their names.
    pub fn attach(&self, url: &Url, request: &mut HeaderMap) {
        let store = self.store();
        let own: Vec<_> = store.get_request_values(url).collect();
        if own.is_empty() {
            return;
        }
        let given = request.get_all(COOKIE).iter().filter_map(|cookies| cookies.to_str().ok());
        let given = given.flat_map(|it| it.split(';')).filter_map(|it| it.trim().split_once('='));
        let kept = given.filter(|(name, _)| own.iter().all(|(newer, _)| newer != name));
        let all: Vec<_> = kept
            .chain(own.iter().copied())
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        if let Ok(mut header) = HeaderValue::from_str(&all.join("; ")) {
            header.set_sensitive(true);
            request.insert(COOKIE, header);
        }
    }

    /// The name, value and path of each that a script on the page `url` may read.
    pub fn for_scripts(&self, url: &Url) -> Vec<[String; 3]> {
        let store = self.store();
        let open = store.matches(url).into_iter().filter(|it| it.http_only() != Some(true));
        open.map(|it| [it.name(), it.value(), &it.path].map(String::from)).collect()
    }

    /// The same cookies, to change apart from these.
    pub fn copy(&self) -> Self {
        Self(Arc::new(Mutex::new(self.store().clone())))
    }

    pub fn is_empty(&self) -> bool {
        self.store().iter_any().next().is_none()
    }

    fn store(&self) -> MutexGuard<'_, CookieStore> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether one owner has both hosts, as with `www.a.org` and `api.a.org`.
pub fn share_cookies(a: &Url, b: &Url) -> bool {
    let owner = |url: &Url| psl::domain_str(url.domain()?).map(String::from);
    owner(a).is_some_and(|own| Some(own) == owner(b))
}

impl std::fmt::Debug for Cookies {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Cookies").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent(cookies: &Cookies, url: &str) -> String {
        let mut request = HeaderMap::new();
        cookies.attach(&url.parse().unwrap(), &mut request);
        request.get(COOKIE).map_or("", |it| it.to_str().unwrap()).into()
    }

    #[test]
    fn a_cookie_of_a_file_goes_only_to_its_own_site_and_path() {
        let file = "# Netscape\r\n\r\n#HttpOnly_.a.test\tTRUE\t/\tTRUE\t0\twide\t1 \r\
                    b.test FALSE /shop FALSE 99999999999 narrow 2\nb.test\tFALSE\t/\tFALSE\t1\told\t3";
        let (cookies, expired) = Cookies::parse(file).unwrap();
        assert_eq!(expired, 1);
        for (url, expected) in [
            ("https://www.a.test/x", "wide=1"),
            ("http://a.test/", ""),
            ("https://nota.test/", ""),
            ("http://b.test/shop/1", "narrow=2"),
            ("http://b.test/", ""),
            ("http://www.b.test/shop", ""),
        ] {
            assert_eq!(sent(&cookies, url), expected, "{url}");
        }
        assert!(!format!("{:#}", Cookies::parse("id=secret").unwrap_err()).contains("secret"));
    }

    #[test]
    fn no_site_sets_a_cookie_for_a_public_suffix() {
        let (cookies, url) = (Cookies::default(), "https://login.a.co.uk".parse().unwrap());
        for cookie in ["all=1; Domain=co.uk", "own=2; Domain=a.co.uk"] {
            cookies.keep(&url, &[(SET_COOKIE, cookie.parse().unwrap())].into_iter().collect());
        }
        assert_eq!(sent(&cookies, "https://b.co.uk"), "");
        assert_eq!(sent(&cookies, "https://www.a.co.uk"), "own=2");
    }
}
