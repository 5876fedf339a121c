//! Reading a schema from a JSON or YAML file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use trommel_error::{Hint, hinted};

use crate::{Schema, strict_json};

const MAX_MEGABYTES: u64 = 4;

/// A document with none of these is probably a sample record, and would accept anything.
const DESCRIBING: &[&str] =
    &["properties", "patternProperties", "additionalProperties", "$ref", "allOf", "anyOf", "oneOf"];

impl Schema {
    /// Reads a schema: as JSON if the file's name ends in `.json`, else as YAML, which includes it.
    pub fn from_file(path: &Path) -> Result<Self> {
        let name = path.display();
        let json = read(path).with_context(|| format!("cannot read the schema `{name}`"))?;
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        compile(json, &stem).with_context(|| format!("the schema `{name}` is not valid"))
    }
}

fn compile(json: Value, name: &str) -> Result<Schema> {
    let schema = Schema::compile(json, name)?;
    if DESCRIBING.iter().all(|keyword| schema.json().get(keyword).is_none()) {
        let hint = "list the fields under `properties`, or use `--fields 'title, price:number'`";
        return Err(hinted(anyhow!("it declares no properties"), hint));
    }
    Ok(schema)
}

fn read(path: &Path) -> Result<Value> {
    let (mut bytes, limit) = (Vec::new(), MAX_MEGABYTES << 20);
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, "it is larger than {MAX_MEGABYTES} MiB");
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&bytes);
    if is_garbled || text.contains('\0') {
        return Err(anyhow!("it is not UTF-8 text")).hint("save it as UTF-8");
    }
    ensure!(!text.trim().is_empty(), "it is empty");
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
        strict_json::parse(&text).map_err(|error| anyhow!("it is not JSON: {error}"))
    } else {
        parse_yaml(&text).map_err(|error| anyhow!("it is not YAML: {error}"))
    }
}

fn parse_yaml(text: &str) -> Result<Value, serde_saphyr::Error> {
    // Otherwise `enum: [yes, no]` and a property called `y` would be booleans.
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options(text, options)
}
