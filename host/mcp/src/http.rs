//! Streamable HTTP at `/mcp`, for whoever has the token.

use std::sync::Arc;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;
use trommel_error::Observer;
use trommel_net::is_loopback;
use url::{Host, Url};

use crate::Server;

pub struct HttpSettings {
    /// `HOST:PORT`
    pub address: String,
    pub token: String,
}

impl HttpSettings {
    pub(crate) async fn serve(self, server: Server, observer: &dyn Observer) -> Result<()> {
        let listener = TcpListener::bind(&self.address).await;
        let listener = listener.with_context(|| format!("cannot listen on `{}`", self.address))?;
        let address = listener.local_addr()?;
        observer.note(&format!("serving MCP at http://{address}/mcp"));
        if !address.ip().is_loopback() {
            observer.warn("the token and the results cross the network unencrypted");
        }
        // `guard` checks the host, which may be any address of the machine.
        let settings = StreamableHttpServerConfig::default().disable_allowed_hosts();
        let sessions = Arc::new(LocalSessionManager::default());
        let service = StreamableHttpService::new(move || Ok(server.clone()), sessions, settings);
        let router = Router::new()
            .route_service("/mcp", service)
            .layer(from_fn_with_state(Arc::new(self), guard));
        Ok(axum::serve(listener, router).await?)
    }

    /// A page can reach this server under a name that its author has pointed here.
    fn is_addressed_by(&self, headers: &HeaderMap) -> bool {
        let url = |authority: &str| Url::parse(&format!("http://{authority}")).ok();
        let Some(target) = headers.get(HOST).and_then(|it| url(it.to_str().ok()?)) else {
            return false;
        };
        let is_local = |url: &Url| url.host().is_some_and(|host| is_loopback(&host));
        let is_ours = is_local(&target)
            || !matches!(target.host(), Some(Host::Domain(_)))
            || url(&self.address).is_some_and(|own| own.host() == target.host());
        let mut origins =
            headers.get_all(ORIGIN).iter().map(|it| Url::parse(it.to_str().ok()?).ok());
        is_ours
            && origins
                .all(|it| it.is_some_and(|it| is_local(&it) || it.origin() == target.origin()))
    }

    fn admits(&self, headers: &HeaderMap) -> bool {
        let sent = headers.get(AUTHORIZATION).and_then(|it| it.to_str().ok()?.split_once(' '));
        // Hashes are compared in constant time.
        sent.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer")
                && blake3::hash(token.as_bytes()) == blake3::hash(self.token.as_bytes())
        })
    }
}

async fn guard(
    State(settings): State<Arc<HttpSettings>>,
    request: Request,
    next: Next,
) -> Response {
    if !settings.is_addressed_by(request.headers()) {
        (StatusCode::FORBIDDEN, "the `Host` or `Origin` is not this server's\n").into_response()
    } else if !settings.admits(request.headers()) {
        let challenge = [(WWW_AUTHENTICATE, "Bearer")];
        (StatusCode::UNAUTHORIZED, challenge, "send the bearer token\n").into_response()
    } else {
        next.run(request).await
    }
}
