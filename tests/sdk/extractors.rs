//! What an extractor emits, and how it fails.

use serde_json::json;

use super::extract;
use crate::support::Project;

#[test]
fn emit_writes_any_value_as_serde_json_would() {
    let body = r#"
        #[derive(Serialize)]
        enum Shape { Unit, New(u8), Tuple(u8, char), Named { x: f32 } }
        let typed = (
            [Shape::Unit, Shape::New(1), Shape::Tuple(2, '"'), Shape::Named { x: 0.1 }],
            std::collections::BTreeMap::from([(1, Vec::<u8>::new()), (2, vec![3])]),
            (u64::MAX, -1e300, Some(()), true),
        );
        out.emit(record! { "ours": typed, "theirs": serde_json::to_value(&typed)? })?;
        let zoned = "2024-07-01T12:00[Europe/Paris]".parse::<jiff::ZonedDateTime>()?;
        out.emit(record! {
            "null": null, "none": None, "list": [1, null, { "a": -1 }], "empty": record! {},
            "rows": vec![record! { "n": 1 }, record! { "n": 1 + 1 }],
            "utc": zoned.timestamp(), "link": input.resolve("/a"),
        })?;
        out.emit(json!({ "inner": record! { "n": "7".parse::<u8>()? } }))"#;
    let mut records = extract(&Project::new(), body, &[json!({})]).exits(0).records();
    records[0]["theirs"][0][3]["Named"]["x"] = json!(0.1); // `to_value` widens an `f32`.
    assert_eq!(records[0]["ours"], records[0]["theirs"]);
    let nested = json!({
        "null": null, "none": null, "list": [1, null, {"a": -1}], "empty": {},
        "rows": [{"n": 1}, {"n": 2}], "utc": "2024-07-01T10:00:00Z", "link": "/a",
    });
    assert_eq!(records[1..], [nested, json!({"inner": {"n": 7}})]);
}

#[test]
fn each_failure_names_its_cause_and_the_authors_line_and_writes_nothing() {
    let cases = [
        (r#"bail!("no {} here", "price")"#, "no price here"),
        (r#"_ = "x".parse::<u8>()?"#, "invalid digit"),
        (r#"None.context("no title")?"#, "no title"),
        (r#"None.ok_or("no date")?"#, "no date"),
        (r#"out.emit(record! { "ratio": 0.0 / 0.0 })?"#, "NaN is not a finite number"),
        (r#"_ = out.emit(record! { "x": Some(1.0 / 0.0) })"#, "inf is not a finite number"),
        (r#"out.emit(json!({ "x": [-1.0 / 0.0] }))?"#, "-inf is not a finite number"),
        (r#"out.emit([1])?"#, "must be a JSON object"),
        (r#"out.skip("late")?"#, "`skip` was called after `emit`"),
        (r#"_ = usize::MAX - 1 + input.text().len()"#, "overflow"),
        (r#"_ = &regex!("(a)|b").captures("b").unwrap()[1]"#, "group 1 is not part of this match"),
        (r#"_ = regex!("(?=a)").is_match("a")"#, "look-around"),
        (r#"_ = input.html().text("a[href=/]")"#, "not a valid CSS selector"),
    ];
    let arms = cases.iter().enumerate().map(|(index, (code, _))| format!("{index} => {code},\n"));
    let body = format!(
        "out.emit(input.json()?)?; match input.json()?[\"case\"].as_u64().unwrap() {{\n{}_ => {{}} }} Ok(())",
        String::from_iter(arms)
    );
    let inputs = Vec::from_iter((0..100).map(|case| json!({"case": case})));
    let project = Project::new();
    assert_eq!(extract(&project, &body, &inputs).exits(3).records(), inputs[cases.len()..]);
    for (index, (_, cause)) in cases.iter().enumerate() {
        let shown = project.run(&format!("review show {}", index + 1)).exits(0);
        shown.prints(cause).prints(&format!("mine.rs:{}", index + 4));
    }
}

#[test]
fn silence_printing_and_the_clock_are_explained() {
    let body = r#"match input.json()?["case"].as_u64().unwrap() {
        0 => Ok(()),
        1 => { println!("saw {}", dbg!(6 * 7)); panic!() }
        2 => out.emit(record! { "now": jiff::Timestamp::now() }),
        _ => out.emit(record! {}),
    }"#;
    let project = Project::new();
    extract(&project, body, &Vec::from_iter((0..20).map(|case| json!({"case": case})))).exits(3);
    project.run("review show 1").prints("emitted nothing");
    project.run("review show 2").prints("6 * 7 = 42").prints("saw 42");
    project.run("review show 3").prints("cannot use the clock");
}
