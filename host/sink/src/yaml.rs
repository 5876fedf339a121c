//! Records as the items of a YAML list.

use std::io::Write;

use anyhow::Result;
use serde_json::Value;

pub(crate) fn write(record: &str, out: &mut impl Write) -> Result<()> {
    let item = [serde_json::from_str::<Value>(record)?];
    Ok(out.write_all(serde_saphyr::to_string(&item)?.as_bytes())?)
}
