//! What the operator allowed, and what a guest was refused.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use trommel_net::{Client, Denied, Grant, HeaderMap, HeaderName, Secret, Url};

/// What a tool may reach. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Grants {
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub http: BTreeSet<Grant>,
    /// Folders, by their canonical paths.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub read: BTreeSet<PathBuf>,
    /// Folders, by their canonical paths. They can be read too.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub write: BTreeSet<PathBuf>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub env: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub secrets: BTreeSet<SecretGrant>,
    /// A `wasi:keyvalue` store of its own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub store: bool,
    /// What `wasi:config` holds.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub config: BTreeMap<String, String>,
}

impl Grants {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn add(&mut self, other: &Self) {
        self.http.extend(other.http.iter().cloned());
        self.read.extend(other.read.iter().cloned());
        self.write.extend(other.write.iter().cloned());
        self.env.extend(other.env.iter().cloned());
        self.secrets.extend(other.secrets.iter().cloned());
        self.store |= other.store;
        self.config.extend(other.config.clone());
    }

    /// A key that `other` sets goes, whatever its value.
    #[must_use]
    pub fn without(&self, other: &Self) -> Self {
        let mut config = self.config.clone();
        config.retain(|key, _| !other.config.contains_key(key));
        Self {
            http: &self.http - &other.http,
            read: &self.read - &other.read,
            write: &self.write - &other.write,
            env: &self.env - &other.env,
            secrets: &self.secrets - &other.secrets,
            store: self.store && !other.store,
            config,
        }
    }

    /// The command-line flags that give these grants, as one line for a shell.
    pub fn flags(&self) -> String {
        fn each(flag: &str, values: impl IntoIterator<Item: Display>) -> Vec<String> {
            let quoted = |value: String| match shlex::try_quote(&value) {
                Ok(quoted) => format!("--{flag} {quoted}"),
                Err(_) => format!("--{flag} ''"),
            };
            values.into_iter().map(|value| quoted(value.to_string())).collect()
        }
        let flags = [
            each("allow-http", &self.http),
            each("allow-read", self.read.iter().map(|folder| folder.display())),
            each("allow-write", self.write.iter().map(|folder| folder.display())),
            each("allow-env", &self.env),
            each("secret", &self.secrets),
            Vec::from_iter(self.store.then(|| "--allow-store".into())),
            each("set", self.config.iter().map(|(key, value)| format!("{key}={value}"))),
        ];
        flags.concat().join(" ")
    }

    /// A client that reaches the granted hosts. Fails if a secret's variable is not set.
    pub fn client(&self) -> Result<Client> {
        let secrets = self.secrets.iter().map(SecretGrant::read).collect::<Result<_>>()?;
        Ok(Client::guarded(self.http.iter().cloned(), secrets))
    }

    /// The headers that the secrets add to a request for `url`.
    pub fn secret_headers(&self, url: &Url) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        for secret in &self.secrets {
            secret.read()?.attach(url, &mut headers);
        }
        Ok(headers)
    }

    /// The folders that may be read.
    pub fn readable(&self) -> impl Iterator<Item = &Path> {
        self.read.union(&self.write).map(PathBuf::as_path)
    }

    /// The canonical form of `path`, if that lies in a folder that may be read.
    pub fn check_read(&self, path: &Path) -> Result<PathBuf, Denial> {
        let real = super::resolve(&std::path::absolute(path).unwrap_or_else(|_| path.into()));
        let granted = self.readable().any(|folder| real.starts_with(folder));
        if granted { Ok(real) } else { Err(Denial::Read(real)) }
    }

    /// The granted variables that are set. One that holds a secret is never among them.
    pub fn variables(&self) -> Vec<(&str, String)> {
        let secret = |name: &str| self.secrets.iter().any(|secret| secret.variable == name);
        let visible = self.env.iter().map(String::as_str).filter(|name| !secret(name));
        visible.filter_map(|name| Some((name, std::env::var(name).ok()?))).collect()
    }
}

