//! Plugins from elsewhere: OCI registries, and plain URLs.

mod download;
mod oci;

use anyhow::Result;
pub use oci::push;
use trommel_toolbox::{Component, Receipt};

/// Whether `source` is for [`pull`], and no path.
pub fn is_remote(source: &str) -> bool {
    [oci::SCHEME, "https://", "http://"].iter().any(|scheme| source.starts_with(scheme))
}

/// Gets a plugin, named after the end of `source`. Every digest that is stated is checked.
pub async fn pull(source: &str) -> Result<(Component, Receipt)> {
    let (component, digest) = if source.starts_with(oci::SCHEME) {
        oci::pull(source).await
    } else {
        download::get(source).await
    }?;
    let receipt = Receipt::of_url(source, digest, &component.wasm);
    Ok((component, receipt))
}
