//! Enforces grants, on the URL and again on the addresses that its name resolves to.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::Host;

use crate::Grant;
use crate::address::{is_loopback, is_public};
use crate::grant::host_of;

/// A request that no grant covers.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.explain())]
pub struct Denied {
    /// The grant that would let it through.
    pub grant: Grant,
    /// The granted name that led to a private address, if that is what happened.
    pub via: Option<String>,
}

impl Denied {
    fn explain(&self) -> String {
        let grant = &self.grant;
        match &self.via {
            Some(name) => {
                format!("`{name}` is at the private address `{grant}`, which is not granted")
            }
            None => format!("access to `{grant}` is not granted"),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Guard(pub(crate) Arc<[Grant]>);

impl Guard {
    pub(crate) fn check(&self, host: Host, port: u16) -> Result<(), Denied> {
        if self.0.iter().any(|grant| grant.allows(&host, port)) {
            return Ok(());
        }
        Err(Denied { grant: Grant::needed(host, port), via: None })
    }

    /// Those of a granted name's addresses that may be used. Whoever runs the name chooses them,
    /// so a private one needs a grant of its own.
    fn admit(&self, name: &str, port: u16, found: Vec<IpAddr>) -> Result<Vec<IpAddr>, Denied> {
        let (admitted, refused): (Vec<_>, Vec<_>) = found.into_iter().partition(|&address| {
            is_public(address)
                || (address.is_loopback() && is_loopback(&Host::Domain(name)))
                || self.check(host_of(address), port).is_ok()
        });
        match refused.first() {
            Some(&address) if admitted.is_empty() => {
                Err(Denied { grant: Grant::needed(host_of(address), port), via: Some(name.into()) })
            }
            _ => Ok(admitted),
        }
    }
}

/// Checks the very addresses that the connection will use, so a name cannot change in between.
pub(crate) struct GuardedResolver {
    pub(crate) guard: Guard,
    pub(crate) port: u16,
}

impl Resolve for GuardedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let (guard, port) = (self.guard.clone(), self.port);
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), port)).await?;
            let admitted = guard.admit(name.as_str(), port, found.map(|at| at.ip()).collect())?;
            Ok(Box::new(admitted.into_iter().map(move |ip| SocketAddr::new(ip, port))) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admit(grants: &str, name: &str, port: u16, found: &str) -> String {
        let guard = Guard(grants.split(' ').map(|grant| grant.parse().unwrap()).collect());
        match guard.admit(name, port, found.split(' ').map(|ip| ip.parse().unwrap()).collect()) {
            Ok(admitted) => format!("{admitted:?}"),
            Err(denied) => format!("needs {}", denied.grant),
        }
    }

    #[test]
    fn a_private_address_needs_a_grant_that_names_it() {
        assert_eq!(admit("a.test", "a.test", 443, "10.0.0.1 1.2.3.4"), "[1.2.3.4]");
        assert_eq!(admit("a.test", "a.test", 443, "127.0.0.1"), "needs 127.0.0.1");
        assert_eq!(admit("a.test 10.0.0.1", "a.test", 443, "10.0.0.1"), "[10.0.0.1]");
        assert_eq!(admit("a.test 10.0.0.1:81", "a.test", 443, "10.0.0.1"), "needs 10.0.0.1");
        assert_eq!(admit("localhost:81", "localhost", 81, "::1 10.0.0.1"), "[::1]");
    }
}
