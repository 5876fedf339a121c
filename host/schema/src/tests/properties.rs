use std::sync::atomic::{AtomicUsize, Ordering};

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::{FieldType, Schema, strict_json};

const NAMES: &[&str] = &["a", "b", "c\"é"];

fn runner(cases: u32) -> TestRunner {
    let rng_seed = RngSeed::Fixed(7);
    TestRunner::new(Config { cases, rng_seed, failure_persistence: None, ..Config::default() })
}

fn scalars() -> Vec<Value> {
    let texts =
        ["", "2024-02-30", "2024-02-29", "a longer \"text\"\n\u{1}\\ 😀 é"].map(Value::from);
    [json!(null), json!(true), json!(0), json!(-12), json!(2.0), json!(-0.5), json!(u64::MAX)]
        .into_iter()
        .chain(texts)
        .collect()
}

fn object_of(inner: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    let parts = (btree_map(select(NAMES), inner, 0..3), subsequence(NAMES, 0..2), 0..4);
    parts.prop_map(|(properties, required, extras)| {
        let mut schema =
            json!({ "type": "object", "properties": properties, "required": required });
        if extras < 2 {
            schema["additionalProperties"] = (extras == 0).into();
        }
        schema
    })
}

fn schemas() -> impl Strategy<Value = Value> {
    let leaf = select(vec![
        json!({}),
        json!(false),
        json!({ "type": "string" }),
        json!({ "type": "integer" }),
        json!({ "type": ["number", "null"], "default": null }),
        json!({ "type": "boolean", "default": true }),
        json!({ "type": "string", "format": "date" }),
        json!({ "type": "number", "minimum": 0 }),
        json!({ "enum": [0, ""] }),
        json!({ "type": "array" }),
        json!({ "type": "array", "minItems": 1 }),
        json!({ "minProperties": 1, "properties": { "a": { "default": 0 } } }),
    ]);
    object_of(leaf.prop_recursive(3, 12, 3, |inner| {
        let combined = (select(&["anyOf", "oneOf", "allOf"][..]), vec(inner.clone(), 1..3));
        prop_oneof![
            object_of(inner.clone()),
            inner.prop_map(|items| json!({ "type": "array", "items": items })),
            combined.prop_map(|(keyword, schemas)| json!({ keyword: schemas })),
        ]
    }))
}

fn records() -> impl Strategy<Value = Value> {
    let members = |inner| btree_map(select(NAMES), inner, 0..3).prop_map(|members| json!(members));
    let value = select(scalars()).prop_recursive(2, 6, 2, move |inner| {
        prop_oneof![vec(inner.clone(), 0..3).prop_map(Value::from), members(inner)]
    });
    members(value.boxed())
}

/// A record's text, often with a piece spliced in.
fn texts() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "\"a\":0,", "\"", "\\", ",", "}", "]", "0", "-", ".", "e1", " ", "\r", "\u{1f}", "\\ud83d",
        "\\u00e9", "\\u00",
    ];
    (records(), any::<Option<Index>>(), select(PIECES)).prop_map(|(record, at, piece)| {
        let mut text = record.to_string();
        if let Some(at) = at {
            text.insert_str(text.floor_char_boundary(at.index(text.len() + 1)), piece);
        }
        text
    })
}

#[test]
fn the_scan_accepts_only_what_the_tree_leaves_unchanged() {
    let scanned = AtomicUsize::new(0);
    let agree = |(json, texts): (Value, Vec<String>)| {
        let schema = Schema::from_value(json).unwrap();
        for text in texts {
            let parsed = strict_json::parse(&text).ok();
            let by_tree = parsed.clone().and_then(|record| schema.check_value(record).ok());
            let by_text = schema.check(&text).ok();
            prop_assert!(by_text.as_ref().is_none_or(|line| !line.contains(['\r', '\n'])));
            let by_text = by_text.map(|line| serde_json::from_str::<Value>(&line).unwrap());
            prop_assert_eq!(&by_text, &by_tree, "{}", text);
            if schema.accepts_as_is(&text) {
                scanned.fetch_add(1, Ordering::Relaxed);
                prop_assert_eq!(&by_tree, &parsed, "{}", text);
            }
        }
        Ok(())
    };
    runner(400).run(&(schemas(), vec(texts(), 150)), agree).unwrap();
    assert!(scanned.into_inner() > 2000, "too few records took the path under test");
}

#[test]
fn shorthand_gives_the_fields_that_it_names() {
    let kind = select(vec![
        ("", FieldType::Text),
        (":text", FieldType::Text),
        (": int", FieldType::Integer),
        (" : Number", FieldType::Number),
        (":bool", FieldType::Boolean),
        (":list", FieldType::Json),
    ]);
    let fields = btree_map("[a-zé_][a-z0-9 /~-]{0,6}[a-z]", (kind, 0..3), 1..6);
    let round_trip = |fields: std::collections::BTreeMap<String, ((&str, FieldType), i32)>| {
        let entry = |(name, ((kind, _), mark)): (&String, &((&str, _), i32))| match mark {
            0 => format!("{name}{kind}"),
            1 => format!(" {name}?{kind}"),
            _ => format!("{name}{kind}? "),
        };
        let schema =
            Schema::from_fields(&fields.iter().map(entry).collect::<Vec<_>>().join(",")).unwrap();
        let found = schema.fields().iter().map(|f| (&f.name, f.kind, f.required, f.nullable));
        let expected =
            fields.iter().map(|(name, ((_, kind), mark))| (name, *kind, *mark == 0, *mark != 0));
        prop_assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
        Ok(())
    };
    runner(200).run(&fields, round_trip).unwrap();
}

#[test]
fn any_shorthand_is_a_schema_or_a_usage_error() {
    let check = |text: String| {
        match Schema::from_fields(&text) {
            Ok(schema) => prop_assert!(!schema.fields().is_empty()),
            Err(error) => prop_assert!(
                trommel_error::kind(&error) == Some(trommel_error::ErrorKind::Usage),
                "{error}"
            ),
        }
        Ok(())
    };
    runner(500).run(&"([a$é ,:?;\n]|int|list){0,8}", check).unwrap();
}
