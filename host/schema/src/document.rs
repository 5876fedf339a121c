//! A schema as a JSON document: where its subschemas are, and where its references lead.

use std::collections::HashMap;

use anyhow::{Error, Result, anyhow, bail};
use jsonschema::ValidationError;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use trommel_error::hinted;
use url::Url;

use crate::violation;

/// Keywords that hold a schema, or a list of them.
const HOLDERS: &[&str] = &[
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];

/// Keywords that hold schemas by name.
const NAMED_HOLDERS: &[&str] = &[
    "$defs",
    "definitions",
    "dependencies",
    "dependentSchemas",
    "patternProperties",
    "properties",
];

/// The JSON Pointer of the member `name` of what is at `parent`.
pub(crate) fn child(parent: &str, name: &str) -> String {
    format!("{parent}/{}", name.replace('~', "~0").replace('/', "~1"))
}

/// A JSON Pointer, for a message.
pub(crate) fn place(pointer: &str) -> String {
    if pointer.is_empty() { "the top level".into() } else { format!("`{pointer}`") }
}

/// Words the validator's complaint about a schema.
pub(crate) fn invalid(error: &ValidationError) -> Error {
    let pointer = error.instance_path().as_str();
    let message = anyhow!("at {}: {}", place(pointer), violation::summarise(error));
    match pointer.rsplit('/').next() {
        Some("required") => {
            hinted(message, "`required` is a list of names, and stands beside `properties`")
        }
        _ => message,
    }
}

/// `schema`, which is at `pointer`, and every schema within it, parents first.
pub(crate) fn subschemas<'a>(pointer: &str, schema: &'a Value) -> Vec<(String, &'a Value)> {
    let mut found = vec![(pointer.to_owned(), schema)];
    for (keyword, held) in schema.as_object().into_iter().flatten() {
        let at = child(pointer, keyword);
        let inner = match held {
            Value::Object(named) if NAMED_HOLDERS.contains(&&**keyword) => {
                named.iter().map(|(name, schema)| (child(&at, name), schema)).collect()
            }
            _ if !HOLDERS.contains(&&**keyword) => continue,
            Value::Array(list) => {
                list.iter().enumerate().map(|(i, schema)| (format!("{at}/{i}"), schema)).collect()
            }
            _ => vec![(at, held)],
        };
        for (at, schema) in inner.into_iter().filter(|(_, s)| s.is_object() || s.is_boolean()) {
            found.extend(subschemas(&at, schema));
        }
    }
    found
}

/// Resolves references within one document.
pub(crate) struct References {
    /// The pointers at which an `$id` sets the base address, parents first.
    bases: Vec<(String, Url)>,
    /// The pointer of each `$id` and `$anchor`.
    named: HashMap<Url, String>,
}

impl References {
    pub(crate) fn new(root: &Value) -> Result<Self> {
        let document = Url::parse("json-schema:///")?;
        let named = HashMap::from([(document.clone(), String::new())]);
        let mut references = Self { bases: vec![(String::new(), document)], named };
        for (pointer, schema) in subschemas("", root) {
            let text = |keyword| schema.get(keyword).and_then(Value::as_str);
            if let Some(mut url) = text("$id").and_then(|id| references.address(&pointer, id)) {
                if url.fragment().is_none_or(str::is_empty) {
                    url.set_fragment(None);
                    references.bases.push((pointer.clone(), url.clone()));
                }
                references.named.insert(url, pointer.clone());
            }
            let anchor = text("$anchor").map(|anchor| format!("#{anchor}"));
            if let Some(url) = anchor.and_then(|anchor| references.address(&pointer, &anchor)) {
                references.named.insert(url, pointer);
            }
        }
        Ok(references)
    }

    /// The pointer that `reference`, written in the schema at `from`, leads to.
    pub(crate) fn resolve(&self, root: &Value, from: &str, reference: &str) -> Result<String> {
        let at = place(&child(from, "$ref"));
        let Some(url) = self.address(from, reference) else {
            bail!("at {at}: `{reference}` is not a reference");
        };
        let mut resource = url.clone();
        resource.set_fragment(None);
        let Some(base) = self.named.get(&resource) else {
            let error = anyhow!("at {at}: `{reference}` is outside this schema");
            return Err(hinted(
                error,
                "trommel fetches nothing for a schema; copy it into `$defs`",
            ));
        };
        let fragment = percent_decode_str(url.fragment().unwrap_or_default()).decode_utf8_lossy();
        let target = if fragment.is_empty() || fragment.starts_with('/') {
            Some(format!("{base}{fragment}"))
        } else {
            self.named.get(&url).cloned()
        };
        target
            .filter(|target| root.pointer(target).is_some_and(|s| s.is_object() || s.is_boolean()))
            .ok_or_else(|| anyhow!("at {at}: there is no schema at `{reference}`"))
    }

    fn address(&self, from: &str, reference: &str) -> Option<Url> {
        let encloses = |outer: &str| {
            from.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.bases.iter().rfind(|(pointer, _)| encloses(pointer))?.1.join(reference).ok()
    }
}
