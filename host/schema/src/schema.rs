//! A compiled schema, and the checking of records against it.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use jsonschema::Validator;
use serde_json::Value;
use trommel_error::hinted;

use crate::conform::conform;
use crate::document::invalid;
use crate::formats::{self, options};
use crate::layout::{Shape, layout};
use crate::outline::{Outline, ROOT};
use crate::types::Types;
use crate::violation::{self, Violation, Violations};
use crate::{Field, field, part, scan, shorthand, strict_json};

/// The schema of a record. Cheap to clone.
#[derive(Clone)]
pub struct Schema(Arc<Compiled>);

struct Compiled {
    title: String,
    hash: String,
    fields: Vec<Field>,
    outline: Outline,
    layout: Shape,
    validator: Validator,
}

impl Schema {
    /// Compiles a JSON Schema, or says where it is wrong.
    pub fn from_value(json: Value) -> Result<Self> {
        Self::compile(json, "record")
    }

    /// Compiles the shorthand of `--fields`, such as `title, price:number, tags:list, note?`.
    pub fn from_fields(shorthand: &str) -> Result<Self> {
        Self::from_value(shorthand::expand(shorthand).map_err(trommel_error::usage)?)
    }

    pub(crate) fn compile(json: Value, fallback_title: &str) -> Result<Self> {
        if !json.is_object() {
            bail!("a schema is an object with `properties`, and this is {}", Types::of(&json));
        }
        let mut outline = Outline::new(json)?;
        let validator = options().build(outline.json()).map_err(|error| invalid(&error))?;
        let types = outline[ROOT].types;
        if !types.overlaps(Types::OBJECT) {
            let error = anyhow!("a record is an object, but the schema describes {types}");
            return Err(hinted(error, "describe one record; an input may still yield many"));
        }
        outline.adopt_valid_defaults();
        let title = outline.annotation(ROOT, "title").and_then(Value::as_str);
        Ok(Self(Arc::new(Compiled {
            title: title.filter(|title| !title.trim().is_empty()).unwrap_or(fallback_title).into(),
            hash: content_hash(outline.json()),
            fields: field::fields(&outline)?,
            layout: layout(&outline),
            outline,
            validator,
        })))
    }

    /// Its `title`, else the name of its file, else `record`.
    pub fn title(&self) -> &str {
        &self.0.title
    }

    /// The schema as it was written.
    pub fn json(&self) -> &Value {
        self.0.outline.json()
    }

    /// In hexadecimal. Layout, the order of keys and the choice of JSON or YAML do not change it.
    pub fn hash(&self) -> &str {
        &self.0.hash
    }

    /// The top-level properties, in the order written.
    pub fn fields(&self) -> &[Field] {
        &self.0.fields
    }

    /// The `format`s that it names, and that no value is checked for.
    pub fn ignored_formats(&self) -> impl Iterator<Item = &str> {
        formats::ignored(&self.0.outline).into_iter()
    }

    /// A schema for just these fields. Rules that span fields are dropped, so check the whole
    /// record once its parts are merged.
    pub fn only(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        self.part(|field| names.iter().any(|name| name.as_ref() == field.name), false)
    }

    /// A schema for all but these fields; see [`Self::only`].
    pub fn without(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        self.part(|field| names.iter().all(|name| name.as_ref() != field.name), true)
    }

    /// The same for schemas that ask the same of all but these fields, be there any or none.
    pub fn hash_without(&self, names: &[String]) -> String {
        let kept: Vec<_> = self.fields().iter().filter(|it| !names.contains(&it.name)).collect();
        content_hash(&part::project(&self.0.outline, &kept, true))
    }

    fn part(&self, keep: impl Fn(&Field) -> bool, keep_extras: bool) -> Result<Self> {
        let kept: Vec<_> = self.fields().iter().filter(|field| keep(field)).collect();
        if kept.len() == self.fields().len() {
            return Ok(self.clone());
        }
        Self::compile(part::project(&self.0.outline, &kept, keep_extras), self.title())
    }

    /// Checks untrusted text, and returns it as one line that every JSON reader reads alike.
    ///
    /// The text is borrowed unless a default had to be filled in or a line break taken out.
    pub fn check<'a>(&self, record: &'a str) -> Result<Cow<'a, str>, Violations> {
        if self.accepts_as_is(record) { Ok(record.into()) } else { self.check_parsed(record) }
    }

    /// Checks a record, and returns it with defaults filled in and properties in schema order.
    pub fn check_value(&self, mut record: Value) -> Result<Value, Violations> {
        self.complete(&mut record)?;
        Ok(record)
    }

    /// `false` means only that a closer look is needed.
    pub(crate) fn accepts_as_is(&self, record: &str) -> bool {
        scan::fits(&self.0.layout, record)
    }

    #[cold]
    fn check_parsed<'a>(&self, text: &'a str) -> Result<Cow<'a, str>, Violations> {
        let mut record =
            strict_json::parse(text).map_err(|error| Violation::malformed(text, &error))?;
        let filled = self.complete(&mut record)?;
        let is_one_line = !text.contains(['\n', '\r']);
        Ok(if is_one_line && !filled { text.into() } else { record.to_string().into() })
    }

    /// Fills in defaults, says whether there were any, and validates.
    fn complete(&self, record: &mut Value) -> Result<bool, Violations> {
        if !record.is_object() {
            return Err(Violation::not_an_object(record).into());
        }
        let conformed = conform(&self.0.outline, record);
        let mut found = conformed.violations;
        if !self.0.validator.is_valid(record) {
            violation::explain(self.0.validator.iter_errors(record), &mut found);
        }
        if found.is_empty() { Ok(conformed.filled) } else { Err(Violations::new(found)) }
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Schema").field(&self.title()).finish()
    }
}

fn content_hash(json: &Value) -> String {
    let mut canonical = json.clone();
    canonical.sort_all_objects();
    blake3::hash(canonical.to_string().as_bytes()).to_string()
}
