//! One thing that can be opened.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use url::Url;

#[derive(Clone, Debug)]
pub struct SourceRef {
    /// As the user gave it, but for a password.
    pub name: String,
    pub location: Location,
}

#[derive(Clone, Debug)]
pub enum Location {
    Stdin,
    Path(PathBuf),
    Url(Url),
}

impl SourceRef {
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
        Ok(Self { name: text.into(), location })
    }

    pub fn file(path: PathBuf) -> Self {
        Self { name: path.display().to_string(), location: Location::Path(path) }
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
        let as_given = url.password().is_none() && Url::parse(text).is_ok();
        let name = if as_given { text.into() } else { public(&url).into() };
        Ok(Self { name, location: Location::Url(url) })
    }

    pub fn url(&self) -> Option<&Url> {
        match &self.location {
            Location::Url(url) => Some(url),
            Location::Stdin | Location::Path(_) => None,
        }
    }

    /// In lower case, and looking past what compression and rotation add: `log` for `a.log.2.gz`.
    pub fn extension(&self) -> String {
        let path = match &self.location {
            Location::Stdin => Path::new(""),
            Location::Path(path) => path,
            Location::Url(url) => Path::new(url.path()),
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_added = |part: &str| part == "gz" || !part.contains(char::is_alphabetic);
        let parts = name.split_once('.').map_or("", |(_, parts)| parts);
        parts.rsplit('.').find(|part| !is_added(part)).unwrap_or_default().into()
    }
}

/// Tells resources apart. It is stored, so a query, which may hold a token, becomes a hash.
pub fn url_id(url: &Url) -> String {
    let path = &public(url)[..url::Position::AfterPath];
    match url.query() {
        Some(query) => format!("{path}?{}", &blake3::hash(query.as_bytes()).to_hex()[..32]),
        None => path.into(),
    }
}

/// `url` as it may be shown and kept.
pub(crate) fn public(url: &Url) -> Url {
    let mut url = url.clone();
    // This fails only for a URL that cannot have a password.
    let _ = url.set_password(None);
    url
}
