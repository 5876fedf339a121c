//! What is wrong with a record, in words that a person or a model can act on.

use std::fmt::{self, Write};
use std::ops::Deref;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::paths::LocationSegment;
use serde::Serialize;
use serde_json::Value;
use trommel_error::clip;

/// A record is reported with at most this many violations.
pub(crate) const MAX_VIOLATIONS: usize = 20;
const MAX_VALUE_CHARS: usize = 120;
const MAX_NAME_CHARS: usize = 60;
const MAX_MESSAGE_CHARS: usize = 400;

/// One broken rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Violation {
    /// Such as `$.offers[2].price`.
    pub path: String,
    /// The schema keyword, or `json` when the text is not one JSON object.
    pub rule: String,
    /// The offending value as JSON, clipped. `None` when it is missing.
    pub value: Option<String>,
    /// What is wrong, quoting the value.
    pub message: String,
    /// The same for every record that breaks this rule here, whatever the value or array index.
    pub kind: String,
}

/// Why a record was refused. Never empty.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Violations(Vec<Violation>);

impl Violation {
    fn new(path: &[LocationSegment], rule: &str, value: Option<String>, message: &str) -> Self {
        Self {
            path: json_path(path, true),
            rule: rule.to_owned(),
            value,
            message: clip(message, MAX_MESSAGE_CHARS).into_owned(),
            kind: format!("{rule} at {}", json_path(path, false)),
        }
    }

    pub(crate) fn malformed(text: &str, error: &serde_json::Error) -> Self {
        let value = clip(text, MAX_VALUE_CHARS).into_owned();
        Self::new(&[], "json", Some(value), &format!("not one JSON object: {error}"))
    }

    pub(crate) fn not_an_object(value: &Value) -> Self {
        let value = quote(value);
        Self::new(&[], "type", Some(value.clone()), &format!("{value} is not an object"))
    }

    pub(crate) fn too_deep(limit: usize) -> Self {
        Self::new(&[], "json", None, &format!("nested more than {limit} levels deep"))
    }

    /// `path` ends with the property's name.
    pub(crate) fn undeclared(path: &[LocationSegment], value: Option<&Value>) -> Self {
        let message = "the schema does not declare this property";
        Self::new(path, "additionalProperties", value.map(quote), message)
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} ({})", self.path, self.message, self.rule)
    }
}

impl Violations {
    pub(crate) fn new(mut found: Vec<Violation>) -> Self {
        found.truncate(MAX_VIOLATIONS);
        Self(found)
    }

    /// The kind of the first violation, to group refused records by.
    pub fn kind(&self) -> &str {
        &self.0[0].kind
    }
}

impl From<Violation> for Violations {
    fn from(violation: Violation) -> Self {
        Self(vec![violation])
    }
}

impl Deref for Violations {
    type Target = [Violation];

    fn deref(&self) -> &[Violation] {
        &self.0
    }
}

/// One violation to a line.
impl fmt::Display for Violations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.iter().map(Violation::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Violations {}

/// Adds the validator's `errors` to `found`, at least one if there is any.
pub(crate) fn explain<'a>(
    errors: impl Iterator<Item = ValidationError<'a>>,
    found: &mut Vec<Violation>,
) {
    for error in errors.take(MAX_VIOLATIONS) {
        for violation in violations(&error) {
            if !found.contains(&violation) {
                found.push(violation);
            }
        }
    }
}

fn violations(error: &ValidationError) -> Vec<Violation> {
    let path: Vec<_> = error.instance_path().segments().collect();
    let child =
        |name: &str| [&path[..], &[LocationSegment::Property(name.to_owned().into())]].concat();
    let plain = |rule, message: &dyn Fn(&str) -> String| {
        let value = quote(error.instance());
        vec![Violation::new(&path, rule, Some(value.clone()), &message(&value))]
    };
    match error.kind() {
        Kind::Required { property: Value::String(name) } => {
            vec![Violation::new(&child(name), "required", None, "this property is missing")]
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected }
            if !unexpected.is_empty() =>
        {
            let undeclared =
                |name: &String| Violation::undeclared(&child(name), error.instance().get(name));
            unexpected.iter().take(MAX_VIOLATIONS).map(undeclared).collect()
        }
        Kind::Enum { options } => {
            plain("enum", &|value| format!("{value} is not one of {options}"))
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } if !context.is_empty() => {
            match closest_alternative(error, context) {
                Some(errors) => errors.iter().take(MAX_VIOLATIONS).flat_map(violations).collect(),
                None => plain("type", &|value| {
                    format!("{value} is not of type {}", expected_types(context))
                }),
            }
        }
        kind => plain(kind.keyword(), &|value| error.masked_with(value.to_owned()).to_string()),
    }
}

/// "Matches none of the alternatives" helps nobody. This finds the one that was probably meant:
/// of the right type, with the right tag if they have one, and otherwise least wrong.
fn closest_alternative<'e>(
    error: &ValidationError,
    alternatives: &'e [Vec<ValidationError<'static>>],
) -> Option<&'e Vec<ValidationError<'static>>> {
    let is_wrong_type = |inner: &ValidationError| {
        matches!(inner.kind(), Kind::Type { .. }) && inner.instance_path() == error.instance_path()
    };
    let is_wrong_tag = |inner: &ValidationError| matches!(inner.kind(), Kind::Constant { .. });
    alternatives
        .iter()
        .filter(|errors| !errors.is_empty() && !errors.iter().any(is_wrong_type))
        .min_by_key(|errors| (errors.iter().any(is_wrong_tag), errors.len()))
}

fn expected_types(alternatives: &[Vec<ValidationError>]) -> String {
    use jsonschema::error::TypeKind;
    let mut names = Vec::new();
    for error in alternatives.iter().flatten() {
        match error.kind() {
            Kind::Type { kind: TypeKind::Single(one) } => names.push(format!("\"{one}\"")),
            Kind::Type { kind: TypeKind::Multiple(set) } => {
                names.extend(set.iter().map(|one| format!("\"{one}\"")));
            }
            _ => {}
        }
    }
    names.dedup();
    names.join(" or ")
}

/// The first thing that `error` has to say, without its place.
pub(crate) fn summarise(error: &ValidationError) -> String {
    violations(error).swap_remove(0).message
}

fn quote(value: &Value) -> String {
    clip(&value.to_string(), MAX_VALUE_CHARS).into_owned()
}

fn json_path(segments: &[LocationSegment], with_indices: bool) -> String {
    let is_word = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let mut path = String::from("$");
    for segment in segments {
        let _ = match segment {
            LocationSegment::Index(index) if with_indices => write!(path, "[{index}]"),
            LocationSegment::Index(_) => write!(path, "[*]"),
            LocationSegment::Property(name) => match clip(name, MAX_NAME_CHARS) {
                name if !name.is_empty() && is_word(&name) => write!(path, ".{name}"),
                name => write!(path, "[{}]", Value::from(name)),
            },
        };
    }
    path
}
