use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT_ENCODING, HOST, RANGE};
use http::{HeaderMap, Method};
use url::Url;

use crate::address::is_loopback;
use crate::error::within;
use crate::grant::endpoint;
use crate::guard::{Guard, GuardedResolver};
use crate::secret::Mask;
use crate::{Error, Grant, Response, Secret};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// An HTTP client. Making one costs nothing until it is used, and clones share connections.
#[derive(Clone)]
pub struct Client {
    guard: Option<Guard>,
    secrets: Arc<[Secret]>,
    mask: Mask,
    pools: Arc<Mutex<HashMap<Route, reqwest::Client>>>,
}

/// What connections must have in common to share a pool.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Route {
    /// The guard's resolver is not told the port, so each port gets its own.
    port: u16,
    tls: bool,
    may_use_proxy: bool,
}

impl Client {
    /// How trommel introduces itself, unless a request has a `User-Agent` of its own.
    pub const USER_AGENT: &str = concat!("trommel/", env!("CARGO_PKG_VERSION"));

    /// The operator's own client: it reaches anything, and honours the proxy variables.
    pub fn open() -> Self {
        Self { guard: None, secrets: Arc::default(), mask: Mask::default(), pools: Arc::default() }
    }

    /// A client that reaches only what is granted, never through a proxy. A secret grants nothing.
    pub fn guarded(grants: impl IntoIterator<Item = Grant>, secrets: Vec<Secret>) -> Self {
        Self {
            guard: Some(Guard::Granted(grants.into_iter().collect())),
            mask: Mask::new(&secrets),
            secrets: secrets.into(),
            pools: Arc::default(),
        }
    }

    /// This client, but kept from private addresses unless they are granted.
    pub fn public_only(&self) -> Self {
        match self.guard {
            Some(_) => self.clone(),
            None => Self { guard: Some(Guard::Public), ..Self::open() },
        }
    }

    /// Whether `url` may be requested, as far as can be told without looking its name up.
    pub fn check(&self, url: &Url) -> Result<(), Error> {
        self.route(url).map(drop)
    }

    /// Makes one request: no redirect is followed, nothing is retried and any status is a success.
    /// The server may stay silent for `patience` at a time.
    pub async fn send(
        &self,
        request: http::Request<Bytes>,
        patience: Duration,
    ) -> Result<Response, Error> {
        let (head, body) = request.into_parts();
        let url = head.uri.to_string();
        let url = Url::parse(&url).map_err(|_| Error::NotHttp(url))?;
        self.hop(head.method, url, head.headers, body, patience).await
    }

    pub(crate) async fn hop(
        &self,
        method: Method,
        url: Url,
        mut headers: HeaderMap,
        body: Bytes,
        patience: Duration,
    ) -> Result<Response, Error> {
        let pool = self.pool(self.route(&url)?)?;
        if self.guard.is_some() {
            // It could pick another site that is served from the granted address.
            headers.remove(HOST);
        }
        if !self.secrets.is_empty() {
            // An echoed secret can only be masked if it arrives whole, in an encoding we read.
            headers.remove(RANGE);
            headers.remove(ACCEPT_ENCODING);
        }
        for secret in self.secrets.iter() {
            secret.attach(&url, &mut headers);
        }
        let mut request = pool.request(method, url).headers(headers);
        if !body.is_empty() {
            request = request.body(body);
        }
        let response = within(patience, async { Ok(request.send().await?) }).await?;
        Ok(Response::new(response, patience, self.mask.clone()))
    }

    fn route(&self, url: &Url) -> Result<Route, Error> {
        let (host, port) = endpoint(url).ok_or_else(|| Error::NotHttp(url.to_string()))?;
        // A proxy resolves names itself, out of the guard's sight, and has a loopback of its own.
        let may_use_proxy = !matches!(self.guard, Some(Guard::Granted(_))) && !is_loopback(&host);
        if let Some(guard) = &self.guard {
            guard.check(host, port)?;
        }
        Ok(Route { port, tls: url.scheme() == "https", may_use_proxy })
    }

    fn pool(&self, route: Route) -> Result<reqwest::Client, Error> {
        let mut pools = self.pools.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pool) = pools.get(&route) {
            return Ok(pool.clone());
        }
        prepare_tls();
        let mut builder = reqwest::Client::builder()
            .user_agent(Self::USER_AGENT)
            .redirect(reqwest::redirect::Policy::none())
            .referer(false)
            .connect_timeout(CONNECT_TIMEOUT);
        if !route.may_use_proxy {
            builder = builder.no_proxy();
            if !route.tls {
                // Reading the system's certificates is most of the cost of a pool.
                builder = builder.tls_certs_only([]);
            }
        }
        if let Some(guard) = self.guard.clone() {
            builder = builder.dns_resolver(GuardedResolver { guard, port: route.port });
        }
        Ok(pools.entry(route).or_insert(builder.build()?).clone())
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("guard", &self.guard).finish_non_exhaustive()
    }
}

/// To be called before any `reqwest` client is made, in this crate or another.
pub fn prepare_tls() {
    // This fails only if a provider is installed already, which serves as well.
    // The alternative, aws-lc, adds minutes to a cold build.
    #[allow(deprecated)]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
