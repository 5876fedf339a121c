//! A `postgres://` URL, whose password is never shown.

use std::fmt;

use anyhow::{Context, Result};
use percent_encoding::percent_decode_str;
use trommel_error::Hint;
use url::Url;

/// As it was given. It is displayed without its password.
#[derive(Clone)]
pub struct PostgresUrl(String);

impl PostgresUrl {
    /// `None` if `name` has another scheme, or none.
    pub fn of(name: &str) -> Option<Self> {
        let scheme = name.split_once("://")?.0.to_ascii_lowercase();
        matches!(&*scheme, "postgres" | "postgresql").then(|| Self(name.into()))
    }

    /// With all that it says in its parameters, and without those that are `left_out`.
    pub(crate) fn without(&self, left_out: &[&str]) -> Result<Url> {
        let url = Url::parse(&self.0).ok();
        // Otherwise part of the password would pass for the database's name.
        let mut url = url
            .filter(|it| !it[url::Position::BeforePath..].contains('@') || !it.username().is_empty())
            .filter(|it| it.fragment().is_none() && !it.path().contains('@'))
            .context("the Postgres URL is not valid")
            .hint("write a `/`, `?`, `#` or `@` in a user's name or password as `%2F`, `%3F`, `%23` or `%40`")?;
        let named = [("user", url.username()), ("password", url.password().unwrap_or_default())];
        let named = named.into_iter().filter(|(_, value)| !value.is_empty());
        let given = url.query().unwrap_or_default().split('&').filter_map(|it| it.split_once('='));
        let kept = named.chain(given).filter(|(name, _)| !left_out.contains(name));
        let query: Vec<_> =
            kept.map(|(name, value)| format!("{name}={}", value.replace('&', "%26"))).collect();
        url.set_query(Some(query.join("&")).filter(|it| !it.is_empty()).as_deref());
        // These fail only if there is no host, and then there is no user either.
        let _ = url.set_password(None).and(url.set_username(""));
        Ok(url)
    }

    pub(super) fn parameter(&self, name: &str) -> Option<String> {
        let url = self.without(&[]).ok()?;
        let value =
            url.query()?.split('&').find_map(|it| it.strip_prefix(name)?.strip_prefix('='))?;
        Some(percent_decode_str(value).decode_utf8_lossy().into_owned())
    }
}

impl fmt::Display for PostgresUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.without(&["password"]).as_ref().map_or("postgres://", Url::as_str))
    }
}

impl fmt::Debug for PostgresUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
