use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use url::Url;

/// Where `link` leads in a browser, which writes a query in the `encoding` of the link's page.
pub fn resolve(base: Option<&str>, link: &str, encoding: Option<&str>) -> Option<Url> {
    let base = base.and_then(|base| Url::parse(base).ok());
    let encoding = encoding.and_then(|label| Encoding::for_label(label.as_bytes()));
    let encode: &dyn Fn(&str) -> Cow<'_, [u8]> = &|query| encoding.unwrap_or(UTF_8).encode(query).0;
    Url::options().base_url(base.as_ref()).encoding_override(Some(encode)).parse(link).ok()
}
