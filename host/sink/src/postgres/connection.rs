//! A connection to Postgres that code which cannot await may use.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, Result};
use futures::executor::block_on;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, SignatureScheme};
use rustls_platform_verifier::Verifier;
use tokio_postgres::config::SslMode;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Config, Row};
use tokio_postgres_rustls::MakeRustlsConnect;
use trommel_error::Hint;

use super::PostgresUrl;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) type Parameters<'a> = &'a [&'a (dyn ToSql + Sync)];

pub(super) struct Connection(pub Client);

impl Connection {
    pub(super) fn open(url: &PostgresUrl) -> Result<Self> {
        let mut config: Config = url.without(&["sslmode", "sslrootcert"])?.as_str().parse()?;
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        let hint = match config.get_password() {
            Some(_) => "check the host, the database, the user and the password",
            None => "check the host, the database and the user; a password can be in `PGPASSWORD`",
        };
        if config.get_hosts().is_empty() {
            config.host("localhost");
        }
        let (mode, tls) = tls(url)?;
        config.ssl_mode(mode);

        // The caller may block the only thread of its own runtime.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            runtime.block_on(async {
                match config.connect(MakeRustlsConnect::new(tls)).await {
                    Ok((client, connection)) => {
                        let _ = sender.send(Ok(client));
                        // Its failure is that of the client's next call.
                        let _ = connection.await;
                    }
                    Err(error) => drop(sender.send(Err(error))),
                }
            });
        });
        let client =
            receiver.recv_timeout(CONNECT_TIMEOUT).ok().context("the server does not answer");
        client.and_then(|it| Ok(Self(it?))).hint(hint)
    }

    pub(super) fn run(&self, statements: &str) -> Result<()> {
        Ok(block_on(self.0.batch_execute(statements))?)
    }

    pub(super) fn execute(&self, sql: &str, parameters: Parameters<'_>) -> Result<u64> {
        Ok(block_on(self.0.execute(sql, parameters))?)
    }

    pub(super) fn query(&self, sql: &str, parameters: Parameters<'_>) -> Result<Vec<Row>> {
        Ok(block_on(self.0.query(sql, parameters))?)
    }

    /// The first value of the first row, if there is one.
    pub(super) fn number(&self, sql: &str, parameters: Parameters<'_>) -> Result<Option<u64>> {
        let rows = self.query(sql, parameters)?;
        Ok(rows.first().map(|row| row.try_get(0)).transpose()?.map(i64::unsigned_abs))
    }
}

/// `sslmode` means what it does to psql, except that `verify-ca` checks the host's name too.
fn tls(url: &PostgresUrl) -> Result<(SslMode, ClientConfig)> {
    let roots = url.parameter("sslrootcert");
    let (mode, verifies) = match url.parameter("sslmode").as_deref() {
        Some("disable") => (SslMode::Disable, false),
        None | Some("allow" | "prefer") => (SslMode::Prefer, roots.is_some()),
        Some("require") => (SslMode::Require, roots.is_some()),
        Some("verify-ca" | "verify-full") => (SslMode::Require, true),
        Some(other) => anyhow::bail!("`{other}` is no `sslmode`"),
    };
    #[expect(deprecated, reason = "ring builds in seconds, and its successor in minutes")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider.clone());
    let builder = builder.with_safe_default_protocol_versions()?;
    let verifier: Arc<dyn ServerCertVerifier> = match roots.filter(|it| it != "system") {
        _ if !verifies => Arc::new(AnyCertificate(provider)),
        None => Arc::new(Verifier::new(provider)?),
        Some(file) => {
            let mut store = rustls::RootCertStore::empty();
            let unreadable = || format!("cannot read `{file}`");
            for root in CertificateDer::pem_file_iter(&file).with_context(unreadable)? {
                store.add(root.with_context(unreadable)?)?;
            }
            return Ok((mode, builder.with_root_certificates(store).with_no_client_auth()));
        }
    };
    Ok((mode, builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth()))
}

/// Encrypts without asking who the server is, as psql does unless it is told to verify.
#[derive(Debug)]
struct AnyCertificate(Arc<CryptoProvider>);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(
            message,
            certificate,
            signed,
            &self.0.signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(
            message,
            certificate,
            signed,
            &self.0.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.signature_verification_algorithms.supported_schemes()
    }
}
