//! `--fields 'title, price:number, in_stock:bool, tags:list, note?'`.

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::{Map, Value, json};
use trommel_error::{Hint, hinted};

const EXAMPLE: &str = "write it like `--fields 'title, price:number, tags:list, note?'`";
const TYPES: &str = "the types are text, integer, number, bool, list, date, datetime, url and ip; \
                     a list of one, as `list[number]`; or choices, as `new|used`. \
                     A `?` after any allows null";

/// The JSON Schema that `shorthand` stands for.
pub(crate) fn expand(shorthand: &str) -> Result<Value> {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (entry, description) in entries(shorthand).hint(EXAMPLE)? {
        let (name, kind, is_optional) = split(entry).hint(EXAMPLE)?;
        let mut schema = schema_of(kind).ok_or_else(|| {
            hinted(anyhow!("the field `{name}` has the unknown type `{kind}`"), TYPES)
        })?;
        if let Some(description) = description {
            schema["description"] = description.into();
        }
        if is_optional {
            if let Some(Value::Array(choices)) = schema.get_mut("enum") {
                choices.push(Value::Null);
            }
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

/// Each field, with the description that follows it in double quotes.
fn entries(mut rest: &str) -> Result<Vec<(&str, Option<&str>)>> {
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let (entry, after) = rest.split_at(rest.find([',', '\n', '"']).unwrap_or(rest.len()));
        let (entry, mut description) = (entry.trim(), None);
        rest = after;
        if let Some(quoted) = rest.strip_prefix('"') {
            ensure!(
                !entry.is_empty() && !entry.contains(['{', '[']) || entry.ends_with([']', '?']),
                "`{entry}\"` in `--fields` is not a name"
            );
            let Some((text, after)) = quoted.split_once('"') else {
                bail!("the description of `{entry}` in `--fields` lacks its closing quote")
            };
            (description, rest) = (Some(text), after.trim_start_matches([' ', '\t', '\r']));
            ensure!(
                rest.is_empty() || rest.starts_with([',', '\n']),
                "`{entry}` in `--fields` lacks a comma"
            );
        }
        rest = rest.get(1..).unwrap_or_default();
        entries.extend((!entry.is_empty()).then_some((entry, description)));
    }
    Ok(entries)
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
    let has_two = kind.contains([':', ';']) || (kind.contains(' ') && !kind.contains('|'));
    ensure!(!has_two, "`{entry}` in `--fields` lacks a comma");
    Ok((name, kind, name_marked || kind_marked))
}

fn schema_of(kind: &str) -> Option<Value> {
    let inner = kind
        .split_once('[')
        .filter(|(outer, _)| ["list", "array"].contains(&&*outer.to_lowercase()));
    if let Some((_, inner)) = inner {
        return Some(
            json!({ "type": "array", "items": schema_of(inner.strip_suffix(']').filter(|it| !it.contains('['))?)? }),
        );
    }
    if kind.contains('|') {
        let mut choices = Vec::new();
        for choice in kind.split('|').map(str::trim) {
            (!choice.is_empty() && !choices.contains(&choice)).then(|| choices.push(choice))?;
        }
        // These are a union as Python writes it, or an `enum(a|b)`.
        let is_null = |it: &str| ["null", "none"].contains(&&*it.to_lowercase());
        let types = || choices.iter().filter(|it| !is_null(it)).map(|it| schema_of(it));
        let is_number = |it: Option<Value>| {
            it.is_some_and(|it| it["type"] == "integer" || it["type"] == "number")
        };
        let is_nullable = types().count() == 1 && types().all(|it| it.is_some());
        let is_split = choices.iter().any(|it| it.contains('(') != it.contains(')'));
        return (!is_nullable && !types().all(is_number) && !is_split)
            .then(|| json!({ "type": "string", "enum": choices }));
    }
    Some(match &*kind.to_ascii_lowercase() {
        "text" | "string" | "str" => json!({ "type": "string" }),
        "integer" | "int" => json!({ "type": "integer" }),
        "number" | "float" => json!({ "type": "number" }),
        "bool" | "boolean" => json!({ "type": "boolean" }),
        "list" | "array" => json!({ "type": "array", "items": { "type": "string" } }),
        "date" => json!({ "type": "string", "format": "date" }),
        "datetime" => json!({ "type": "string", "format": "date-time" }),
        "url" => json!({ "type": "string", "format": "uri" }),
        "ip" => json!({ "type": "string", "anyOf": [{ "format": "ipv4" }, { "format": "ipv6" }] }),
        _ => return None,
    })
}
