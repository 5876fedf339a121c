//! Sets of JSON types.

use std::fmt;

use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Types(u8);

impl Types {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const NULL: Self = Self(1);
    pub(crate) const BOOLEAN: Self = Self(1 << 1);
    pub(crate) const INTEGER: Self = Self(1 << 2);
    /// Numbers that are not integers.
    pub(crate) const FRACTION: Self = Self(1 << 3);
    pub(crate) const STRING: Self = Self(1 << 4);
    pub(crate) const ARRAY: Self = Self(1 << 5);
    pub(crate) const OBJECT: Self = Self(1 << 6);
    pub(crate) const NUMBER: Self = Self::INTEGER.union(Self::FRACTION);
    pub(crate) const CONTAINERS: Self = Self::ARRAY.union(Self::OBJECT);
    pub(crate) const ANY: Self = Self((1 << 7) - 1);

    pub(crate) fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(n) if n.as_f64().is_some_and(|n| n.fract() == 0.0) => Self::INTEGER,
            Value::Number(_) => Self::FRACTION,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    /// What a schema's own `type`, `enum` and `const` allow.
    pub(crate) fn allowed_by(schema: &Value) -> Self {
        let any_of = |values: &[Value], of: fn(&Value) -> Self| {
            values.iter().map(of).fold(Self::NONE, Self::union)
        };
        let named = match schema.get("type") {
            Some(Value::Array(names)) => any_of(names, Self::named),
            Some(name) => Self::named(name),
            None if *schema == false => Self::NONE,
            None => Self::ANY,
        };
        let listed = schema.get("enum").and_then(Value::as_array);
        named
            .intersection(listed.map_or(Self::ANY, |values| any_of(values, Self::of)))
            .intersection(schema.get("const").map_or(Self::ANY, Self::of))
    }

    fn named(name: &Value) -> Self {
        match name.as_str() {
            Some("null") => Self::NULL,
            Some("boolean") => Self::BOOLEAN,
            Some("integer") => Self::INTEGER,
            Some("number") => Self::NUMBER,
            Some("string") => Self::STRING,
            Some("array") => Self::ARRAY,
            Some("object") => Self::OBJECT,
            _ => Self::NONE,
        }
    }

    pub(crate) const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub(crate) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl fmt::Display for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = [
            (Self::OBJECT, "an object"),
            (Self::ARRAY, "an array"),
            (Self::STRING, "a string"),
            (Self::NUMBER, "a number"),
            (Self::BOOLEAN, "a boolean"),
            (Self::NULL, "null"),
        ];
        let names: Vec<_> = all.iter().filter(|(t, _)| self.overlaps(*t)).map(|t| t.1).collect();
        f.write_str(&if names.is_empty() { "nothing".into() } else { names.join(" or ") })
    }
}
