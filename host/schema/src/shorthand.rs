//! `--fields 'title, price:number, in_stock:bool, tags:list, note?'`.

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::{Map, Value, json};
use trommel_error::{Hint, hinted};

const EXAMPLE: &str = "write it like `--fields 'title, price:number, tags:list, note?'`";
const TYPES: &str = "the types are text, integer, number, bool, list, date, datetime and url";

/// The JSON Schema that `shorthand` stands for.
pub(crate) fn expand(shorthand: &str) -> Result<Value> {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for entry in shorthand.split([',', '\n']).map(str::trim).filter(|entry| !entry.is_empty()) {
        let (name, kind, is_optional) = split(entry).hint(EXAMPLE)?;
        let mut schema = schema_of(kind).ok_or_else(|| {
            hinted(anyhow!("the field `{name}` has the unknown type `{kind}`"), TYPES)
        })?;
        if is_optional {
            schema["type"] = json!([schema["type"], "null"]);
            schema["default"] = Value::Null;
        } else {
            required.push(name);
        }
        if properties.insert(name.to_owned(), schema).is_some() {
            bail!("the field `{name}` is named twice in `--fields`");
        }
    }
    if properties.is_empty() {
        return Err(hinted(anyhow!("`--fields` names no field"), EXAMPLE));
    }
    let names: Vec<&str> = properties.keys().map(String::as_str).collect();
    Ok(json!({
        "title": names.join(", "),
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    }))
}

/// The name, the type, and whether a `?` follows either.
fn split(entry: &str) -> Result<(&str, &str, bool)> {
    fn unmark(text: &str) -> (&str, bool) {
        let text = text.trim();
        text.strip_suffix('?').map_or((text, false), |bare| (bare.trim_end(), true))
    }
    let (name, kind) = entry.split_once(':').unwrap_or((entry, "text"));
    let ((name, name_marked), (kind, kind_marked)) = (unmark(name), unmark(kind));
    ensure!(!name.is_empty(), "`{entry}` in `--fields` has no name");
    // These betray JSON, another separator or a forgotten comma, not an odd name.
    let is_stray = |c: char| c.is_control() || "?;{}[]\"=".contains(c);
    ensure!(!name.contains(is_stray), "`{name}` in `--fields` is not a name");
    ensure!(!kind.contains([':', ' ', ';']), "`{entry}` in `--fields` lacks a comma");
    Ok((name, kind, name_marked || kind_marked))
}

fn schema_of(kind: &str) -> Option<Value> {
    Some(match &*kind.to_ascii_lowercase() {
        "text" | "string" | "str" => json!({ "type": "string" }),
        "integer" | "int" => json!({ "type": "integer" }),
        "number" | "float" => json!({ "type": "number" }),
        "bool" | "boolean" => json!({ "type": "boolean" }),
        "list" | "array" => json!({ "type": "array", "items": { "type": "string" } }),
        "date" => json!({ "type": "string", "format": "date" }),
        "datetime" => json!({ "type": "string", "format": "date-time" }),
        "url" => json!({ "type": "string", "format": "uri" }),
        _ => return None,
    })
}