/// Leave to have a variable sent to one host in one header: `VAR:HOST[:PORT]:HEADER[=SCHEME]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct SecretGrant {
    pub variable: String,
    pub host: Grant,
    header: String,
    scheme: Option<String>,
}

/// What may precede a secret in its header. The client masks the secret alone after these.
const SCHEMES: [&str; 4] = ["Bearer", "Basic", "Token", "token"];

impl SecretGrant {
    fn read(&self) -> Result<Secret> {
        let Self { variable, host, header, scheme } = self;
        let value = std::env::var(variable).ok().filter(|value| !value.trim().is_empty());
        let value = value.with_context(|| format!("the secret `{variable}` is not set"))?;
        let value = scheme.iter().map(String::as_str).chain([value.trim()]).collect::<Vec<_>>();
        Secret::new(host.clone(), header, &value.join(" "))
            .with_context(|| format!("cannot use the secret `{variable}`"))
    }
}

impl FromStr for SecretGrant {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        const FORM: &str =
            "expected VAR:HOST[:PORT]:HEADER, as in `API_KEY:api.example.com:X-Api-Key`";
        let (variable, rest) = text.split_once(':').context(FORM)?;
        let (host, header) = rest.rsplit_once(':').context(FORM)?;
        let (header, scheme) = header.split_once('=').map_or((header, None), |(h, s)| (h, Some(s)));
        let is_port = header.parse::<u16>().is_ok();
        ensure!(is_variable(variable) && HeaderName::from_str(header).is_ok() && !is_port, FORM);
        ensure!(
            scheme.is_none_or(|scheme| SCHEMES.contains(&scheme)),
            "the scheme after `=` must be one of {}",
            SCHEMES.join(", ")
        );
        let (variable, header, scheme) = (variable.into(), header.into(), scheme.map(Into::into));
        Ok(Self { variable, host: host.parse()?, header, scheme })
    }
}

impl Display for SecretGrant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.variable, self.host, self.header)?;
        self.scheme.iter().try_for_each(|scheme| write!(f, "={scheme}"))
    }
}

impl TryFrom<String> for SecretGrant {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<SecretGrant> for String {
    fn from(secret: SecretGrant) -> Self {
        secret.to_string()
    }
}

/// Whether `name` can name an environment variable.
pub fn is_variable(name: &str) -> bool {
    (1..=256).contains(&name.len()) && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
}

/// Something that a tool tried and no grant covers.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Denial {
    #[error(transparent)]
    Http(Denied),
    #[error("reading `{}` is not granted", .0.display())]
    Read(PathBuf),
    #[error("writing `{}` is not granted", .0.display())]
    Write(PathBuf),
    #[error("the variable `{0}` is not granted")]
    Env(String),
    #[error("the setting `{0}` has no value")]
    Config(String),
    #[error("a store is not granted")]
    Store,
}

impl Denial {
    /// The denial that `error` stems from, if any.
    pub fn behind(error: &anyhow::Error) -> Option<Self> {
        use trommel_error::cause;

        cause(error).cloned().or_else(|| cause(error).cloned().map(Self::Http))
    }

    /// The narrowest grant that would have allowed it.
    pub fn remedy(&self) -> Grants {
        let folder =
            |path: &Path| path.parent().filter(|_| !path.is_dir()).unwrap_or(path).to_owned();
        let mut grants = Grants::default();
        match self {
            Self::Http(denied) => grants.http = [denied.grant.clone()].into(),
            Self::Read(path) => grants.read = [folder(path)].into(),
            Self::Write(path) => grants.write = [folder(path)].into(),
            Self::Env(name) => grants.env = [name.clone()].into(),
            Self::Config(key) => grants.config = [(key.clone(), "VALUE".into())].into(),
            Self::Store => grants.store = true,
        }
        grants
    }
}
