use std::ops::Range;

use serde_json::{Value, json};
use trommel_vet::{Counts, Outcome, Profile};

fn product(n: usize) -> Value {
    json!({
        "title": format!("Folding stove, mark {n}"),
        "price": (n % 4 != 3).then(|| format!("${n}.99")),
        "tags": [format!("tag{n}"), "camping"],
        "seller": { "phone": format!("555-{n:04}") },
    })
}

fn products(range: Range<usize>, change: impl Fn(&mut Value)) -> Vec<Outcome> {
    let changed = |mut record| {
        change(&mut record);
        Outcome::Extracted(vec![record])
    };
    range.map(product).map(changed).collect()
}

fn drift(profile: &Profile, sample: &[Outcome]) -> Vec<String> {
    let count = |is: fn(&&Outcome) -> bool| sample.iter().filter(is).count() as u64;
    let counts = Counts {
        is_selective: false,
        is_log: false,
        inputs: sample.len() as u64,
        skipped: count(|outcome| matches!(outcome, Outcome::Skipped(_))),
        failed: count(|outcome| **outcome == Outcome::Failed),
    };
    profile.drift(counts, sample).iter().map(ToString::to_string).collect()
}

fn profile(size: usize) -> Profile {
    Profile::of(&products(0..size, |_| {}))
}

#[test]
fn an_unchanged_source_raises_no_alarm() {
    for (known, window) in
        [1, 2, 3, 10, 300].into_iter().flat_map(|a| [0, 1, 2, 3, 10, 300].map(|b| (a, b)))
    {
        let drift = drift(&profile(known), &products(303..303 + window, |_| {}));
        assert!(drift.is_empty(), "{known} then {window}: {drift:?}");
    }
}

#[test]
fn an_optional_field_turning_null_is_drift() {
    let window = products(50..60, |record| record["price"] = Value::Null);
    assert_eq!(
        drift(&profile(12), &window),
        ["`price` is empty in 10 of 10 records, against 3 of 12 before"]
    );
}

#[test]
fn three_pages_are_enough_for_a_total_change() {
    for (field, value, report) in [
        ("tags", json!([]), "`tags` is empty"),
        ("tags", json!(["tag1"]), "`tags` has only one item"),
        ("price", json!("Add to basket"), "`price` has a new kind of value"),
        ("seller", Value::Null, "`seller.phone` is empty"),
    ] {
        let drift = drift(&profile(3), &products(4..7, |record| record[field] = value.clone()));
        assert!(drift.len() == 1 && drift[0].starts_with(report), "{drift:?}");
    }
}

#[test]
fn swapped_fields_are_drift() {
    let swap = |record: &mut Value| {
        let title = record["title"].take();
        record["title"] = std::mem::replace(&mut record["seller"]["phone"], title);
    };
    assert!(
        drift(&profile(10), &products(20..25, swap))[0].contains("changed places with `title`")
    );
}

#[test]
fn a_rise_in_skips_names_the_inputs() {
    let mut sample = products(0..20, |_| {});
    sample[12..].fill(Outcome::Skipped("no price".into()));
    let drift =
        profile(40).drift(Counts { inputs: 2000, skipped: 800, ..Counts::default() }, &sample);
    assert_eq!(drift[0].to_string(), "800 of 2000 inputs were skipped, against 0 of 40 before");
    assert!(drift[0].inputs.iter().copied().eq(12..20));
}

#[test]
fn a_burst_of_one_kind_of_line_is_not_drift() {
    let line = |second: usize, program: &str, pid: Option<usize>| {
        Outcome::Extracted(vec![json!({ "time": second, "program": program, "pid": pid })])
    };
    let usual =
        |n: usize| line(n, ["cron", "sshd", "kernel"][n % 3], Some(n).filter(|n| n % 30 != 2));
    let profile = Profile::of(&(0..300).map(usual).collect::<Vec<_>>());
    let boot: Vec<_> = (0..80).map(|n| line(400 + n / 20, "kernel", None)).collect();
    assert_eq!(drift(&profile, &boot), [""; 0]);
    let broken: Vec<_> = (0..80).map(|n| line(400 + n, ["cron", "sshd"][n % 2], None)).collect();
    assert_eq!(drift(&profile, &broken).len(), 1);
}

#[test]
fn a_merged_profile_knows_both_forms_and_survives_saving() {
    let after = products(10..20, |record| record["price"] = json!("on request"));
    let mut profile = profile(10);
    assert_eq!(drift(&profile, &after).len(), 1);
    profile.merge(&Profile::of(&after));
    let profile = serde_json::from_value(json!(profile)).unwrap();
    assert_eq!(
        [drift(&profile, &after), drift(&profile, &products(30..40, |_| {}))].concat(),
        [""; 0]
    );
}

#[test]
fn changes_that_leave_values_plausible_are_drift() {
    let offer = |n: usize| {
        let brand = ["Acme", "Birch", "Crane"][n * n % 7 % 3];
        json!({ "name": format!("Café stove {n}"), "brand": brand, "price": 9.5 + (n * 7 % 200) as f64, "sold": !n.is_multiple_of(5) })
    };
    let profile =
        Profile::of(&(0..120).map(|n| Outcome::Extracted(vec![offer(n)])).collect::<Vec<_>>());
    type Change = fn(&Value) -> Value;
    let changes: [(&str, usize, Change, &str); 8] = [
        ("price", 1, Value::clone, ""),
        ("price", 4, |_| Value::Null, "is empty"),
        ("price", 1, |it| json!(it.as_f64().unwrap() * 1000.0), "is whole"),
        ("price", 2, |_| json!(0), "is 0"),
        ("sold", 1, |_| json!(true), "is the same"),
        ("brand", 1, |_| json!("Acme"), "is the same"),
        ("name", 2, |it| json!(format!("<b>{it}</b>")), "has markup"),
        ("name", 3, |it| json!(it.as_str().unwrap().replace('é', "Ã©")), "wrong encoding"),
    ];
    for (field, every, change, report) in changes {
        let changed = |n: usize| {
            let mut record = offer(n);
            record[field] =
                if n.is_multiple_of(every) { change(&record[field]) } else { record[field].take() };
            Outcome::Extracted(vec![record])
        };
        let drift = drift(&profile, &(200..260).map(changed).collect::<Vec<_>>()).concat();
        assert!(
            drift.contains(report) && drift.is_empty() == report.is_empty(),
            "{report}: {drift}"
        );
    }
    let prices = |factor: usize| {
        (1..60).map(move |n| Outcome::Extracted(vec![json!({ "price": n * 7 * factor })]))
    };
    let profile = Profile::of(&prices(1).collect::<Vec<_>>());
    assert!(drift(&profile, &prices(1000).collect::<Vec<_>>())[0].contains("very different size"));
}
