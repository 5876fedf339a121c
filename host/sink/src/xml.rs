//! Records as XML elements.

use std::io::Write;

use anyhow::Result;
use serde_json::value::RawValue;

use crate::record::{Cell, fields};

pub(crate) const OPENING: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<records>\n";
pub(crate) const CLOSING: &str = "</records>\n";

pub(crate) fn write(record: &str, out: &mut impl Write) -> Result<()> {
    element("record", serde_json::from_str(record)?, 1, out)
}

fn element(name: &str, value: &RawValue, depth: usize, out: &mut impl Write) -> Result<()> {
    let indent = "  ".repeat(depth);
    let tag = if is_name(name) { name } else { "field" };
    write!(out, "{indent}<{tag}")?;
    if tag != name {
        write!(
            out,
            " name=\"{}\"",
            escape(name).replace('"', "&quot;").replace('\n', "&#10;").replace('\t', "&#9;")
        )?;
    }
    let children = match Cell::of(value)? {
        Cell::Null => return Ok(writeln!(out, " null=\"true\"/>")?),
        Cell::Text(text) => return Ok(writeln!(out, ">{}</{tag}>", escape(&text))?),
        Cell::Boolean(_) | Cell::Number(_) => return Ok(writeln!(out, ">{value}</{tag}>")?),
        Cell::Object(json) => fields(json)?,
        Cell::List(json) => {
            let items: Vec<&RawValue> = serde_json::from_str(json)?;
            items.into_iter().map(|item| ("item".into(), item)).collect()
        }
    };
    if children.is_empty() {
        return Ok(writeln!(out, "/>")?);
    }
    writeln!(out, ">")?;
    anyhow::ensure!(depth <= crate::record::MAX_DEPTH, "a record is nested too deeply");
    for (name, child) in children {
        element(&name, child, depth + 1, out)?;
    }
    Ok(writeln!(out, "{indent}</{tag}>")?)
}

/// Whether every XML parser takes this as an element's name, with no special meaning.
fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.'))
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\r' => escaped.push_str("&#13;"),
            '\t' | '\n' => escaped.push(c),
            // XML 1.0 has no spelling for these.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(c),
        }
    }
    escaped
}
