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
pub(crate) enum Guard {
    Granted(Arc<[Grant]>),
    /// Any host on the public internet, and the proxies that lead there.
    Public,
}

impl Guard {
    pub(crate) fn check(&self, host: Host, port: u16) -> Result<(), Denied> {
        let is_allowed = match (self, &host) {
            (Self::Granted(grants), _) => grants.iter().any(|grant| grant.allows(&host, port)),
            (Self::Public, Host::Ipv4(address)) => is_public((*address).into()),
            (Self::Public, Host::Ipv6(address)) => is_public((*address).into()),
            // A proxy would resolve it out of sight.
            (Self::Public, Host::Domain(name)) => !is_private_name(name) && !is_proxy(name),
        };
        if is_allowed {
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
                || (matches!(self, Self::Public) && is_proxy(name))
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

fn is_private_name(name: &str) -> bool {
    let ending = name.trim_end_matches('.').rsplit_once('.').map(|(_, ending)| ending);
    ending.is_none_or(|it| {
        ["localhost", "local", "internal", "lan", "home", "corp", "arpa"].contains(&it)
    })
}

fn is_proxy(name: &str) -> bool {
    let variables =
        ["http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];
    let mut proxies = variables.iter().filter_map(|variable| std::env::var(variable).ok());
    proxies.any(|proxy| proxy.split(['/', ':', '@']).any(|part| part == name))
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
        let guard = Guard::Granted(grants.split(' ').map(|grant| grant.parse().unwrap()).collect());
        match guard.admit(name, port, found.split(' ').map(|ip| ip.parse().unwrap()).collect()) {
            Ok(admitted) => format!("{admitted:?}"),
            Err(denied) => format!("needs {}", denied.grant),
        }
    }

    #[test]
    fn a_public_guard_refuses_private_names_and_addresses() {
        let allows = |host| Guard::Public.check(Host::parse(host).unwrap(), 80).is_ok();
        let private =
            ["localhost", "a.localhost.", "wiki", "db.internal", "10.0.0.1", "0x7f.1", "[::1]"];
        assert_eq!(private.map(allows), [false; 7]);
        assert_eq!(["a.test", "1.2.3.4"].map(allows), [true; 2]);
        assert!(Guard::Public.admit("a.test", 80, vec![[10, 0, 0, 1].into()]).is_err());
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
