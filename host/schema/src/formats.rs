//! The `format`s that are asserted, and those that a schema names in vain.

use std::collections::BTreeSet;
use std::net::IpAddr;

use jsonschema::ValidationOptions;
use serde_json::json;

use crate::outline::Outline;

pub(crate) fn options() -> ValidationOptions<'static> {
    let options = jsonschema::options().offline().should_validate_formats(true);
    // Pydantic's name for either version.
    options.with_format("ipvanyaddress", |text: &str| text.parse::<IpAddr>().is_ok())
}

pub(crate) fn ignored(outline: &Outline) -> BTreeSet<&str> {
    let is_ignored = |format: &&str| {
        let mut probe = json!({ "format": format });
        if let Some(dialect) = outline.json().get("$schema") {
            probe["$schema"] = dialect.clone();
        }
        options().should_ignore_unknown_formats(false).build(&probe).is_err()
    };
    // Building a validator takes milliseconds, which most runs can spare themselves.
    let is_usual = |format: &&str| ["date", "date-time", "ipv4", "ipv6", "uri"].contains(format);
    let named = outline.ids().filter_map(|id| outline.source(id).get("format")?.as_str());
    named.filter(|it| !is_usual(it)).filter(is_ignored).collect()
}
