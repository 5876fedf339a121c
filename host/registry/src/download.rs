//! A plugin at a URL.

use anyhow::{Context, Result, anyhow, ensure};
use trommel_error::hinted;
use trommel_net::{Client, Options, Url, is_loopback};
use trommel_sandbox::MAX_COMPONENT_BYTES;
use trommel_toolbox::{Component, sha256};

const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(600);

/// The plugin and its digest, which the URL may state as `#sha256=HEX`.
pub(crate) async fn get(source: &str) -> Result<(Component, String)> {
    let url = Url::parse(source).with_context(|| format!("`{source}` is not a URL"))?;
    let stated = url.fragment().map(|fragment| {
        let hex = fragment.strip_prefix("sha256=").context("only `#sha256=HEX` may end the URL")?;
        anyhow::Ok(format!("sha256:{}", hex.to_lowercase()))
    });
    let stated = stated.transpose()?;
    let vet = |url: &Url| {
        if stated.is_some() || is_protected(url) {
            return Ok(());
        }
        let error = anyhow!("anyone on the way could change the code at `{url}`");
        Err(hinted(error, "use `https://`, or end the URL in `#sha256=HEX`"))
    };
    vet(&url)?;
    let options =
        Options { max_bytes: MAX_COMPONENT_BYTES, timeout: TIMEOUT, ..Options::default() };
    let fetched = Client::open().get(&url, &options).await;
    let fetched = fetched.with_context(|| format!("cannot fetch `{source}`"))?;
    vet(&fetched.url)?;
    let digest = sha256(&fetched.body);
    ensure!(stated.is_none_or(|it| it == digest), "`{source}` has another digest, {digest}");
    let file = url.path().rsplit('/').next().unwrap_or_default();
    Ok((Component::new(file.trim_end_matches(".wasm"), fetched.body), digest))
}

fn is_protected(url: &Url) -> bool {
    url.scheme() == "https" || url.host().is_some_and(|host| is_loopback(&host))
}
