//! JSON to WIT values and back.

use std::fmt;

use serde_json::{Map, Value, json};
use trommel_error::clip;
use wasmtime::component::Val;

use super::shape::{Integer, Member, Shape};

/// Where JSON does not fit a shape, and how.
#[derive(Debug)]
pub(super) struct Mismatch {
    /// A JSON Pointer.
    path: String,
    problem: String,
}

impl Mismatch {
    fn new(problem: String) -> Self {
        Self { path: String::new(), problem }
    }

    fn expected(what: impl fmt::Display, json: &Value) -> Self {
        Self::new(format!("expected {what}, got {}", clip(&json.to_string(), 80)))
    }

    fn inside(self, step: impl fmt::Display) -> Self {
        Self { path: format!("/{step}{}", self.path), ..self }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.path {
            "" => f.write_str(&self.problem),
            path => write!(f, "at `{path}`: {}", self.problem),
        }
    }
}

type Read<T = Val> = Result<T, Mismatch>;

impl Shape {
    pub(super) fn read(&self, json: &Value) -> Read {
        let expected = |what| Mismatch::expected(what, json);
        let array = || json.as_array().ok_or_else(|| expected("an array"));
        Ok(match self {
            Self::Bool => Val::Bool(json.as_bool().ok_or_else(|| expected("true or false"))?),
            Self::Integer(integer) => read_integer(*integer, json)?,
            Self::F32 => {
                // By way of its digits, since rounding to 64 bits first can change the result.
                let float = json.as_number().and_then(|number| number.to_string().parse().ok());
                let finite = float.filter(|float: &f32| float.is_finite());
                Val::Float32(finite.ok_or_else(|| expected("a number that fits 32 bits"))?)
            }
            Self::F64 => Val::Float64(json.as_f64().ok_or_else(|| expected("a number"))?),
            Self::Char => {
                let char = json.as_str().and_then(|text| text.parse().ok());
                Val::Char(char.ok_or_else(|| expected("one character"))?)
            }
            Self::String => Val::String(json.as_str().ok_or_else(|| expected("a string"))?.into()),
            Self::List(item) => Val::List(read_items(std::iter::repeat(&**item), array()?)?),
            Self::Tuple(items) if items.len() == array()?.len() => {
                Val::Tuple(read_items(items, array()?)?)
            }
            Self::Tuple(items) => {
                return Err(Mismatch::expected(format!("an array of {}", items.len()), json));
            }
            Self::Record(fields) => {
                read_record(fields, json.as_object().ok_or_else(|| expected("an object"))?)?
            }
            Self::Variant(cases) => read_variant(cases, json)?,
            Self::Enum(cases) => Val::Enum(read_name(cases, json)?),
            Self::Flags(flags) => {
                Val::Flags(array()?.iter().map(|flag| read_name(flags, flag)).collect::<Read<_>>()?)
            }
            Self::Option(_) if json.is_null() => Val::Option(None),
            // A bare `null` could not tell `none` from `some(none)`.
            Self::Option(inner) if inner.is_option() => match tag(json) {
                Some(("some", payload)) => Val::Option(read_payload("some", Some(inner), payload)?),
                _ => return Err(expected(r#"null or {"some": …}"#)),
            },
            Self::Option(inner) => Val::Option(Some(inner.read(json)?.into())),
            Self::Result { ok, err } => Val::Result(match tag(json) {
                Some(("ok", payload)) => Ok(read_payload("ok", ok.as_deref(), payload)?),
                Some(("err", payload)) => Err(read_payload("err", err.as_deref(), payload)?),
                _ => return Err(expected(r#"{"ok": …} or {"err": …}"#)),
            }),
        })
    }
}

fn read_integer(integer: Integer, json: &Value) -> Read {
    /// Beyond this a float no longer says which integer was meant.
    const EXACT: f64 = (1u64 << 53) as f64;

    let whole = || json.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < EXACT);
    let number = json.as_number().and_then(|number| number.as_i128());
    let (number, range) = (number.or_else(|| Some(whole()? as i128)), integer.range());
    let number = number.filter(|number| range.contains(number)).ok_or_else(|| {
        Mismatch::expected(format!("an integer from {} to {}", range.start(), range.end()), json)
    })?;
    Ok(match integer {
        Integer::U8 => Val::U8(number as u8),
        Integer::U16 => Val::U16(number as u16),
        Integer::U32 => Val::U32(number as u32),
        Integer::U64 => Val::U64(number as u64),
        Integer::S8 => Val::S8(number as i8),
        Integer::S16 => Val::S16(number as i16),
        Integer::S32 => Val::S32(number as i32),
        Integer::S64 => Val::S64(number as i64),
    })
}

fn read_items<'a>(shapes: impl IntoIterator<Item = &'a Shape>, items: &[Value]) -> Read<Vec<Val>> {
    let pairs = shapes.into_iter().zip(items).enumerate();
    pairs
        .map(|(index, (shape, item))| shape.read(item).map_err(|wrong| wrong.inside(index)))
        .collect()
}

fn read_record(fields: &[Member<Shape>], object: &Map<String, Value>) -> Read {
    if let Some(stray) = object.keys().find(|key| fields.iter().all(|field| field.name != **key)) {
        let known = if fields.is_empty() { "none".into() } else { listed(fields) };
        return Err(Mismatch::new(format!(
            "unknown property `{}`; expected {known}",
            clip(stray, 80)
        )));
    }
    let values = fields.iter().map(|Member { name, shape, .. }| match object.get(name) {
        Some(json) => Ok((name.clone(), shape.read(json).map_err(|wrong| wrong.inside(name))?)),
        None if shape.is_option() => Ok((name.clone(), Val::Option(None))),
        None => Err(Mismatch::new(format!("`{name}` is required"))),
    });
    Ok(Val::Record(values.collect::<Read<_>>()?))
}

fn read_variant(cases: &[Member<Option<Shape>>], json: &Value) -> Read {
    let (name, payload) = tag(json).unwrap_or((json.as_str().unwrap_or_default(), &Value::Null));
    let Some(case) = cases.iter().find(|case| case.name == name) else {
        let forms = cases.iter().map(|case| match case.shape {
            Some(_) => format!(r#"{{"{}": …}}"#, case.name),
            None => format!(r#""{}""#, case.name),
        });
        return Err(Mismatch::expected(forms.collect::<Vec<_>>().join(" or "), json));
    };
    Ok(Val::Variant(name.into(), read_payload(name, case.shape.as_ref(), payload)?))
}

fn read_payload(tag: &str, shape: Option<&Shape>, json: &Value) -> Read<Option<Box<Val>>> {
    let payload = match shape {
        Some(shape) => shape.read(json).map(|value| Some(value.into())),
        None if json.is_null() => Ok(None),
        None => Err(Mismatch::expected("null", json)),
    };
    payload.map_err(|wrong| wrong.inside(tag))
}

fn read_name(members: &[Member<()>], json: &Value) -> Read<String> {
    let member = members.iter().find(|member| *json == member.name);
    let expected = || Mismatch::expected(format!("one of {}", listed(members)), json);
    member.map(|member| member.name.clone()).ok_or_else(expected)
}

fn listed<T>(members: &[Member<T>]) -> String {
    members.iter().map(|member| format!("`{}`", member.name)).collect::<Vec<_>>().join(", ")
}

/// The only property of an object.
fn tag(json: &Value) -> Option<(&str, &Value)> {
    let (name, payload) = json.as_object().filter(|object| object.len() == 1)?.iter().next()?;
    Some((name, payload))
}

/// The JSON that [`Shape::read`] would make `value` from. A float that is not finite becomes
/// `null`, as it does in JavaScript.
pub(super) fn write(value: Val) -> Value {
    let payload = |value: Option<Box<Val>>| value.map_or(Value::Null, |value| write(*value));
    match value {
        Val::Bool(value) => value.into(),
        Val::U8(value) => value.into(),
        Val::U16(value) => value.into(),
        Val::U32(value) => value.into(),
        Val::U64(value) => value.into(),
        Val::S8(value) => value.into(),
        Val::S16(value) => value.into(),
        Val::S32(value) => value.into(),
        Val::S64(value) => value.into(),
        // By way of its digits, so that 0.1 does not become 0.10000000149011612.
        Val::Float32(value) => value.to_string().parse::<f64>().ok().into(),
        Val::Float64(value) => value.into(),
        Val::Char(value) => value.to_string().into(),
        Val::String(text) | Val::Enum(text) | Val::Variant(text, None) => text.into(),
        Val::List(items) | Val::Tuple(items) => items.into_iter().map(write).collect(),
        Val::Record(fields) => {
            fields.into_iter().map(|(name, value)| (name, write(value))).collect()
        }
        Val::Variant(name, value) => Value::from_iter([(name, payload(value))]),
        Val::Flags(names) => names.into(),
        Val::Option(Some(inner)) if matches!(*inner, Val::Option(_)) => {
            json!({ "some": write(*inner) })
        }
        Val::Option(value) => payload(value),
        Val::Result(Ok(value)) => json!({ "ok": payload(value) }),
        Val::Result(Err(value)) => json!({ "err": payload(value) }),
        // No shape leads to any other.
        _ => Value::Null,
    }
}
