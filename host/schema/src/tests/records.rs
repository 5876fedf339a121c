use std::borrow::Cow;

use serde_json::json;

use super::{kinds, product, schema};
use crate::Schema;

#[test]
fn a_complete_record_is_accepted_by_the_scan() {
    let product = product();
    for record in [
        r#"{"name":"caf\u00e9 \"Ünï\"","url":null,"offers":[{"price":1.5,"currency":"USD"}]}"#,
        r#"{"url": "https://example.com/", "stock": -3, "name": "", "offers": []}"#,
    ] {
        assert!(product.accepts_as_is(record), "{record}");
        assert!(matches!(product.check(record), Ok(Cow::Borrowed(same)) if same == record));
    }
}

#[test]
fn defaults_are_filled_at_every_level_in_schema_order() {
    let record = r#"{"parent":{"name":"b"},"offers":[{"price":2}],"name":"a"}"#;
    assert_eq!(
        product().check(record).unwrap(),
        r#"{"name":"a","url":null,"offers":[{"price":2,"currency":"EUR"}],"parent":{"name":"b","url":null}}"#
    );
}

#[test]
fn a_default_that_contains_itself_ends() {
    let schema = schema(json!({ "properties": { "next": { "$ref": "#", "default": {} } } }));
    assert_eq!(schema.check("{}").unwrap(), r#"{"next":{}}"#);
}

#[test]
fn violations_name_the_path_rule_and_value() {
    let record =
        r#"{"url":"no where","offers":[{"price":1},{"price":-1,"tax rate":2}],"parent":3}"#;
    let violations = product().check(record).unwrap_err();
    let mut lines: Vec<_> = violations.iter().map(ToString::to_string).collect();
    lines.sort();
    assert_eq!(
        lines,
        [
            "$.name: this property is missing (required)",
            "$.offers[1].price: -1 is less than the minimum of 0 (minimum)",
            "$.offers[1][\"tax rate\"]: the schema does not declare this property (additionalProperties)",
            "$.parent: 3 is not of type \"object\" or \"null\" (type)",
            "$.url: \"no where\" is not a \"uri\" (format)",
        ]
    );
    assert!(violations.iter().any(|violation| violation.kind == "minimum at $.offers[*].price"));
}

#[test]
fn violations_stay_small_whatever_the_record() {
    let offers = vec![json!({ "price": "x".repeat(1000) }); 500];
    let violations = product().check_value(json!({ "name": "a", "offers": offers })).unwrap_err();
    assert_eq!(violations.len(), 20);
    assert!(violations.iter().all(|violation| violation.to_string().len() < 200));
}

#[test]
fn text_that_readers_disagree_on_is_refused() {
    let open = schema(json!({ "properties": { "a": {} }, "additionalProperties": true }));
    let deep = format!(r#"{{"a":{}{}}}"#, "[".repeat(64), "]".repeat(64));
    for text in [
        r#"{"a":1,"a":2}"#,
        r#"{"a":1,"\u0061":2}"#,
        r#"{"a":{"b":1,"b":1}}"#,
        r#"{"a":1}{"a":2}"#,
        r#"{"a":1}x"#,
        r#"{"a":1,}"#,
        r#"{"a":01}"#,
        r#"{"a":1e999}"#,
        r#"{"a":NaN}"#,
        r#"{"a":"\ud800"}"#,
        r#"{"a":"\uDC00 and more text"}"#,
        r#"{"a":{"$serde_json::private::RawValue":"1"}}"#,
        "{\"a\":\"one\rtwo, in a longer string\"}",
        "{\"a\":\"\0\"}",
        "\u{feff}{}",
        "",
        &deep,
    ] {
        assert_eq!(kinds(&open, text), ["json at $"], "{text}");
    }
    assert_eq!(kinds(&open, "[{}]"), ["type at $"]);
    assert_eq!(open.check("{\"a\":\r1}\n").unwrap(), r#"{"a":1}"#);
    assert!(open.check_value(serde_json::from_str(&deep).unwrap()).is_err());
}

#[test]
fn properties_declared_in_any_part_of_all_of_are_declared() {
    let inner =
        |name: &str| json!({ "properties": { name: {}, "inner": { "properties": { name: {} } } } });
    let schema = schema(
        json!({ "allOf": [{ "$ref": "#/$defs/a" }, inner("b")], "$defs": { "a": inner("a") } }),
    );
    assert!(kinds(&schema, json!({ "a": 1, "b": 2, "inner": { "a": 1, "b": 2 } })).is_empty());
    assert_eq!(
        kinds(&schema, json!({ "inner": { "c": 1 } })),
        ["additionalProperties at $.inner.c"]
    );
}

#[test]
fn extras_pass_where_the_schema_allows_them() {
    let schema = schema(json!({
        "properties": {
            "free": { "type": "object" },
            "open": { "properties": { "a": {} }, "additionalProperties": { "properties": {} } },
            "patterned": { "patternProperties": { "^n_": {} } },
        },
    }));
    let fine =
        json!({ "free": { "x": { "y": 1 } }, "open": { "x": {} }, "patterned": { "n_1": 1 } });
    assert!(kinds(&schema, fine).is_empty());
    assert_eq!(
        kinds(&schema, json!({ "open": { "x": { "y": 1 } }, "patterned": { "m": 1 } })),
        ["additionalProperties at $.open.x.y", "additionalProperties at $.patterned.m"]
    );
}

fn pets() -> Schema {
    let pet = |kind: &str, own: &str| {
        let properties =
            json!({ "kind": { "const": kind }, own: { "type": "integer", "default": 1 } });
        json!({ "type": "object", "properties": properties })
    };
    schema(
        json!({ "properties": { "pet": { "anyOf": [pet("cat", "lives"), pet("dog", "tricks")] } } }),
    )
}

#[test]
fn only_the_matching_alternative_declares_and_fills() {
    let pets = pets();
    assert_eq!(
        pets.check(r#"{"pet":{"kind":"dog"}}"#).unwrap(),
        r#"{"pet":{"kind":"dog","tricks":1}}"#
    );
    assert_eq!(pets.check(r#"{"pet":{"tricks":3}}"#).unwrap(), r#"{"pet":{"tricks":3}}"#);
    let mixed = json!({ "pet": { "kind": "dog", "lives": 9 } });
    assert_eq!(kinds(&pets, mixed), ["additionalProperties at $.pet.lives"]);
    let mistyped = json!({ "pet": { "kind": "dog", "tricks": "many" } });
    assert_eq!(kinds(&pets, mistyped), ["type at $.pet.tricks"]);
}

#[test]
fn a_conditional_property_is_declared_only_while_its_condition_holds() {
    let schema = schema(json!({
        "properties": { "sold": { "type": "boolean" } },
        "if": { "properties": { "sold": { "const": true } } },
        "then": { "properties": { "buyer": { "type": "string" } } },
    }));
    assert!(kinds(&schema, json!({ "sold": true, "buyer": "a" })).is_empty());
    assert_eq!(
        kinds(&schema, json!({ "sold": false, "buyer": "a" })),
        ["additionalProperties at $.buyer"]
    );
}
