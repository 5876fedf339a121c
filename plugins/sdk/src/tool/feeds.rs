//! The host's reader of RSS, Atom and JSON Feed.

use serde_json::Value;

use super::http::Response;
use crate::Result;
use crate::bindings::tool_world::trommel::plugin::feeds;

/// The entries of a feed, in the shape that extractors receive them.
#[track_caller]
pub fn parse(body: impl AsRef<[u8]>) -> Result<Vec<Value>> {
    Ok(serde_json::from_str(&feeds::parse(body.as_ref(), None, None)?)?)
}

/// Like [`parse`], but also heeds the response's encoding and resolves links against its URL.
#[track_caller]
pub fn parse_response(response: &Response) -> Result<Vec<Value>> {
    let content_type = response.header("content-type");
    let entries = feeds::parse(response.bytes(), Some(response.url()), content_type)?;
    Ok(serde_json::from_str(&entries)?)
}
