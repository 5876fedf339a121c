//! One thing that can be opened.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use trommel_error::without_credentials;
use url::Url;

#[derive(Clone, Debug)]
pub struct SourceRef {
    /// As the user gave it, but for credentials.
    pub name: String,
    pub location: Location,
    /// It may not lead to another site.
    pub is_confined: bool,
    /// The HTML of the entry that links to it in a listing.
    pub listing: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Location {
    Stdin,
    Path(PathBuf),
    Url(Url),
    /// With the body that is sent.
    Post(Url, String),
}

impl Location {
    pub fn url(&self) -> Option<&Url> {
        match self {
            Self::Url(url) | Self::Post(url, _) => Some(url),
            Self::Stdin | Self::Path(_) => None,
        }
    }

    pub fn body(&self) -> Option<&String> {
        if let Self::Post(_, body) = self { Some(body) } else { None }
    }
}

impl SourceRef {
    fn new(name: String, location: Location) -> Self {
        Self { name, location, is_confined: false, listing: None }
    }

    /// The same URL as a POST, if there is a `body`.
    pub fn posting(mut self, body: Option<String>) -> Self {
        if let Some((url, body)) = self.url().zip(body) {
            self.location = Location::Post(url.clone(), body);
        }
        self
    }

    pub fn parse(text: &str) -> Result<Self> {
        let location = match text.split_once("://") {
            None if text == "-" => Location::Stdin,
            Some(("file", _)) => {
                let path = Url::parse(text)?.to_file_path().ok();
                Location::Path(path.context("it names a file on another machine")?)
            }
            Some((scheme, _)) if scheme.chars().all(|c| c.is_ascii_alphanumeric()) => {
                return Self::link(text, None);
            }
            _ => Location::Path(text.into()),
        };
        Ok(Self::new(text.into(), location))
    }

    pub fn file(path: PathBuf) -> Self {
        Self::new(path.display().to_string(), Location::Path(path))
    }

    /// A web address. What a fetched document links to is never a file.
    pub fn link(text: &str, base: Option<&Url>) -> Result<Self> {
        // Feed readers export subscriptions under this made-up scheme.
        let address = text.strip_prefix("feed://").map(|rest| format!("http://{rest}"));
        let address = address.as_deref().unwrap_or(text);
        let url = Url::options().base_url(base).parse(address).context("it is not a valid URL")?;
        if !matches!(url.scheme(), "http" | "https") {
            bail!("it is not an http or https URL");
        }
        let as_given = url == public(&url) && Url::parse(text).is_ok();
        let name = without_credentials(
            if as_given { text.into() } else { String::from(public(&url)) }.as_str(),
        );
        Ok(Self::new(name, Location::Url(url)))
    }

    pub fn url(&self) -> Option<&Url> {
        self.location.url()
    }

    /// Sorts the rotated copies of a log from the oldest to the live one: `a.log-20250331`, or
    /// `a.log.2.gz` and `a.log.1`, before `a.log`.
    pub fn rotation_order(&self) -> (&str, i64) {
        let name = self.name.trim_end_matches(".gz").trim_end_matches(".zst");
        let log = name.trim_end_matches(|c: char| c.is_ascii_digit() || "._-".contains(c));
        let may_be_log = self.url().is_none() && Path::new(log).extension().is_some();
        match name[log.len()..].replace(['.', '_', '-'], "").parse::<i64>() {
            Ok(count @ ..10_000) if may_be_log => (log, -count),
            Ok(date) if may_be_log => (log, date),
            _ => (name, i64::MAX),
        }
    }

    pub fn extension(&self) -> String {
        match &self.location {
            Location::Stdin => String::new(),
            Location::Path(path) => extension_of(path),
            Location::Url(url) | Location::Post(url, _) => extension_of(url.path()),
        }
    }
}

/// In lower case, and looking past what compression and rotation add: `log` for `a.log.2.gz`.
pub fn extension_of(path: impl AsRef<Path>) -> String {
    let name = path.as_ref().file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_added =
        |part: &str| matches!(part, "gz" | "zst" | "zstd") || !part.contains(char::is_alphabetic);
    let parts = name.split_once('.').map_or("", |(_, parts)| parts);
    parts.rsplit('.').find(|part| !is_added(part)).unwrap_or_default().into()
}

/// Tells resources apart. It is stored, so a query, which may hold a token, becomes a hash.
pub fn url_id(url: &Url) -> String {
    let path = &public(url)[..url::Position::AfterPath];
    match url.query() {
        Some(query) => format!("{path}?{}", &blake3::hash(query.as_bytes()).to_hex()[..32]),
        None => path.into(),
    }
}

/// `url` without its user and password.
pub(crate) fn public(url: &Url) -> Url {
    let mut url = url.clone();
    // This fails only for a URL that cannot have them.
    let _ = url.set_password(None).and(url.set_username(""));
    url
}
