//! Registries, in the CNCF's layout for WebAssembly, which wkg and Wassette share.

use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use bytesize::ByteSize;
use docker_credential::{CredentialRetrievalError, DockerCredential};
use futures::TryStreamExt;
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::errors::OciDistributionError;
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest, WASM_LAYER_MEDIA_TYPE};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference};
use serde_json::json;
use trommel_error::{hinted, usage};
use trommel_net::{Url, is_loopback};
use trommel_sandbox::{MAX_COMPONENT_BYTES, as_component, interface_names};
use trommel_toolbox::{Component, sha256};

pub(crate) const SCHEME: &str = "oci://";
const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";
const PATIENCE: Duration = Duration::from_secs(120);

struct Repository {
    client: Client,
    image: Reference,
    login: RegistryAuth,
}

/// The plugin, and the digest of its manifest.
pub(crate) async fn pull(source: &str) -> Result<(Component, String)> {
    let repository = Repository::open(source)?;
    let pulled = repository.pull().await.map_err(|error| repository.explain(error));
    pulled.with_context(|| format!("cannot pull `{source}`"))
}

/// Publishes `component`, and gives the digest of its manifest.
pub async fn push(component: &Component, target: &str) -> Result<String> {
    let repository = Repository::open(target)?;
    let pushed = repository.push(component).await.map_err(|error| repository.explain(error));
    pushed.with_context(|| format!("cannot push to `{target}`"))
}

impl Repository {
    fn open(url: &str) -> Result<Self> {
        let image = url.strip_prefix(SCHEME).and_then(|it| it.parse::<Reference>().ok());
        let image = image.ok_or_else(|| {
            usage(anyhow!("`{url}` is not like `oci://HOST/NAME:TAG`, in lower case"))
        })?;
        let registry = Url::parse(&format!("http://{}", image.registry()))?;
        // As with Docker, only a registry on this machine is spoken to without TLS.
        let is_local = registry.host().is_some_and(|host| is_loopback(&host));
        trommel_net::prepare_tls();
        let client = Client::try_from(ClientConfig {
            protocol: if is_local { ClientProtocol::Http } else { ClientProtocol::Https },
            use_monolithic_push: true,
            // An index names systems, and a component runs on any.
            platform_resolver: Some(Box::new(|entries| Some(entries.first()?.digest.clone()))),
            connect_timeout: Some(Duration::from_secs(10)),
            read_timeout: Some(PATIENCE),
            user_agent: trommel_net::Client::USER_AGENT,
            ..ClientConfig::default()
        })?;
        Ok(Self { client, login: login(image.resolve_registry())?, image })
    }

    async fn pull(&self) -> Result<(Component, String)> {
        let (manifest, digest) = self.client.pull_image_manifest(&self.image, &self.login).await?;
        let mut layers = manifest.layers.iter();
        let layer =
            layers.find(|it| [LAYER_TYPE, WASM_LAYER_MEDIA_TYPE].contains(&&*it.media_type));
        let layer = layer.context("it holds no WebAssembly, and may be a container image")?;
        let limit = ByteSize(MAX_COMPONENT_BYTES);
        ensure!(layer.size.unsigned_abs() <= limit.0, "it is larger than {limit}");

        // The stream ends in an error unless it has the layer's digest.
        let (mut chunks, mut wasm) =
            (self.client.pull_blob_stream(&self.image, layer).await?, Vec::new());
        while let Some(chunk) = chunks.try_next().await? {
            wasm.extend(chunk);
            ensure!(
                wasm.len() as i64 <= layer.size,
                "it is larger than its manifest says, so its digest is wrong"
            );
        }
        let name = self.image.repository().rsplit('/').next().unwrap_or_default();
        Ok((Component::new(name, wasm), digest))
    }

    async fn push(&self, component: &Component) -> Result<String> {
        let wasm = component.as_one_file();
        let (imports, exports) = interface_names(&wasm);
        let mut config = json!({
            "created": jiff::Timestamp::now(),
            "architecture": "wasm",
            "os": "wasip1",
            "layerDigests": [sha256(&wasm)],
        });
        if *as_component(&wasm).await? == *wasm {
            config["os"] = "wasip2".into();
            config["component"] = json!({ "imports": imports, "exports": exports });
        }
        let title = ("org.opencontainers.image.title".into(), format!("{}.wasm", component.name));
        let layers = [ImageLayer::new(wasm, LAYER_TYPE.into(), Some([title].into()))];
        let config = Config::new(config.to_string(), CONFIG_TYPE.into(), None);
        let mut manifest = OciImageManifest::build(&layers, &config, None);
        manifest.media_type = Some(OCI_IMAGE_MEDIA_TYPE.into());
        self.client.push(&self.image, &layers, config, &self.login, Some(manifest)).await?;
        Ok(self.client.fetch_manifest_digest(&self.image, &self.login).await?)
    }

    fn explain(&self, error: Error) -> Error {
        use OciDistributionError::{AuthenticationFailure, ServerError, UnauthorizedError};
        match error.downcast_ref() {
            Some(
                UnauthorizedError { .. }
                | AuthenticationFailure(_)
                | ServerError { code: 401 | 403, .. },
            ) => {
                let registry = self.image.registry();
                let error = match self.login {
                    RegistryAuth::Anonymous => {
                        anyhow!("`{registry}` wants a login, and Docker has stored none")
                    }
                    _ => anyhow!("`{registry}` does not accept the login that Docker has stored"),
                };
                hinted(error, format!("run `docker login {registry}`"))
            }
            _ => error,
        }
    }
}

/// What `docker login` stored for `registry`, in its file or with a helper.
fn login(registry: &str) -> Result<RegistryAuth> {
    use CredentialRetrievalError::{ConfigNotFound, HelperFailure, NoCredentialConfigured};
    let server =
        if registry == "index.docker.io" { "https://index.docker.io/v1/" } else { registry };
    match docker_credential::get_credential(server) {
        Ok(DockerCredential::UsernamePassword(user, password)) => {
            Ok(RegistryAuth::Basic(user, password))
        }
        // Azure, which issues these, takes one as the password of a user with this name.
        Ok(DockerCredential::IdentityToken(token)) => {
            Ok(RegistryAuth::Basic("00000000-0000-0000-0000-000000000000".into(), token))
        }
        // A helper fails when it has nothing stored, and a missing file cannot be read.
        Err(
            ConfigNotFound
            | NoCredentialConfigured
            | HelperFailure { .. }
            | CredentialRetrievalError::ConfigReadError
            | CredentialRetrievalError::HelperCommunicationError,
        ) => Ok(RegistryAuth::Anonymous),
        Err(error) => bail!("Docker's login for `{registry}` cannot be read: {error}"),
    }
}
