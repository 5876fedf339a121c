//! The type mapping, over random types and random values of them.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};
use wasmtime::component::Val;

use super::shape::{Integer, Member, Shape};
use super::value::write;

/// Names that the mapping also uses as tags are among them on purpose.
fn members<T>(shapes: Vec<T>) -> Vec<Member<T>> {
    let named = ["some", "ok", "two-words", "err"].into_iter().zip(shapes);
    named.map(|(name, shape)| Member { name: name.into(), docs: None, shape }).collect()
}

fn shapes() -> impl Strategy<Value = Shape> {
    use Integer::*;

    let mut leaves = vec![Shape::Bool, Shape::F32, Shape::F64, Shape::Char, Shape::String];
    leaves.extend([U8, U16, U32, U64, S8, S16, S32, S64].map(Shape::Integer));
    leaves.extend([Shape::Enum, Shape::Flags].map(|shape| shape(members(vec![(); 3]))));
    select(leaves).prop_recursive(4, 64, 3, |inner| {
        let payload = || proptest::option::of(inner.clone().prop_map(Box::new));
        prop_oneof![
            inner.clone().prop_map(|item| Shape::List(item.into())),
            inner.clone().prop_map(|inner| Shape::Option(inner.into())),
            vec(inner.clone(), 1..4).prop_map(Shape::Tuple),
            vec(inner.clone(), 1..4).prop_map(members).prop_map(Shape::Record),
            vec(proptest::option::of(inner.clone()), 1..4)
                .prop_map(members)
                .prop_map(Shape::Variant),
            (payload(), payload()).prop_map(|(ok, err)| Shape::Result { ok, err }),
        ]
    })
}

fn values(shape: &Shape) -> BoxedStrategy<Val> {
    let names =
        |members: &[Member<()>]| members.iter().map(|it| it.name.clone()).collect::<Vec<_>>();
    let payload = |shape: Option<&Shape>| match shape {
        Some(shape) => values(shape).prop_map(|value| Some(Box::new(value))).boxed(),
        None => Just(None).boxed(),
    };
    match shape {
        Shape::Bool => any::<bool>().prop_map(Val::Bool).boxed(),
        Shape::Integer(Integer::U8) => any::<u8>().prop_map(Val::U8).boxed(),
        Shape::Integer(Integer::U16) => any::<u16>().prop_map(Val::U16).boxed(),
        Shape::Integer(Integer::U32) => any::<u32>().prop_map(Val::U32).boxed(),
        Shape::Integer(Integer::U64) => any::<u64>().prop_map(Val::U64).boxed(),
        Shape::Integer(Integer::S8) => any::<i8>().prop_map(Val::S8).boxed(),
        Shape::Integer(Integer::S16) => any::<i16>().prop_map(Val::S16).boxed(),
        Shape::Integer(Integer::S32) => any::<i32>().prop_map(Val::S32).boxed(),
        Shape::Integer(Integer::S64) => any::<i64>().prop_map(Val::S64).boxed(),
        Shape::F32 => any::<f32>().prop_map(Val::Float32).boxed(),
        Shape::F64 => any::<f64>().prop_map(Val::Float64).boxed(),
        Shape::Char => any::<char>().prop_map(Val::Char).boxed(),
        Shape::String => any::<String>().prop_map(Val::String).boxed(),
        Shape::List(item) => vec(values(item), 0..3).prop_map(Val::List).boxed(),
        Shape::Tuple(items) => {
            items.iter().map(values).collect::<Vec<_>>().prop_map(Val::Tuple).boxed()
        }
        Shape::Record(fields) => {
            let fields =
                fields.iter().map(|field| (Just(field.name.clone()), values(&field.shape)));
            fields.collect::<Vec<_>>().prop_map(Val::Record).boxed()
        }
        Shape::Variant(cases) => {
            let cases =
                cases.iter().map(|case| (Just(case.name.clone()), payload(case.shape.as_ref())));
            proptest::strategy::Union::new(cases)
                .prop_map(|(name, it)| Val::Variant(name, it))
                .boxed()
        }
        Shape::Enum(cases) => select(names(cases)).prop_map(Val::Enum).boxed(),
        Shape::Flags(flags) => {
            subsequence(names(flags), 0..=flags.len()).prop_map(Val::Flags).boxed()
        }
        Shape::Option(inner) => {
            prop_oneof![payload(None), payload(Some(inner))].prop_map(Val::Option).boxed()
        }
        Shape::Result { ok, err } => {
            let (ok, err) = (payload(ok.as_deref()), payload(err.as_deref()));
            prop_oneof![ok.prop_map(Ok), err.prop_map(Err)].prop_map(Val::Result).boxed()
        }
    }
}

fn typed_values() -> impl Strategy<Value = (Shape, Val)> {
    shapes().prop_flat_map(|shape| (Just(shape.clone()), values(&shape)))
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn values_survive_json_text((shape, value) in typed_values()) {
        let json: Value = serde_json::from_str(&write(value.clone()).to_string()).unwrap();
        prop_assert_eq!(shape.read(&json).unwrap(), value);
    }

    #[test]
    fn values_fit_their_schema((shape, value) in typed_values()) {
        prop_assert!(jsonschema::is_valid(&shape.schema(), &write(value)));
    }

    #[test]
    fn what_is_read_from_another_type_is_well_typed(shape in shapes(), (_, other) in typed_values()) {
        if let Ok(value) = shape.read(&write(other)) {
            prop_assert!(jsonschema::is_valid(&shape.schema(), &write(value)));
        }
    }
}

#[test]
fn a_mismatch_says_where_and_what() {
    let shape = Shape::Record(members(vec![Shape::List(Shape::Integer(Integer::U8).into())]));
    let complaint = |json| shape.read(&json).unwrap_err().to_string();
    assert_eq!(complaint(json!({})), "`some` is required");
    assert_eq!(complaint(json!({ "sum": [] })), "unknown property `sum`; expected `some`");
    assert_eq!(
        complaint(json!({ "some": [1.0, 256] })),
        "at `/some/1`: expected an integer from 0 to 255, got 256"
    );
    assert!(Shape::F32.read(&json!(1e39)).is_err());
    assert!(Shape::Integer(Integer::U64).read(&json!(1e19)).is_err());
}
